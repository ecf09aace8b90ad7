"""Counting one class's outcomes in each tested recording, as frames, events or files."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wingbeat.core.events import Detection
from wingbeat.metrics.cases import Cases, file_case, join_cases
from wingbeat.metrics.frames import FRAME_S
from wingbeat.metrics.matching import match_events, overlaps
from wingbeat.metrics.predictions import GroundTruth, Prediction, spans_of
from wingbeat.metrics.scoring import NEVER_FOUND, Doubles, count_outcomes


@dataclass(frozen=True, eq=False)
class Tally:
    """One class's results. ``rows`` give the index of the prediction that each case belongs to.

    ``outcomes`` has a row for each prediction: its true positives, false positives, false
    negatives and true negatives.
    """

    outcomes: Doubles
    cases: Cases
    rows: NDArray[np.intp]


def is_brief(predictions: Sequence[Prediction], label: str) -> bool:
    """Tell whether the class's calls are so short that the centres of frames would miss them."""
    spans = [span for prediction in predictions for span in prediction.truth.spans(label)]
    lengths_s = [end_s - start_s for start_s, end_s in spans]
    return bool(lengths_s) and float(np.median(lengths_s)) < FRAME_S - 1e-6


def tally_frames(predictions: Sequence[Prediction], label: str) -> Tally:
    brief = is_brief(predictions, label)
    outcomes = np.zeros((len(predictions), 4))
    cases = {}
    for row, prediction in enumerate(predictions):
        if label not in prediction.truth.weak_labels:
            cases[row] = prediction.known_frame_cases(label, keep_brief=brief)
            decisions = prediction.detected_frames(label, keep_brief=brief)
            outcomes[row] = _all_outcomes(cases[row], decisions)
    return _tally(outcomes, cases)


def tally_events(predictions: Sequence[Prediction], label: str) -> Tally:
    outcomes = np.zeros((len(predictions), 4))
    cases = {}
    for row, prediction in enumerate(predictions):
        truth = prediction.truth
        if label not in truth.weak_labels:
            detected = _event_cases(truth, label, prediction.detections.get(label, []))
            outcomes[row, :3] = count_outcomes(detected.truth, detected.scores > NEVER_FOUND)
            cases[row] = _event_cases(truth, label, prediction.candidates.get(label, []))
    return _tally(outcomes, cases)


def tally_files(predictions: Sequence[Prediction], label: str) -> Tally:
    """Count each file as one case, which is positive if it has a detection of the class."""
    outcomes = np.zeros((len(predictions), 4))
    cases = {}
    for row, prediction in enumerate(predictions):
        is_present = label in prediction.truth.labels
        if is_present or not prediction.truth.unknown_spans:
            cases[row] = file_case(is_present, prediction.label_scores(label))
            outcomes[row] = _all_outcomes(cases[row], [label in prediction.detections])
    return _tally(outcomes, cases)


def tally_best_label(predictions: Sequence[Prediction], label: str) -> Tally:
    """Count each file of one class as a case, which is positive if the class is its best."""
    outcomes = np.zeros((len(predictions), 4))
    cases = {}
    for row, prediction in enumerate(predictions):
        if len(prediction.truth.labels) == 1:
            share = np.array([prediction.shares.get(label, 0.0)])
            cases[row] = file_case(label in prediction.truth.labels, share)
            outcomes[row] = _all_outcomes(cases[row], [prediction.best_label == label])
    return _tally(outcomes, cases)


def tally_alarms(predictions: Sequence[Prediction], label: str) -> Doubles:
    """Give, for each prediction, its false alarms and its hours without the class."""
    counts = np.zeros((len(predictions), 2))
    for row, prediction in enumerate(predictions):
        truth = prediction.truth
        if label not in truth.weak_labels:
            is_absent = truth.known_frames & ~truth.mark_frames(truth.spans(label))
            absent_s = truth.duration_s * float(is_absent.mean())
            counts[row] = [len(false_alarms(prediction, label)), absent_s / 3600]
    return counts


def false_alarms(prediction: Prediction, label: str) -> list[Detection]:
    """Give the detections that touch nothing which is, or might be, of their class."""
    truth = prediction.truth
    detections = prediction.detections.get(label, [])
    if label in truth.weak_labels or not detections:
        return []
    possible_spans = truth.spans(label) + truth.unknown_spans
    excused = {index for _, index in overlaps(possible_spans, spans_of(detections))}
    return [detection for index, detection in enumerate(detections) if index not in excused]


def _event_cases(truth: GroundTruth, label: str, detections: list[Detection]) -> Cases:
    """Make a case of each detection, and of each labelled event that none of them matches.

    An unmatched detection where nobody named the sound is left out.
    """
    spans = spans_of(detections)
    matched = {index for _, index in match_events(truth.spans(label), spans)}
    unknown = {index for _, index in overlaps(truth.unknown_spans, spans)} - matched
    kept = [index for index in range(len(detections)) if index not in unknown]
    missed = len(truth.spans(label)) - len(matched)
    is_true = [index in matched for index in kept] + [True] * missed
    scores = [detections[index].score for index in kept] + [NEVER_FOUND] * missed
    return Cases(np.array(is_true, bool), np.array(scores, np.float32))


def _all_outcomes(cases: Cases, decisions: ArrayLike) -> list[int]:
    outcomes: list[int] = count_outcomes(cases.truth, decisions).tolist()
    true_negatives = len(cases.truth) - sum(outcomes)
    return [*outcomes, true_negatives]


def _tally(outcomes: Doubles, cases_by_row: dict[int, Cases]) -> Tally:
    parts = list(cases_by_row.values())
    rows = np.repeat(list(cases_by_row), [len(part.truth) for part in parts])
    return Tally(outcomes, join_cases(parts), rows.astype(np.intp))
