"""Counting one class's outcomes in each tested recording, as frames, events or files."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.events import Detection
from wingbeat.metrics.frames import FRAME_S, Flags
from wingbeat.metrics.matching import match_events, overlaps
from wingbeat.metrics.predictions import Prediction, spans_of
from wingbeat.metrics.scoring import NEVER_FOUND, Doubles, count_outcomes


@dataclass(frozen=True, eq=False)
class Tally:
    """``outcomes`` has a row for each prediction: hits, false alarms, misses, rightful silences.

    Each ranked item has its truth, its score and the row that it belongs to.
    """

    outcomes: Doubles
    is_true: Flags
    scores: NDArray[np.floating]
    rows: NDArray[np.intp]


def is_brief(predictions: Sequence[Prediction], label: str) -> bool:
    """Whether the class's calls are so short that the centres of frames would miss them."""
    lengths_s = [b - a for each in predictions for a, b in each.truth.spans.get(label, [])]
    return bool(lengths_s) and float(np.median(lengths_s)) < FRAME_S - 1e-6


def tally_frames(predictions: Sequence[Prediction], label: str) -> Tally:
    brief, outcomes, ranked = is_brief(predictions, label), np.zeros((len(predictions), 4)), {}
    for row, each in enumerate(predictions):
        if label not in each.truth.untimed:
            known = each.truth.known
            truth, said = each.truth.frames(label)[known], each.frames(label, keep_brief=brief)
            outcomes[row, :3] = count_outcomes(truth, said[known])
            outcomes[row, 3] = len(truth) - outcomes[row].sum()
            ranked[row] = truth, each.frame_scores(label, keep_brief=brief)[known]
    return _join(outcomes, ranked)


def tally_events(predictions: Sequence[Prediction], label: str) -> Tally:
    outcomes, ranked = np.zeros((len(predictions), 4)), {}
    for row, each in enumerate(predictions):
        if label not in each.truth.untimed:
            spans = each.truth.spans.get(label, [])
            found, hit = _judged_events(each, label, each.found.get(label, []))
            outcomes[row, :3] = hit.sum(), len(found) - hit.sum(), len(spans) - hit.sum()
            found, hit = _judged_events(each, label, each.candidates.get(label, []))
            never = len(spans) - hit.sum()
            scores = [event.score for event in found] + [NEVER_FOUND] * never
            ranked[row] = np.r_[hit, np.ones(never, bool)], np.array(scores, np.float32)
    return _join(outcomes, ranked)


def tally_files(predictions: Sequence[Prediction], label: str) -> Tally:
    """A file is said to hold the class if it has a detection of it."""
    rows = [
        row
        for row, each in enumerate(predictions)
        if label in each.truth.labels or not each.truth.unknown
    ]
    tested = [predictions[row] for row in rows]
    peaks = [each.scores[label].max() if label in each.scores else 0.0 for each in tested]
    return _one_a_file(predictions, rows, label, [label in each.found for each in tested], peaks)


def tally_best_label(predictions: Sequence[Prediction], label: str) -> Tally:
    """Files of one class are each given one class."""
    rows = [row for row, each in enumerate(predictions) if len(each.truth.labels) == 1]
    said = [predictions[row].best == label for row in rows]
    shares = [predictions[row].shares.get(label, 0.0) for row in rows]
    return _one_a_file(predictions, rows, label, said, shares)


def tally_alarms(predictions: Sequence[Prediction], label: str) -> Doubles:
    """Give, for each prediction, its false alarms and its hours without the class."""
    counts = np.zeros((len(predictions), 2))
    for row, each in enumerate(predictions):
        truth, free_s = each.truth, each.truth.duration_s
        if label in truth.spans or truth.unknown:
            free_s *= float((truth.known & ~truth.frames(label)).mean())
        if label not in truth.untimed:
            counts[row] = len(false_alarms(each, label)), free_s / 3600
    return counts


def false_alarms(prediction: Prediction, label: str) -> list[Detection]:
    """The detections that touch nothing which is, or might be, of their class."""
    truth, found = prediction.truth, prediction.found.get(label, [])
    if label in truth.untimed or not found:
        return []
    excused = {j for _, j in overlaps(truth.spans.get(label, []) + truth.unknown, spans_of(found))}
    return [event for j, event in enumerate(found) if j not in excused]


def _judged_events(
    prediction: Prediction, label: str, found: list[Detection]
) -> tuple[list[Detection], Flags]:
    """Mark the hits, and drop the other events that lie where nobody named the sound."""
    truth, spans = prediction.truth, spans_of(found)
    hits = {j for _, j in match_events(truth.spans.get(label, []), spans)}
    unknowable = {j for _, j in overlaps(truth.unknown, spans)} - hits
    kept = [j for j in range(len(found)) if j not in unknowable]
    return [found[j] for j in kept], np.array([j in hits for j in kept], bool)


def _one_a_file(
    predictions: Sequence[Prediction],
    rows: list[int],
    label: str,
    said: list[bool],
    scores: Sequence[float],
) -> Tally:
    truth = np.array([label in predictions[row].truth.labels for row in rows], bool)
    outcomes = np.zeros((len(predictions), 4))
    outcomes[rows, 2 * ~np.array(said, bool) + ~truth] = 1
    return Tally(outcomes, truth, np.array(scores, np.float64), np.array(rows, np.intp))


def _join(outcomes: Doubles, ranked: dict[int, tuple[Flags, NDArray[np.float32]]]) -> Tally:
    truths, scores = (np.concatenate(column) for column in zip(*ranked.values(), strict=True))
    rows = np.repeat(list(ranked), [len(truth) for truth, _ in ranked.values()])
    return Tally(outcomes, truths, scores, rows)
