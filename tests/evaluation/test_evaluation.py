import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score

from wingbeat import Scores
from wingbeat.metrics.matching import match_events
from wingbeat.metrics.scoring import average_precision, count_outcomes, f1
from wingbeat.metrics.splits import hold_out, link
from wingbeat.models.manifest import EventRule
from wingbeat.training.datasets.examples import Example
from wingbeat.training.validation import HeldOut, validate


def test_metrics_agree_with_scikit_learn(rng):
    truth = rng.random(500) < 0.3
    scores = np.round(truth * 0.3 + rng.random(500), 1)
    assert average_precision(truth, scores) == pytest.approx(average_precision_score(truth, scores))
    assert f1(count_outcomes(truth, scores > 0.6)) == pytest.approx(f1_score(truth, scores > 0.6))


def test_events_pair_once_and_only_if_they_overlap_enough():
    assert match_events([(0, 1), (1, 2), (5, 6)], [(0.2, 2), (5.9, 7)]) == [(1, 0)]


def test_links_pass_through_shared_keys():
    assert link([["a"], ["b"], ["c"], ["b", "a"]]) == [0, 0, 2, 0]


@pytest.mark.parametrize("seed", range(5))
def test_holding_out_keeps_groups_whole_and_every_label_in_training(seed):
    rng = np.random.default_rng(seed)
    labels = [{f"class {index % 10}"} for index in range(150)] + [{"rare"}]
    groups = rng.integers(0, 60, len(labels)).tolist()
    held = np.array(hold_out(labels, groups, share=0.2, rng=rng))
    assert not set(np.array(groups)[held]) & set(np.array(groups)[~held])
    assert not held[-1]
    for index in range(10):
        assert 1 <= held[index:150:10].sum() <= 5


def held_out(positives, negatives):
    """Whole-file examples of one class, each its own group, with the given scores."""
    return [
        HeldOut(
            Example(
                None,
                b"",
                None,
                0.1,
                {},
                {"a"} if index < len(positives) else set(),
                np.ones(1, bool),
            ),
            Scores(np.float32([[score]]), ("a",), 10, 100, 10),
            index,
        )
        for index, score in enumerate([*positives, *negatives])
    ]


def test_the_threshold_falls_between_the_held_out_classes():
    own = held_out([0.97, 0.96, 0.96], [0.75, 0.72, 0.1])
    validation = validate(own, [each.example for each in own], EventRule({"a": 0.5}))
    assert 0.75 < validation.thresholds["a"] < 0.96
    assert (validation.classes[0].precision, validation.classes[0].recall) == (1, 1)


def test_figures_are_not_flattered_by_a_threshold_chosen_on_the_same_recording():
    own = held_out([0.96, 0.96, 0.16], [0.01, 0.01])
    validation = validate(own, [each.example for each in own], EventRule({"a": 0.5}))
    assert validation.thresholds["a"] <= 0.16
    assert validation.classes[0].recall == 0.667


def test_a_failed_validation_does_not_lower_the_threshold():
    own = held_out([0.12] + [0.01] * 11, [0.01, 0.01])
    validation = validate(own, [each.example for each in own], EventRule({"a": 0.5}))
    assert validation.thresholds["a"] == 0.5
    assert validation.classes[0].recall == 0
