from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics as reference

from wingbeat import Scores
from wingbeat.metrics.levels import judge_level, levels_for
from wingbeat.metrics.matching import overlaps
from wingbeat.metrics.mistakes import confuse_files, confuse_frames, worst_mistakes
from wingbeat.metrics.predictions import Truth, from_person, from_scores
from wingbeat.metrics.resampling import Resampler, difference
from wingbeat.metrics.scoring import cohen_kappa
from wingbeat.metrics.splits import assign_folds
from wingbeat.models.manifest import EventRule


def truth(group=0, spans=None, untimed=(), unknown=(), duration_s=10.0):
    return Truth(Path(f"{group}.wav"), duration_s, group, spans or {}, set(untimed), list(unknown))


def scored(own, values, labels=("a",), step_s=0.1, threshold=0.5):
    hop, columns = round(step_s * 1000), np.float32(values).reshape(-1, len(labels))
    scores = Scores(columns, labels, hop, 1000, round(own.duration_s * 1000))
    return from_scores(own, 0, scores, EventRule(dict.fromkeys(labels, threshold)))


def track(*runs, steps=100):
    values = np.zeros(steps)
    for start, stop, score in runs:
        values[start:stop] = score
    return values


def judged(level, predictions, labels=("a",)):
    return judge_level(level, predictions, list(labels), Resampler(predictions, 1))


def values(figures):
    return {name: each.value for name, each in figures.items()}


def test_frame_figures_are_scikit_learns(rng):
    truths = [truth(group, {"a": [(2, 3 + group)]}) for group in range(6)]
    marks = np.concatenate([each.frames("a") for each in truths])
    scores = np.float32(0.3 * marks + 0.7 * rng.random(600))
    predictions = list(map(scored, truths, scores.reshape(6, -1)))
    said = scores >= 0.5
    assert values(judged("frames", predictions).overall) == pytest.approx(
        {
            "f1": reference.f1_score(marks, said),
            "sensitivity": reference.recall_score(marks, said),
            "specificity": reference.recall_score(~marks, ~said),
            "precision": reference.precision_score(marks, said),
            "accuracy": reference.accuracy_score(marks, said),
            "average_precision": reference.average_precision_score(marks, scores),
        }
    )
    counts = confuse_frames(predictions, ["a"]).counts
    assert counts == reference.confusion_matrix(~marks, ~said).tolist()
    assert cohen_kappa(marks, said) == pytest.approx(reference.cohen_kappa_score(marks, said))


def test_best_label_figures_are_scikit_learns(rng):
    labels, true = ("a", "b", "c"), rng.integers(0, 3, 60)
    scores = rng.random((60, 3)) * 0.6 + 0.3 * np.eye(3)[true]
    truths = [truth(i, untimed=[labels[own]], duration_s=0.1) for i, own in enumerate(true)]
    predictions = [scored(t, s, labels) for t, s in zip(truths, scores, strict=True)]
    overall, said = values(judged("best_label", predictions, labels).overall), scores.argmax(1)
    assert overall["accuracy"] == pytest.approx(reference.accuracy_score(true, said))
    assert overall["f1"] == pytest.approx(reference.f1_score(true, said, average="macro"))
    assert confuse_files(predictions).counts == reference.confusion_matrix(true, said).tolist()
    assert list(levels_for(truths, labels)) == ["best_label", "files", "alarms"]


def test_events_alarms_and_mistakes_of_a_known_case():
    own = truth(spans={"a": [(1, 2), (3, 4), (5, 7)]}, unknown=[(9, 10)])
    # A hit, a sliver inside a label, a false alarm, a faint candidate, and one nobody can judge.
    runs = (10, 20, 0.9), (50, 52, 0.8), (80, 85, 0.95), (30, 40, 0.6), (92, 95, 0.99)
    predictions = [scored(own, track(*runs), threshold=0.7)]
    events = values(judged("events", predictions).overall)
    assert (events["sensitivity"], events["precision"]) == pytest.approx((1 / 3, 1 / 3))
    assert events["average_precision"] == pytest.approx((1 / 2 + 2 / 4) / 3)
    alarms = judged("alarms", predictions).overall["false_alarms_an_hour"]
    assert alarms.value == pytest.approx(3600 / 5)
    found = [(m.kind, m.start_s, m.end_s) for m in worst_mistakes(predictions, ["a"])]
    assert found == [("false alarm", 8, 8.5), ("miss", 3, 4)]


def test_a_label_without_times_is_never_counted_as_absent():
    timed, untimed = truth(0, {"a": [(1, 2)]}), truth(1, untimed=["a"])
    predictions = [scored(own, track((10, 20, 0.9))) for own in (timed, untimed)]
    for level in ("frames", "events", "files"):
        assert judged(level, predictions).overall["precision"].value == 1
    assert judged("alarms", predictions).examples == {"a": 0}


@pytest.mark.parametrize("step_s", [0.025, 0.032, 0.1, 0.32, 2.0])
def test_every_step_is_judged_on_the_same_frames(step_s):
    centres_s = (np.arange(int(np.ceil(10 / step_s))) + 0.5) * step_s
    own = truth(spans={"a": [(4, 8)]})
    level = judged("frames", [scored(own, abs(centres_s - 6) < 2, step_s=step_s)])
    assert level.examples == {"a": 40}
    assert min(values(level.overall).values()) > 0.9


def test_calls_briefer_than_a_frame_can_be_found():
    own = truth(spans={"a": [(1.0, 1.025), (2.075, 2.1)]})
    scores = track((40, 41, 1), (83, 84, 1), steps=400)
    assert set(values(judged("frames", [scored(own, scores, step_s=0.025)]).overall).values()) == {
        1
    }


def test_intervals_cover_the_truth_although_frames_of_a_recording_go_together(rng):
    covered = []
    for _ in range(150):
        # Each recording is found whole or not at all, seven times in ten.
        truths = [truth(group, {"a": [(0, 1)]}, duration_s=1.0) for group in range(40)]
        predictions = [scored(own, np.full(10, rng.random() < 0.7)) for own in truths]
        found = judged("frames", predictions).overall["sensitivity"]
        covered.append(found.low <= 0.7 <= found.high)
    assert 0.88 <= np.mean(covered) <= 0.99


def test_testing_the_same_recordings_again_does_not_narrow_an_interval(rng):
    once = [scored(truth(g, {"a": [(2, 5)]}), rng.random(100) ** (1 + g % 3)) for g in range(9)]
    for name, first in judged("frames", once).overall.items():
        again = judged("frames", once * 5).overall[name]
        assert (again.low, again.high) == pytest.approx((first.low, first.high), abs=0.01)


def test_no_errors_or_few_groups_give_no_interval(rng):
    truths = [truth(group, {"a": [(2, 5)]}) for group in range(8)]
    perfect = judged("frames", [from_person(own, 0, own) for own in truths]).overall["f1"]
    few = judged("frames", [scored(own, rng.random(100)) for own in truths[:3]]).overall["f1"]
    assert (perfect.value, perfect.low, few.low) == (1, None, None)


def test_pairing_shows_a_small_steady_lead_that_the_intervals_hide():
    truths = [truth(group, {"a": [(0, 10)]}) for group in range(12)]
    one, other = (
        judged("frames", [scored(t, track((0, 8 * t.group + lead, 1))) for t in truths]).overall[
            "f1"
        ]
        for lead in (8, 5)
    )
    assert one.low < other.value
    assert 0 < difference(one, other).low < one.value - other.value


def test_the_sweep_finds_every_overlap(rng):
    one, other = (np.cumsum(rng.random((60, 2)) * [50, 3], axis=1).tolist() for _ in "ab")
    expected = {
        (i, j)
        for i, a in enumerate(one)
        for j, b in enumerate(other)
        if a[0] <= b[1] >= b[0] <= a[1]
    }
    assert sorted(overlaps(one, other)) == sorted(expected) != []


def test_folds_keep_groups_whole_and_spread_even_a_rare_class(rng):
    groups = [index // 2 for index in range(100)]
    labels = [{"rare" if group < 5 else "common"} for group in groups]
    folds = assign_folds(labels, groups, folds=5, rng=rng)
    assert folds[::2] == folds[1::2]
    assert sorted(folds[:10:2]) == [0, 1, 2, 3, 4]
    assert np.bincount(folds).tolist() == [20] * 5
