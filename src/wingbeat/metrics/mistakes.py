"""Where predictions went wrong: confusion matrices, and the worst cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from wingbeat.core.events import BACKGROUND
from wingbeat.core.recording import Span
from wingbeat.metrics.matching import overlaps
from wingbeat.metrics.predictions import Prediction
from wingbeat.metrics.results import Confusion, Mistake
from wingbeat.metrics.tallies import false_alarms, is_brief

_MAX_MISTAKES_PER_KIND = 6
_MAX_CLIP_S = 5.0


def frame_confusion(predictions: Sequence[Prediction], labels: list[str]) -> Confusion:
    """Count what each frame was taken for. One with several labels counts under each.

    It is taken for its label if that is detected there, and otherwise for the best other label
    that is, or for background.
    """
    brief = {label: is_brief(predictions, label) for label in labels}
    background = len(labels)
    counts = np.zeros((background + 1, background + 1), np.int64)
    for prediction in predictions:
        if prediction.truth.weak_labels:
            continue
        cases = [prediction.known_frame_cases(label, keep_brief=brief[label]) for label in labels]
        truth = np.array([label_cases.truth for label_cases in cases])
        scores = np.array([label_cases.scores for label_cases in cases])
        detected = np.array(
            [prediction.detected_frames(label, keep_brief=brief[label]) for label in labels]
        )
        best = np.where(detected, scores, -1).argmax(axis=0)
        best[~detected.any(axis=0)] = background
        truth = np.vstack([truth, ~truth.any(axis=0)])
        detected = np.vstack([detected, ~detected.any(axis=0)])
        rows, frames = np.nonzero(truth)
        np.add.at(counts, (rows, np.where(detected[rows, frames], rows, best[frames])), 1)
    return Confusion([*labels, BACKGROUND], counts.tolist())


def file_confusion(predictions: Sequence[Prediction]) -> Confusion:
    """Count a file of one class under its best label, and one of none if it has detections."""
    pairs: Counter[tuple[str, str]] = Counter()
    for prediction in predictions:
        true_labels = prediction.truth.labels
        if len(true_labels) <= 1:
            is_named = prediction.detections or (true_labels and len(prediction.shares) > 1)
            predicted = prediction.best_label if is_named else None
            pairs[min(true_labels, default=BACKGROUND), predicted or BACKGROUND] += 1
    used = {label for pair in pairs for label in pair}
    labels = sorted(used, key=lambda label: (label == BACKGROUND, label))
    return Confusion(labels, [[pairs[true, taken] for taken in labels] for true in labels])


def worst_mistakes(predictions: Sequence[Prediction], labels: list[str]) -> list[Mistake]:
    """Give the surest false alarms and the faintest misses, at most one of each from a file."""
    alarms: list[Mistake] = []
    misses: list[Mistake] = []
    for prediction in predictions:
        alarms += _surest_false_alarms(prediction, labels)
        misses += _misses(prediction, labels)
    alarms.sort(key=lambda mistake: -mistake.score)
    misses.sort(key=lambda mistake: mistake.score)
    return _first_of_each_file(alarms) + _first_of_each_file(misses)


def _first_of_each_file(mistakes: list[Mistake]) -> list[Mistake]:
    by_file: dict[Path, Mistake] = {}
    for mistake in mistakes:
        by_file.setdefault(mistake.file, mistake)
    return list(by_file.values())[:_MAX_MISTAKES_PER_KIND]


def _surest_false_alarms(prediction: Prediction, labels: list[str]) -> Iterator[Mistake]:
    truth = prediction.truth
    for label in labels:
        if alarms := false_alarms(prediction, label):
            alarm = max(alarms, key=lambda detection: detection.score)
            span = (alarm.start_s, alarm.end_s)
            present = [
                name for name, spans in truth.strong_labels.items() if any(overlaps(spans, [span]))
            ]
            true_labels = ", ".join(sorted([*present, *truth.weak_labels])) or BACKGROUND
            clip, _ = _clip_around_peak(prediction, label, span)
            yield Mistake("false alarm", label, true_labels, truth.file, *clip, alarm.score)


def _misses(prediction: Prediction, labels: list[str]) -> Iterator[Mistake]:
    truth = prediction.truth
    for label in sorted(truth.labels.intersection(labels)):
        spans = truth.strong_labels.get(label, [(0.0, truth.duration_s)])
        touched = {index for index, _ in overlaps(spans, prediction.detected_spans(label))}
        for index, span in enumerate(spans):
            if index not in touched:
                clip, score = _clip_around_peak(prediction, label, span)
                yield Mistake("miss", label, label, truth.file, *clip, score)


def _clip_around_peak(prediction: Prediction, label: str, span: Span) -> tuple[Span, float]:
    """Cut a long span down to the stretch with its best score, and give that score."""
    start_s, end_s = span
    scores = prediction.label_scores(label)
    first = min(int(start_s / prediction.step_s + 1e-6), len(scores) - 1)
    stop = max(first + 1, int(np.ceil(end_s / prediction.step_s - 1e-6)))
    peak = first + int(scores[first:stop].argmax())
    centred_s = (peak + 0.5) * prediction.step_s - _MAX_CLIP_S / 2
    clip_start_s = max(start_s, min(centred_s, end_s - _MAX_CLIP_S))
    return (clip_start_s, min(end_s, clip_start_s + _MAX_CLIP_S)), float(scores[peak])
