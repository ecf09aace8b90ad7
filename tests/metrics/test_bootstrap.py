import numpy as np
import pytest

from wingbeat.metrics.bootstrap import paired_difference
from wingbeat.metrics.predictions import person_prediction

from .helpers import ground_truth, level_of, predict, track


def test_intervals_cover_the_truth_although_frames_of_a_recording_go_together(rng):
    covered = []
    for _ in range(150):
        # Each recording is found whole or not at all, seven times in ten.
        truths = [ground_truth(group, {"a": [(0, 1)]}, duration_s=1.0) for group in range(40)]
        predictions = [predict(truth, np.full(10, rng.random() < 0.7)) for truth in truths]
        found = level_of("frames", predictions).overall["sensitivity"]
        covered.append(found.low <= 0.7 <= found.high)
    assert 0.88 <= np.mean(covered) <= 0.99


def test_testing_the_same_recordings_again_does_not_narrow_an_interval(rng):
    once = [
        predict(ground_truth(g, {"a": [(2, 5)]}), rng.random(100) ** (1 + g % 3)) for g in range(9)
    ]
    for name, first in level_of("frames", once).overall.items():
        again = level_of("frames", once * 5).overall[name]
        assert (again.low, again.high) == pytest.approx((first.low, first.high), abs=0.01)


def test_no_errors_or_few_groups_give_no_interval(rng):
    truths = [ground_truth(group, {"a": [(2, 5)]}) for group in range(8)]
    perfect = level_of("frames", [person_prediction(truth, 0, truth) for truth in truths]).overall[
        "f1"
    ]
    few = level_of("frames", [predict(truth, rng.random(100)) for truth in truths[:3]]).overall[
        "f1"
    ]
    assert (perfect.value, perfect.low, few.low) == (1, None, None)


def test_pairing_shows_a_small_steady_lead_that_the_intervals_hide():
    truths = [ground_truth(group, {"a": [(0, 10)]}) for group in range(12)]

    def f1_with(extra_frames):
        predictions = [predict(t, track((0, 8 * t.group + extra_frames, 1))) for t in truths]
        return level_of("frames", predictions).overall["f1"]

    ahead = f1_with(8)
    behind = f1_with(5)
    assert ahead.low < behind.value
    assert 0 < paired_difference(ahead, behind).low < ahead.value - behind.value
