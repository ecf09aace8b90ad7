"""Where predictions went wrong: what was taken for what, and the worst cases."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from wingbeat.core.events import BACKGROUND
from wingbeat.core.recording import Span
from wingbeat.metrics.matching import overlaps
from wingbeat.metrics.predictions import Prediction, spans_of
from wingbeat.metrics.results import Confusion, Mistake
from wingbeat.metrics.tallies import false_alarms, is_brief

_MISTAKES_OF_A_KIND = 6
_LONGEST_CLIP_S = 5.0


def confuse_frames(predictions: Sequence[Prediction], labels: list[str]) -> Confusion:
    """A frame with several labels counts under each. It is taken for a label if that is detected
    there, and otherwise for the best other label that is, or for background.
    """
    brief = {label: is_brief(predictions, label) for label in labels}
    counts = np.zeros((len(labels) + 1,) * 2, np.int64)
    for each in predictions:
        if each.truth.untimed:
            continue
        truth = np.array([each.truth.frames(label) for label in labels])
        said = np.array([each.frames(label, keep_brief=brief[label]) for label in labels])
        scores = np.array([each.frame_scores(label, keep_brief=brief[label]) for label in labels])
        best = np.where(said.any(axis=0), np.where(said, scores, -1).argmax(axis=0), len(labels))
        truth, said = (np.vstack([own, ~own.any(axis=0)]) for own in (truth, said))
        rows, frames = np.nonzero(truth & each.truth.known)
        np.add.at(counts, (rows, np.where(said[rows, frames], rows, best[frames])), 1)
    return Confusion([*labels, BACKGROUND], counts.tolist())


def confuse_files(predictions: Sequence[Prediction]) -> Confusion:
    """Files of one class go to their best label. Those of none go there if anything is detected."""
    pairs: Counter[tuple[str, str]] = Counter()
    for each in predictions:
        if len(each.truth.labels) <= 1:
            named = each.found or (each.truth.labels and len(each.shares) > 1)
            truth = min(each.truth.labels, default=BACKGROUND)
            pairs[truth, each.best if named and each.best else BACKGROUND] += 1
    labels = sorted({label for pair in pairs for label in pair}, key=lambda n: (n == BACKGROUND, n))
    return Confusion(labels, [[pairs[true, said] for said in labels] for true in labels])


def worst_mistakes(predictions: Sequence[Prediction], labels: list[str]) -> list[Mistake]:
    """The surest false alarms and the faintest misses, at most one of each from a recording."""
    alarms = [m for each in predictions for m in _false_alarms(each, labels)]
    misses = [m for each in predictions for m in _misses(each, labels)]
    worst = []
    for mistakes, sign in ((alarms, -1), (misses, 1)):
        by_file: dict[object, Mistake] = {}
        for mistake in sorted(mistakes, key=lambda m: sign * m.score):
            by_file.setdefault(mistake.file, mistake)
        worst += list(by_file.values())[:_MISTAKES_OF_A_KIND]
    return worst


def _false_alarms(each: Prediction, labels: list[str]) -> Iterator[Mistake]:
    for label in (label for label in labels if label in each.found):
        if event := max(false_alarms(each, label), key=lambda e: e.score, default=None):
            span = (event.start_s, event.end_s)
            there = [k for k, own in each.truth.spans.items() if any(overlaps(own, [span]))]
            truth = ", ".join(sorted([*there, *each.truth.untimed])) or BACKGROUND
            clip = _around_peak(each, label, span)[0]
            yield Mistake("false alarm", label, truth, each.truth.file, *clip, event.score)


def _misses(each: Prediction, labels: list[str]) -> Iterator[Mistake]:
    for label in sorted(each.truth.labels.intersection(labels)):
        spans = each.truth.spans.get(label, [(0.0, each.truth.duration_s)])
        touched = {i for i, _ in overlaps(spans, spans_of(each.found.get(label, [])))}
        for span in (span for i, span in enumerate(spans) if i not in touched):
            clip, score = _around_peak(each, label, span)
            yield Mistake("miss", label, label, each.truth.file, *clip, score)


def _around_peak(each: Prediction, label: str, span: Span) -> tuple[Span, float]:
    """Cut a long span down to the stretch with its best score, and give that score."""
    values, step_s = each.scores.get(label, np.zeros(1)), each.step_s
    first = min(int(span[0] / step_s + 1e-6), len(values) - 1)
    inside = values[first : max(first + 1, int(np.ceil(span[1] / step_s - 1e-6)))]
    start_s = (first + int(inside.argmax()) + 0.5) * step_s - _LONGEST_CLIP_S / 2
    start_s = max(span[0], min(start_s, span[1] - _LONGEST_CLIP_S))
    return (start_s, min(span[1], start_s + _LONGEST_CLIP_S)), float(inside.max())
