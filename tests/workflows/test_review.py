"""From a run and its verdicts to thresholds, a better model, and results to publish."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import count, islice

import numpy as np
import pytest
from conftest import ROOT, program, rows
from synth import scene, season, write_wav

import wingbeat
from wingbeat.audio.resample import resample
from wingbeat.audio.speech import mute_speech
from wingbeat.batch.results import RunResults
from wingbeat.core.verdicts import Verdict
from wingbeat.review.queues import Queues
from wingbeat.review.retraining import split_verdicts

NUMBERS = count()


@pytest.fixture
def run(model, tmp_path, rng):
    season(tmp_path / "cards", rng, files=8)
    (tmp_path / "cards/deployments.csv").write_text(
        "site,folder,lat,lon,tz\n<b>Marsh,north,47.5,5.25,Europe/Paris\nWood,south,47.6,5.3,Europe/Paris\n"
    )
    wingbeat.scan_to_folder(tmp_path / "cards", tmp_path / "run", model)
    return tmp_path / "run"


def judge(results, item, answer, instead=""):
    own = item.recording
    where = own.key, own.file, item.start_s, item.end_s
    results.add_verdict(
        Verdict(f"v{next(NUMBERS)}", *where, item.label, answer, "ann", "", instead, item.stratum)
    )


@pytest.fixture
def voice(tmp_path):
    subprocess.run(
        [program("espeak-ng"), "-w", tmp_path / "voice.wav", "Meet me at the north gate at seven"],
        check=True,
    )
    audio = wingbeat.read_audio(tmp_path / "voice.wav")
    return 0.3 * np.concatenate([*resample([audio.samples], from_hz=audio.rate_hz, to_hz=16000)])


def test_queues_offer_the_best_first_and_a_day_only_until_it_is_confirmed(model, tmp_path, rng):
    write_wav(
        tmp_path / "in/a/20240501_050000.wav",
        scene(rng, 9, [(1, "rise"), (4, "rise"), (7, "rise")]),
    )
    wingbeat.scan_to_folder(tmp_path / "in", tmp_path / "run", model)
    queues = Queues(results := RunResults(tmp_path / "run"))
    best = list(queues.best("rise", []))
    assert [item.score for item in best] == sorted((item.score for item in best), reverse=True)
    assert list(queues.daily("rise", [])) == best[:1]
    judge(results, best[0], "no")
    assert list(queues.daily("rise", results.verdicts())) == best[1:2]
    judge(results, best[1], "yes")
    assert list(queues.daily("rise", results.verdicts())) == []
    assert list(queues.best("rise", results.verdicts())) == best[2:]


def test_a_rejection_survives_a_move_and_a_rescan_and_leaves_the_exports(run, model, tmp_path):
    results = RunResults(run)
    judge(results, next(Queues(results).best("rise", [])), "no")
    (tmp_path / "cards").rename(tmp_path / "moved")
    wingbeat.scan_to_folder(tmp_path / "moved", tmp_path / "again", model, threshold=0.3)
    shutil.copy(run / "verdicts.csv", tmp_path / "again")
    exported = wingbeat.export(tmp_path / "again", "csv", tmp_path / "out.csv").detections
    assert exported == len(rows(tmp_path / "again/detections.csv")) - 1


def test_an_audit_covers_every_band_and_its_thresholds_reach_the_exports(cli, run, tmp_path):
    assert "Not enough evidence" in cli("calibrate", run).stderr
    queues = Queues(results := RunResults(run))
    items = list(queues.audit("rise", []))
    assert len({(item.recording.key, item.start_s) for item in items}) == len(items) == 32
    assert {item.start_s for item in items[:6]} == {0, 3}  # the calls, and below the threshold too
    for item in items:
        judge(results, item, "yes" if item.start_s == 0 else "no")
    assert not list(queues.audit("rise", results.verdicts()))
    assert "1.00 [1.00, 1.00]" in cli("calibrate", run, "--apply").stdout
    assert RunResults(run).chosen == {"rise": wingbeat.calibrate(run)[0].threshold}
    results.choose_thresholds({"rise": 1.0})
    wingbeat.export(run, "csv", tmp_path / "out.csv")
    assert {row["label"] for row in rows(tmp_path / "out.csv")} == {"fall"}


def test_audit_clips_are_never_learnt_from_and_no_recording_is_on_both_sides(run, tmp_path):
    queues = Queues(results := RunResults(run))
    audited = list(islice(queues.audit("rise", []), 12))
    for item in [*audited, *queues.best("rise", [])]:
        judge(results, item, "yes")
    lessons, tests = split_verdicts(results.verdicts())
    assert lessons and tests
    assert not {v.recording for v in lessons} & {v.recording for v in tests}
    assert not {v.recording for v in lessons} & {i.recording.key for i in audited if i.start_s == 0}
    wingbeat.export(run, "labels", tmp_path / "taught")
    labels = wingbeat.read_labels(tmp_path / "taught/labels.csv")
    assert sum(each.label == "rise" for each in labels) == 16 - sum(i.start_s == 0 for i in audited)


def test_rejections_teach_a_head_and_it_can_be_adopted_and_rolled_back(cli, birdnet, tmp_path, rng):
    """The field has a look-alike of the call, a little higher, that the first model never met."""
    for index in range(5):
        write_wav(tmp_path / f"few/rise/{index}.wav", scene(rng, 3, [(1, "rise")]))
        write_wav(tmp_path / f"few/background/{index}.wav", scene(rng, 3))
    for index in range(50):
        sound = scene(rng, 3, [(1, "rise")], pitch=1.25 if index % 2 else 1)
        write_wav(tmp_path / f"field/{'twin' if index % 2 else 'real'}/{index}.wav", sound)
    model, run = wingbeat.train(tmp_path / "few", "birdnet"), tmp_path / "run"
    wingbeat.scan_to_folder(tmp_path / "field", run, model)
    shutil.rmtree(tmp_path / "few")
    before, results = rows(run / "detections.csv"), RunResults(run)
    for item in Queues(results).learn("rise", []):
        judge(results, item, "no" if item.recording.site == "twin" else "yes")
    assert "that neither model learnt from" in cli("retrain", run).stdout
    assert cli("adopt", run).returncode == 0
    sites = [[row["site"] for row in own] for own in (before, rows(run / "detections.csv"))]
    assert (
        sites[0].count("twin") > 5 and sites[1].count("twin") <= 1 and sites[1].count("real") >= 20
    )
    write_wav(tmp_path / "field/real/new.wav", scene(rng, 3, [(1, "rise")]))
    added = cli("detect", "field", "--model", run / "models/retrained-1.wingbeat", "--output", run)
    assert (
        "Scanned 1 recording" in added.stderr and "new.wav" in (run / "recordings.csv").read_text()
    )
    assert len(wingbeat.similar(tmp_path / "field/real/new.wav", run, most=99)) == 51
    assert cli("rollback", run).returncode == 0
    assert rows(run / "detections.csv") == before


def test_a_wavelet_model_is_retrained_with_its_first_data_and_scans_again(
    timed_folder, tmp_path, rng
):
    model = wingbeat.train(timed_folder, steps=40)
    wingbeat.scan_to_folder(season(tmp_path / "cards", rng), run := tmp_path / "run", model)
    with pytest.raises(wingbeat.WingbeatError, match="no verdicts to learn from"):
        wingbeat.retrain(run, data=timed_folder)
    results = RunResults(run)
    for item in Queues(results).learn("rise", []):
        judge(results, item, "other", "cricket")
    assert wingbeat.retrain(run, data=timed_folder).model.labels == ("cricket", "fall", "rise")
    assert wingbeat.adopt(run) == RunResults(run).facts.name == "retrained-1"
    assert {row["site"] for row in rows(run / "recordings.csv")} == {f"24A{n:013}" for n in (0, 1)}


def test_the_report_is_one_page_that_says_what_it_lacks(cli, run, model, tmp_path, rng):
    write_wav(tmp_path / "cards/north/undated.wav", scene(rng, 6, [(1, "rise")]))
    wingbeat.scan_to_folder(tmp_path / "cards", run, model)
    assert cli("report", run).returncode == cli("report", run).returncode == 0
    page = (run / "report/report.html").read_text("utf-8")
    assert "These counts are unvalidated" in page and "1 recording(s) have no known time" in page
    assert "<b>Marsh" not in page and "&lt;b&gt;Marsh" in page
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', page))
    assert (page.count("<audio"), len(list(run.glob("report/*.svg")))) == (2, 5)
    daily = rows(run / "report/daily-activity.csv")
    assert {(row["hour"], float(row["detections_an_hour"])) for row in daily} == {("7", 600)}


def test_a_detection_history_has_na_where_the_audio_was_unreadable(run, tmp_path):
    for day in (3, 4):
        (tmp_path / f"cards/south/2024050{day}_053000.WAV").write_bytes(b"")
    wingbeat.scan_to_folder(tmp_path / "cards", tmp_path / "new", RunResults(run).model)
    wingbeat.export(tmp_path / "new", "unmarked", tmp_path / "y.csv", labels="rise")
    assert [rows(tmp_path / "y.csv")[1][f"y.{n}"] for n in range(1, 6)] == [
        "1",
        "1",
        "NA",
        "NA",
        "1",
    ]
    assert rows(tmp_path / "y-occasions.csv")[2] == {"occasion": "3", "start": "2024-05-03T00:00"}


def test_darwin_core_has_what_gbif_needs(run, tmp_path):
    results = RunResults(run)
    judge(results, next(Queues(results).best("rise", [])), "yes")
    wingbeat.export(run, "darwin-core", tmp_path / "dwc.csv")
    got = rows(tmp_path / "dwc.csv")
    assert len({row["occurrenceID"] for row in got}) == len(got) == 32
    assert got[0]["eventDate"][:17] + got[0]["eventDate"][-6:] == "2024-05-01T07:30:+02:00"
    assert (got[0]["basisOfRecord"], got[0]["individualCount"]) == ("MachineObservation", "")
    assert int(got[0]["coordinateUncertaintyInMeters"]) > 100
    assert sum(row["identificationVerificationStatus"] != "unverified" for row in got) == 1


def test_a_voice_is_muted_and_a_call_beside_it_is_not(voice, rng):
    sound = scene(rng, 8, [(6, "rise")]) + np.pad(voice, (16000, 7 * 16000 - len(voice)))
    muted, _ = mute_speech(wingbeat.Audio(sound, 16000))
    assert not muted.samples[17000 : 10000 + len(voice)].any()
    assert np.array_equal(muted.samples[5 * 16000 :], sound[5 * 16000 :])


def test_exported_clips_mute_speech_unless_told(voice, model, tmp_path, rng):
    sound = scene(rng, 8, [(2, "rise")], levels=(0.2, 0.2)) + np.pad(
        voice, (16000, 7 * 16000 - len(voice))
    )
    wingbeat.scan_to_folder(
        write_wav(tmp_path / "a.wav", sound), tmp_path / "run", model, threshold=0.05
    )

    def silent_share(**options):
        files = wingbeat.export(tmp_path / "run", "clips", tmp_path / "clips", **options).files
        clips = [
            np.frombuffer(path.read_bytes()[44:], "<i2") for path in files if path.suffix == ".wav"
        ]
        return (np.concatenate(clips) == 0).mean()

    assert silent_share() > 0.3 and silent_share(keep_speech=True) < 0.05


def test_the_tutorial_runs_as_written(cli, birdnet, data, tmp_path):
    (tmp_path / "forest-day").symlink_to(data / "forest-day")
    text = (ROOT / "docs/review.md").read_text("utf-8").split("```sh tutorial\n")[1].split("```")[0]
    for line in text.splitlines():
        assert cli(*shlex.split(line)[1:]).returncode == 0, line
    hours = {"Owl": [], "Chiffchaff": []}
    for row in rows(tmp_path / "run/report/daily-activity.csv"):
        hours.get(row["label"].split()[-1], []).extend([int(row["hour"])] * int(row["detections"]))
    assert np.median(hours["Owl"]) < 6 <= min(hours["Chiffchaff"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
def test_a_folder_named_in_another_encoding_is_drawn_and_reported(cli, model, tmp_path, rng):
    name = os.fsdecode("forêt".encode("latin-1"))
    write_wav(tmp_path / "a.wav", scene(rng, 3, [(1, "rise")]))
    (tmp_path / "in" / name).mkdir(parents=True)
    (tmp_path / "a.wav").rename(tmp_path / "in" / name / f"{name}_20240501_050000.wav")
    wingbeat.scan_to_folder(tmp_path / "in", tmp_path / "run", model)
    assert cli("report", "run").returncode == 0
    assert r"for\udceat" in (tmp_path / "run/report/report.html").read_text("utf-8")
    assert "Drew 1 picture" in cli("detect", "in", "--plot").stderr


def test_a_band_size_with_a_thousands_mark_is_refused_and_not_read_as_one(run):
    judge(results := RunResults(run), next(iter(Queues(results).audit("rise", []))), "yes")
    (row,) = rows((run / "verdicts.csv").read_text("utf-8"))
    row["audit_band_size"] = '"1,200"'
    (run / "verdicts.csv").write_text(f"{','.join(row)}\n{','.join(row.values())}\n", "utf-8")
    with pytest.raises(wingbeat.WingbeatError, match=r"line 2.*band size"):
        RunResults(run).verdicts()
