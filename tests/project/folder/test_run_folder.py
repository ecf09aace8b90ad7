"""A run ends with the same rows whatever befalls it, and holds nothing that is not its own."""

import json
import os
import shutil
from pathlib import Path

import pytest
from conftest import WINGBEAT, rows, wait_until
from fieldwork import FIRST_FILE, SOUTH, column, detections, journal_bytes, recordings, tables
from synth import season

import wingbeat


def test_rows_carry_site_and_clock_time(cards, model):
    (cards / "deployments.csv").write_text("site,folder,tz\nMarsh,north,Europe/Paris\n")
    wingbeat.scan_to_folder(cards, "run", model)
    found = rows(Path("run/detections.csv"))
    assert list(found[0]) == ["file", "start_s", "end_s", "label", "score", "site", "time", "model"]
    assert column(found, "site") == ["Marsh"] * 6 + [SOUTH] * 6
    assert found[0]["time"] == f"2024-05-01T07:30:{float(found[0]['start_s']):06.3f}+02:00"


def test_killed_again_and_again_it_ends_with_the_unbroken_rows(model_file, here, rng, start):
    season(Path("cards"), rng, files=30, seconds=20)
    command = (*WINGBEAT, "detect", "cards", "--model", model_file, "--workers", 1, "--output")
    wingbeat.scan_to_folder("cards", "whole", model_file)
    for _ in range(3):
        before = journal_bytes("run")
        scan = start(*command, "run")
        wait_until(lambda before=before: journal_bytes("run") > before)
        scan.kill()
        scan.wait()
    assert 0 < len(recordings()) < 60
    torn = next(Path("run").glob("*/*.log"))
    torn.write_bytes(torn.read_bytes()[:-7])
    wingbeat.scan_to_folder("cards", "run", model_file)
    assert tables("run") == tables("whole")


def test_another_model_or_a_newer_format_is_refused(cards, run, model):
    before = tables(run)
    with pytest.raises(wingbeat.WingbeatError, match="another model"):
        wingbeat.scan_to_folder(cards, run, "mosquito")
    (run / "settings.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(wingbeat.WingbeatError, match="newer Wingbeat"):
        wingbeat.scan_to_folder(cards, run, model)
    assert tables(run) == before


def test_runs_and_shards_at_once_make_one_whole(model_file, here, rng, start):
    season(Path("cards"), rng, files=15)
    command = (*WINGBEAT, "detect", "cards", "--model", model_file, "--output")
    scans = [start(*command, "twice") for _ in range(2)]
    shards = [start(*command, "shards", "--shard", f"{part}/3") for part in (1, 2, 3)]
    wingbeat.scan_to_folder("cards", "whole", model_file)
    assert [shard.wait() for shard in shards] == [0, 0, 0]
    assert min(scan.wait() for scan in scans) == 0
    assert tables("whole") == tables("twice") == tables("shards")


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on file size")
def test_a_full_disk_says_so_and_loses_nothing(cli, model_file, here, rng):
    season(Path("cards"), rng, files=10)
    wingbeat.scan_to_folder(FIRST_FILE, "run", model_file)
    command = ("detect", "cards", "--model", model_file, "--output", "run")
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))"
    result = cli(*command, prelude=full)
    assert result.returncode == 2
    assert "Nothing that was scanned is lost" in result.stderr
    assert "from other scans into this folder" in cli(*command).stderr
    wingbeat.scan_to_folder("cards", "whole", model_file)
    assert tables("run") == tables("whole")


def test_a_deleted_log_costs_only_its_own_recordings_and_no_verdict(cards, model):
    wingbeat.scan_to_folder(cards / "north", "run", model)
    (log,) = Path("run").glob("*/*.log")
    wingbeat.scan_to_folder(cards, "run", model)
    with wingbeat.open_project("run") as project:
        project.add_verdict(FIRST_FILE, 2.6, 3.2, "Cuckoo", "yes")
    before = detections()
    log.unlink()
    assert column(recordings(), "outcome") == ["waiting"] * 3 + ["read"] * 3
    assert column(detections(), "label") == ["Cuckoo"] + ["rise", "fall"] * 3
    assert wingbeat.scan_to_folder(cards, "run", model).scanned == 3
    assert detections() == before
    assert wingbeat.scan_to_folder(cards, "run", model).scanned == 0


def test_a_damaged_log_names_a_remedy_that_works(cards, run, model):
    before = detections()
    (log,) = run.glob("*/*.log")
    log.write_bytes(log.read_bytes().replace(b'"rise"', b'"rose"'))
    with pytest.raises(wingbeat.WingbeatError, match="Delete it and run the scan again"):
        detections()
    log.unlink()
    wingbeat.scan_to_folder(cards, run, model)
    assert detections() == before


def test_a_damaged_catalogue_names_a_remedy_that_works(cards, run, model):
    with wingbeat.open_project(run) as project:
        project.add_verdict(FIRST_FILE, 2.6, 3.2, "Cuckoo", "yes")
    before = detections()
    (catalogue,) = run.glob("*/catalogue.json")
    catalogue.write_bytes(catalogue.read_bytes()[:100])
    with pytest.raises(wingbeat.WingbeatError, match="Delete it, and scan the same folders again"):
        detections()
    catalogue.unlink()
    assert wingbeat.scan_to_folder(cards, run, model).scanned == 0
    assert detections() == before


def test_deleted_tables_are_made_again_without_a_scan(cards, run, model):
    before = tables(run)
    (run / "detections.csv").unlink()
    (run / "recordings.csv").unlink()
    assert wingbeat.scan_to_folder(cards, run, model).scanned == 0
    assert tables(run) == before


def test_a_run_that_was_moved_carries_on(cards, run, model):
    before = detections()
    shutil.move(run, "elsewhere")
    assert wingbeat.scan_to_folder(cards, "elsewhere", model).scanned == 0
    assert detections("elsewhere") == before
