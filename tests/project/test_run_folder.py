"""A run ends with the same rows whatever befalls it, and holds nothing that is not its own."""

import json
import os
import shutil
import signal
import time
from dataclasses import dataclass

import pytest
from conftest import WINGBEAT, rows, wait_until
from synth import scene, season, write_wav

import wingbeat
from wingbeat.audio.listing import InputFile, list_files
from wingbeat.batch.job import Job
from wingbeat.batch.ordering import spread
from wingbeat.batch.pool import ProcessPool

TABLES = ("detections.csv", "recordings.csv")


def tables(run):
    return [(run / name).read_text() for name in TABLES]


def journal_bytes(run):
    return sum(path.stat().st_size for path in run.glob("*/*.log"))


@pytest.fixture
def cards(tmp_path, rng):
    return season(tmp_path / "cards", rng)


def test_rows_carry_site_and_clock_time(cards, model, tmp_path):
    (cards / "deployments.csv").write_text("site,folder,tz\nMarsh,north,Europe/Paris\n")
    wingbeat.scan_to_folder(cards, tmp_path / "run", model)
    found = rows(tmp_path / "run/detections.csv")
    assert list(found[0]) == ["file", "start_s", "end_s", "label", "score", "site", "time", "model"]
    assert [row["site"] for row in found] == ["Marsh"] * 6 + ["24A0000000000001"] * 6
    assert found[0]["time"] == f"2024-05-01T07:30:{float(found[0]['start_s']):06.3f}+02:00"


def test_killed_again_and_again_it_ends_with_the_unbroken_rows(model_file, tmp_path, rng, start):
    season(tmp_path / "cards", rng, files=60, seconds=30)
    command = (*WINGBEAT, "detect", "cards", "--model", model_file, "--output")
    assert start(*command, "whole").wait() == 0
    for _ in range(3):
        before, scan = journal_bytes(tmp_path / "run"), start(*command, "run")
        wait_until(lambda before=before: journal_bytes(tmp_path / "run") > before)
        scan.kill()
        scan.wait()
    assert journal_bytes(tmp_path / "run") < journal_bytes(tmp_path / "whole")
    torn = next((tmp_path / "run").glob("*/*.log"))
    torn.write_bytes(torn.read_bytes()[:-7])
    assert start(*command, "run").wait() == 0
    assert tables(tmp_path / "run") == tables(tmp_path / "whole")


def test_only_new_and_changed_files_are_scanned(cards, model, tmp_path, rng):
    assert wingbeat.scan_to_folder(cards, tmp_path / "run", model).scanned == 6
    assert wingbeat.scan_to_folder(cards, tmp_path / "run", model).scanned == 0
    write_wav(cards / "north/new.wav", scene(rng, 3, [(1, "rise")]))
    write_wav(cards / "south/20240501_053000.WAV", scene(rng, 6))
    assert wingbeat.scan_to_folder(cards, tmp_path / "run", model).scanned == 2
    wingbeat.scan_to_folder(cards, tmp_path / "fresh", model)
    assert tables(tmp_path / "run") == tables(tmp_path / "fresh")


def test_an_unplugged_card_keeps_its_results_until_told(cli, cards, model_file, tmp_path):
    command = ("detect", "cards", "--model", model_file, "--output", "run")
    cli(*command)
    shutil.rmtree(cards / "south")
    assert "no longer there" in cli(*command).stderr
    assert len(rows(tmp_path / "run/detections.csv")) == 12
    cli(*command, "--forget-missing")
    assert len(rows(tmp_path / "run/detections.csv")) == 6


def test_two_cards_read_through_one_path_are_both_kept(cards, model, tmp_path):
    for site in ("north", "south"):
        shutil.rmtree(tmp_path / "reader", ignore_errors=True)
        shutil.copytree(cards / site, tmp_path / "reader", copy_function=shutil.copyfile)
        wingbeat.scan_to_folder(tmp_path / "reader", tmp_path / "run", model)
    assert len(rows(tmp_path / "run/detections.csv")) == 12


def test_a_copy_counts_once(cards, model, tmp_path):
    shutil.copytree(cards / "south", cards / "a backup")
    wingbeat.scan_to_folder(cards, tmp_path / "run", model)
    assert not any("backup" in row["file"] for row in rows(tmp_path / "run/detections.csv"))
    assert sum("same bytes" in row["cause"] for row in rows(tmp_path / "run/recordings.csv")) == 3


def test_another_model_or_a_newer_format_is_refused(cards, model, tmp_path):
    wingbeat.scan_to_folder(cards, run := tmp_path / "run", model)
    before = tables(run)
    with pytest.raises(wingbeat.WingbeatError, match="another model"):
        wingbeat.scan_to_folder(cards, run, "mosquito")
    (run / "settings.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(wingbeat.WingbeatError, match="newer Wingbeat"):
        wingbeat.scan_to_folder(cards, run, model)
    assert tables(run) == before


def test_runs_and_shards_at_once_make_one_whole(model_file, tmp_path, rng, start):
    season(tmp_path / "cards", rng, files=15)
    command = (*WINGBEAT, "detect", "cards", "--model", model_file, "--output")
    scans = [start(*command, "twice") for _ in range(2)]
    shards = [start(*command, "shards", "--shard", f"{part}/3") for part in (1, 2, 3)]
    assert start(*command, "whole").wait() == 0
    assert [each.wait() for each in shards] == [0, 0, 0]
    assert min(each.wait() for each in scans) == 0
    assert tables(tmp_path / "whole") == tables(tmp_path / "twice") == tables(tmp_path / "shards")


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on file size")
def test_a_full_disk_says_so_and_loses_nothing(cli, model_file, tmp_path, rng):
    season(tmp_path / "cards", rng, files=10)
    command = ("detect", "cards", "--model", model_file, "--output")
    cli("detect", "cards/north/20240501_053000.WAV", *command[2:], "run")
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))"
    result = cli(*command, "run", prelude=full)
    assert result.returncode == 2
    assert "Nothing that was scanned is lost" in result.stderr
    assert "from other scans into this folder" in cli(*command, "run").stderr
    cli(*command, "whole")
    assert tables(tmp_path / "run") == tables(tmp_path / "whole")


@dataclass(frozen=True)
class Treacherous(Job):
    def __call__(self, task, beat):
        if "north/20240502" in task.listed.name.replace(os.sep, "/"):
            os.kill(os.getpid(), signal.SIGTERM)
        if "south/20240501" in task.listed.name.replace(os.sep, "/"):
            time.sleep(600)
        return super().__call__(task, beat)


@pytest.mark.parametrize("cores", [1, 2])
def test_a_crash_or_a_hang_costs_only_its_own_file(cards, cores):
    pool = ProcessPool(cores, patience_s=4)
    results = dict(pool(Treacherous(), list_files(cards).recordings, lambda share: None))
    assert [results[place].duration_s for place in range(6)] == [6, None, 6, None, 6, 6]
    assert "crashed its worker" in results[1].problem
    assert "hung" in results[3].problem


def test_the_first_files_already_cover_every_site_and_the_whole_season():
    files = [InputFile(f"{night:03}", "", site) for site in "abcd" for night in range(100)]
    first = spread(files)[:20]
    for site in "abcd":
        assert len({int(each.name) // 34 for each in first if each.folder == site}) == 3
