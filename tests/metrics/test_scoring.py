import numpy as np
import pytest
from sklearn import metrics as reference

from wingbeat import Scores
from wingbeat.metrics.cases import detected_steps, frame_cases, join_cases
from wingbeat.metrics.scoring import TestMetrics, score_predictions
from wingbeat.models.manifest import EventRule


def test_metrics_agree_with_scikit_learn(rng):
    truth = rng.random(500) < 0.3
    scores = np.round(truth * 0.3 + rng.random(500), 1)
    decisions = scores > 0.6
    metrics = score_predictions(truth, scores, decisions)
    _, *counts = reference.confusion_matrix(truth, decisions).ravel()
    assert [metrics.false_positives, metrics.false_negatives, metrics.true_positives] == counts
    assert metrics.precision == pytest.approx(reference.precision_score(truth, decisions))
    assert metrics.recall == pytest.approx(reference.recall_score(truth, decisions))
    assert metrics.f1 == pytest.approx(reference.f1_score(truth, decisions))
    area = reference.average_precision_score(truth, scores)
    assert metrics.average_precision == pytest.approx(area)


def test_a_figure_without_meaning_is_none():
    silent = score_predictions([True, True], [0.1, 0.2], [False, False])
    assert (silent.precision, silent.recall, silent.average_precision) == (None, 0, None)
    empty = score_predictions([], [], [])
    assert empty == TestMetrics(0, 0, 0, None)
    assert (empty.recall, empty.f1) == (None, None)
    assert join_cases([]).average_precision is None


def test_scores_of_any_step_are_read_on_frames_of_a_tenth_of_a_second():
    cases = frame_cases([(0.2, 0.4)], np.float32([0.1, 0.9, 0.3]), step_s=0.2, duration_s=0.6)
    assert cases.truth.tolist() == [False, False, True, True, False, False]
    assert cases.scores == pytest.approx([0.1, 0.1, 0.9, 0.9, 0.3, 0.3])


def test_decisions_are_those_of_detect_at_each_threshold():
    values = np.zeros((40, 2), np.float32)
    values[5:10, 1] = 0.6
    values[25:30, 1] = 0.9
    scores = Scores(values, ("a", "b"), 100, 1000, 4000)
    rule = EventRule({"a": 0.5, "b": 0.5})
    decisions = detected_steps(scores, "b", rule, np.array([0.5, 0.8, 0.95]))
    assert (decisions == [values[:, 1] > 0.5, values[:, 1] > 0.8, values[:, 1] > 0.95]).all()
