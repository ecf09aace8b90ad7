"""Each job can be stopped at any of its steps. It loses nothing, and doing it again carries on."""

import shutil
from itertools import count
from pathlib import Path

import pytest
from conftest import rows
from fieldwork import (
    answer,
    column,
    contents,
    detections,
    recordings,
    retrain_quickly,
    stop_at,
    tables,
)

import wingbeat
from wingbeat.core.errors import CancelledError
from wingbeat.survey.queues import Queues


def test_a_scan_keeps_what_it_has_done(cards, model):
    with pytest.raises(CancelledError):
        wingbeat.scan_to_folder(cards, "run", model, progress=stop_at(0.45))
    outcomes = column(rows(Path("run/recordings.csv")), "outcome")
    assert sorted(outcomes) == ["read"] * 3 + ["waiting"] * 3
    with pytest.warns(wingbeat.WingbeatWarning, match="Not scanned yet: 3 recordings"):
        assert wingbeat.export("run", "csv", "out.csv").detections == 6
    assert wingbeat.scan_to_folder(cards, "run", model).scanned == 3
    wingbeat.scan_to_folder(cards, "whole", model)
    assert tables("run") == tables("whole")


def test_jobs_without_a_run_stop_and_call_no_file_refused(cards, model):
    results = []
    with pytest.raises(CancelledError):
        for result in wingbeat.scan(cards, model, progress=stop_at(0.45)):
            results.append(result.problem)
    assert results == [None] * 3
    with pytest.raises(CancelledError):
        wingbeat.inspect(cards, progress=stop_at(0.45))


@pytest.mark.parametrize("kind", ["csv", "parquet", "raven", "unmarked", "clips", "labels"])
def test_an_export_takes_nothing_away_and_can_be_done_again(run, project, kind):
    for clip in list(Queues(project).best("rise")):
        answer(project, clip, "yes")
    Path("out").mkdir()
    Path("whole").mkdir()
    wingbeat.export(run, kind, "whole")
    with pytest.raises(CancelledError):
        wingbeat.export(run, kind, "out", progress=stop_at(0.5))
    assert contents("out").items() < contents("whole").items()
    wingbeat.export(run, kind, "out")
    assert contents("out") == contents("whole")
    with pytest.raises(CancelledError):
        wingbeat.export(run, kind, "out", progress=stop_at(0.5))
    assert contents("out") == contents("whole")


def test_a_report_leaves_the_one_from_before(run, project):
    wingbeat.report(run)
    before = contents(run / "report")
    answer(project, next(Queues(project).audit("rise")), "no")
    for stage in ("Counting", "Calibrating", "Drawing"):
        with pytest.raises(CancelledError):
            wingbeat.report(run, progress=stop_at(0.1, stage))
        assert contents(run / "report") == before


def test_calibrating_applies_no_threshold(run, project):
    for clip in list(Queues(project).audit("rise")):
        answer(project, clip, "yes" if clip.start_s == 0 else "no")
    with pytest.raises(CancelledError):
        wingbeat.calibrate(run, apply=True, progress=stop_at(1))
    assert not (run / "thresholds.csv").exists()
    wingbeat.calibrate(run, apply=True)
    assert column(rows(run / "thresholds.csv"), "label") == ["rise"]


def test_retraining_leaves_no_model_at_any_stage(run):
    retrain_quickly(run)
    before = contents(run)
    for stopped_stages in count():
        stages = count()

        def progress(name, size, stages=stages, last=stopped_stages):
            return stop_at(0 if next(stages) == last else 2)(name, size)

        try:
            done = wingbeat.retrain(run, recipe="nb-mfcc", progress=progress)
        except CancelledError:
            assert contents(run) == before
        else:
            break
    assert stopped_stages > 0
    assert done.model.name == "retrained-2"


def test_adopting_keeps_the_old_model_in_use_and_its_own_work(cards, run):
    retrain_quickly(run)
    before = detections()
    with pytest.raises(CancelledError):
        wingbeat.adopt(run, progress=stop_at(0.45))
    assert detections() == before
    shutil.rmtree(cards / "north")  # which was done first, and so is not needed again
    assert wingbeat.adopt(run) == "retrained-1"
    assert column(recordings(), "outcome") == ["read"] * 6


def test_rescoring_carries_on_and_a_search_stops(birdnet, cards):
    wingbeat.scan_to_folder(cards, "run", birdnet, threshold=0.5)
    with pytest.raises(CancelledError):
        wingbeat.rescore("run", birdnet, "new", threshold=0.5, progress=stop_at(0.5))
    assert wingbeat.rescore("run", birdnet, "new", threshold=0.5).scanned == 3
    assert tables("new")[1] == tables("run")[1]
    with pytest.raises(CancelledError):
        wingbeat.similar(next(cards.glob("*/*.WAV")), "new", progress=stop_at(0.5))
