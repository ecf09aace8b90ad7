import shutil
from dataclasses import replace

import pytest

import wingbeat

pytestmark = pytest.mark.filterwarnings("ignore::wingbeat.WingbeatWarning")

QUICK = "nb-mfcc"


def test_agreement_of_known_labellers(timed_folder, labels, tmp_path):
    late = [replace(a, start_s=a.start_s + 0.25, end_s=a.end_s + 0.25) for a in labels]
    elsewhere = [replace(a, file=tmp_path / a.file.name, label=a.label.upper()) for a in labels]
    shutil.copytree(timed_folder, tmp_path / "tracks", ignore=shutil.ignore_patterns("*.wav", "9*"))
    people = {"same": elsewhere, "tracks": tmp_path / "tracks"}
    people["late"] = [a for a in late if a.end_s < 10]
    report = wingbeat.agreement(labels, people, recipe=QUICK, folds=3)
    scores = {result.name: result.levels["frames"].overall["f1"].value for result in report.results}
    assert (scores["same"], scores["tracks"]) == (1, 1)
    assert scores["late"] == pytest.approx(0.5, abs=0.05)
    assert QUICK in scores and report.recordings == 9
    pairs = {(pair.first, pair.second): pair for pair in report.pairs}
    assert pairs["same", "tracks"].kappa == 1
    assert pairs["same", "late"].f1 == pytest.approx(scores["late"])
    assert report.unanimous == pytest.approx(0.8, abs=0.02)
