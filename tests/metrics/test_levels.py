import numpy as np
import pytest
from sklearn import metrics as reference

from wingbeat.metrics.levels import labels_by_level
from wingbeat.metrics.mistakes import file_confusion, frame_confusion, worst_mistakes
from wingbeat.metrics.scoring import cohen_kappa

from .helpers import ground_truth, level_of, predict, track, values


def test_frame_figures_are_scikit_learns(rng):
    truths = [ground_truth(group, {"a": [(2, 3 + group)]}) for group in range(6)]
    marks = np.concatenate([truth.mark_frames(truth.spans("a")) for truth in truths])
    scores = np.float32(0.3 * marks + 0.7 * rng.random(600))
    predictions = list(map(predict, truths, scores.reshape(6, -1)))
    said = scores >= 0.5
    assert values(level_of("frames", predictions).overall) == pytest.approx(
        {
            "f1": reference.f1_score(marks, said),
            "sensitivity": reference.recall_score(marks, said),
            "specificity": reference.recall_score(~marks, ~said),
            "precision": reference.precision_score(marks, said),
            "accuracy": reference.accuracy_score(marks, said),
            "average_precision": reference.average_precision_score(marks, scores),
        }
    )
    counts = frame_confusion(predictions, ["a"]).counts
    assert counts == reference.confusion_matrix(~marks, ~said).tolist()
    assert cohen_kappa(marks, said) == pytest.approx(reference.cohen_kappa_score(marks, said))


def test_best_label_figures_are_scikit_learns(rng):
    labels = ("a", "b", "c")
    true = rng.integers(0, 3, 60)
    scores = rng.random((60, 3)) * 0.6 + 0.3 * np.eye(3)[true]
    truths = [ground_truth(i, weak=[labels[index]], duration_s=0.1) for i, index in enumerate(true)]
    predictions = [predict(t, s, labels) for t, s in zip(truths, scores, strict=True)]
    overall = values(level_of("best_label", predictions, labels).overall)
    said = scores.argmax(1)
    assert overall["accuracy"] == pytest.approx(reference.accuracy_score(true, said))
    assert overall["f1"] == pytest.approx(reference.f1_score(true, said, average="macro"))
    assert file_confusion(predictions).counts == reference.confusion_matrix(true, said).tolist()
    assert list(labels_by_level(truths, labels)) == ["best_label", "files", "alarms"]


def test_events_alarms_and_mistakes_of_a_known_case():
    truth = ground_truth(spans={"a": [(1, 2), (3, 4), (5, 7)]}, unknown=[(9, 10)])
    # A hit, a sliver inside a label, a false alarm, a faint candidate, and one nobody can judge.
    runs = (10, 20, 0.9), (50, 52, 0.8), (80, 85, 0.95), (30, 40, 0.6), (92, 95, 0.99)
    predictions = [predict(truth, track(*runs), threshold=0.7)]
    events = values(level_of("events", predictions).overall)
    assert (events["sensitivity"], events["precision"]) == pytest.approx((1 / 3, 1 / 3))
    assert events["average_precision"] == pytest.approx((1 / 2 + 2 / 4) / 3)
    alarms = level_of("alarms", predictions).overall["false_alarms_an_hour"]
    assert alarms.value == pytest.approx(3600 / 5)
    found = [(m.kind, m.start_s, m.end_s) for m in worst_mistakes(predictions, ["a"])]
    assert found == [("false alarm", 8, 8.5), ("miss", 3, 4)]


def test_a_label_without_times_is_never_counted_as_absent():
    truths = [ground_truth(0, {"a": [(1, 2)]}), ground_truth(1, weak=["a"])]
    predictions = [predict(truth, track((10, 20, 0.9))) for truth in truths]
    for level in ("frames", "events", "files"):
        assert level_of(level, predictions).overall["precision"].value == 1
    assert level_of("alarms", predictions).examples == {"a": 0}


@pytest.mark.parametrize("step_s", [0.025, 0.032, 0.1, 0.32, 2.0])
def test_every_step_is_judged_on_the_same_frames(step_s):
    centres_s = (np.arange(int(np.ceil(10 / step_s))) + 0.5) * step_s
    truth = ground_truth(spans={"a": [(4, 8)]})
    level = level_of("frames", [predict(truth, abs(centres_s - 6) < 2, step_s=step_s)])
    assert level.examples == {"a": 40}
    assert min(values(level.overall).values()) > 0.9


def test_calls_briefer_than_a_frame_can_be_found():
    truth = ground_truth(spans={"a": [(1.0, 1.025), (2.075, 2.1)]})
    scores = track((40, 41, 1), (83, 84, 1), steps=400)
    level = level_of("frames", [predict(truth, scores, step_s=0.025)])
    assert set(values(level.overall).values()) == {1}
