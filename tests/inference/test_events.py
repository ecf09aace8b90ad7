import numpy as np
import pytest

from wingbeat import Scores
from wingbeat.inference.events import find_events
from wingbeat.models.manifest import EventRule


def events(values, rule, *, piece=1000, short_by=0):
    values = np.array(values, np.float32).reshape(len(values), -1)
    end = len(values) * 10 - short_by
    pieces = [
        Scores(
            values[i : i + piece], tuple(rule.thresholds), 10, 100, min(end, (i + piece) * 10), i
        )
        for i in range(0, len(values), piece)
    ]
    return sorted(find_events(pieces, rule))


def spans(*arguments, **options):
    return [(found.start_s, found.end_s) for found in events(*arguments, **options)]


def test_the_threshold_picks_events_and_one_half_sets_their_edges():
    (found,) = events([0, 0.6, 0.9, 0.6, 0.4, 0.7, 0], EventRule({"a": 0.8}))
    assert (found.start_s, found.end_s, found.score) == (0.1, 0.4, pytest.approx(0.9))


def test_short_gaps_join_and_short_events_go():
    rule = EventRule({"a": 0.5}, longest_gap_s=0.1, shortest_s=0.2)
    assert spans([1, 0, 1, 0, 0, 1, 0, 0, 1, 1], rule) == [(0, 0.3), (0.8, 1)]


def test_an_event_ends_with_its_audio():
    assert spans([0, 1], EventRule({"a": 0.5}), short_by=4) == [(0.1, 0.16)]


def test_a_score_equal_to_the_threshold_counts():
    assert spans([0.25], EventRule({"a": 0.25})) == [(0, 0.1)]


@pytest.mark.parametrize("piece", [1, 2, 7])
def test_piece_size_changes_nothing(rng, piece):
    values = rng.random((300, 2))
    rule = EventRule({"a": 0.9, "b": 0.3}, longest_gap_s=0.2, shortest_s=0.2)
    whole = events(values, rule)
    assert {found.label for found in whole} == {"a", "b"}
    assert events(values, rule, piece=piece) == whole


def test_an_event_is_given_before_the_stream_ends():
    def stream():
        yield Scores(np.array([[1], [0]], np.float32), ("a",), 10, 100, 20)
        raise AssertionError("read too far")

    assert next(find_events(stream(), EventRule({"a": 0.5}))).end_s == 0.1
