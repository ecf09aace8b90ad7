import numpy as np

from wingbeat.metrics.matching import match_events, overlaps


def test_the_sweep_finds_every_overlap(rng):
    one, other = (np.cumsum(rng.random((60, 2)) * [50, 3], axis=1).tolist() for _ in "ab")
    expected = {
        (i, j)
        for i, a in enumerate(one)
        for j, b in enumerate(other)
        if a[0] <= b[1] >= b[0] <= a[1]
    }
    assert sorted(overlaps(one, other)) == sorted(expected) != []


def test_events_pair_once_and_only_if_they_overlap_enough():
    assert match_events([(0, 1), (1, 2), (5, 6)], [(0.2, 2), (5.9, 7)]) == [(1, 0)]
