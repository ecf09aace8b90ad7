"""Figures for frames, files and events."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wingbeat.metrics.frames import Span

Doubles = NDArray[np.float64]

NEVER_FOUND = -np.inf
"""The score of a true event that no threshold would find."""


def count_outcomes(truth: ArrayLike, predicted: ArrayLike) -> NDArray[np.int64]:
    """Give hits, false alarms and misses, for each row of ``predicted`` if it has rows."""
    is_true, said = np.asarray(truth, bool), np.asarray(predicted, bool)
    hits = (is_true & said).sum(axis=-1)
    return np.array([hits, said.sum(axis=-1) - hits, is_true.sum() - hits]).T


def f1(outcomes: ArrayLike) -> NDArray[np.float64]:
    """F1 from hits, false alarms and misses along the last axis; 0 where there are none."""
    hits, false_alarms, misses = np.moveaxis(np.asarray(outcomes, np.float64), -1, 0)
    return np.asarray(2 * hits / np.maximum(2 * hits + false_alarms + misses, 1e-12))


def rates(outcomes: Doubles) -> dict[str, Doubles]:
    """From hits, false alarms, misses and rightful silences along the last axis; NaN where a
    figure has no meaning. A class that occurs and is never named has a precision of 0.
    """
    hits, false_alarms, misses, silences = np.moveaxis(outcomes, -1, 0)
    occurs = hits + misses > 0
    return {
        "f1": np.where(occurs, f1(outcomes[..., :3]), np.nan),
        "sensitivity": ratio(hits, hits + misses),
        "specificity": ratio(silences, silences + false_alarms),
        "precision": np.where(occurs, np.nan_to_num(ratio(hits, hits + false_alarms)), np.nan),
        "accuracy": ratio(hits + silences, outcomes.sum(axis=-1)),
    }


def ratio(part: Doubles, whole: Doubles) -> Doubles:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), np.nan)


def cohen_kappa(one: ArrayLike, other: ArrayLike) -> float | None:
    """Agreement on yes and no beyond chance; None if both only ever say the same one."""
    first, second = np.asarray(one, bool), np.asarray(other, bool)
    chance = first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())
    return float(((first == second).mean() - chance) / (1 - chance)) if chance < 1 else None


def precision_recall(truth: ArrayLike, scores: ArrayLike) -> tuple[Doubles, Doubles]:
    """Give precision and recall at the score of each true item, from the highest down."""
    is_true, values = np.asarray(truth, bool), np.asarray(scores)
    if not is_true.any():
        raise ValueError("precision and recall need at least one true item")
    everything, true = np.sort(values), np.sort(values[is_true])
    found = true[true > NEVER_FOUND][::-1]
    hits = len(true) - np.searchsorted(true, found)
    return hits / (len(everything) - np.searchsorted(everything, found)), hits / len(true)


def average_precision(truth: ArrayLike, scores: ArrayLike) -> float:
    """The area under precision against recall: the mean precision at true items' scores."""
    return float(precision_recall(truth, scores)[0].sum() / np.count_nonzero(truth))


def overlaps(spans: Sequence[Span], others: Sequence[Span]) -> Iterator[tuple[int, int]]:
    """Yield the places of each span and other span that meet, in one sweep through time."""
    sides = (spans, others)
    starts = sorted((s, side, i) for side in (0, 1) for i, (s, _) in enumerate(sides[side]))
    begun: list[list[int]] = [[], []]
    for start, side, own in starts:
        begun[1 - side] = [i for i in begun[1 - side] if sides[1 - side][i][1] >= start]
        yield from ((other, own) if side else (own, other) for other in begun[1 - side])
        begun[side].append(own)


def match_events(
    truth: Sequence[Span], found: Sequence[Span], *, least_overlap: float = 0.3
) -> list[tuple[int, int]]:
    """Pair true and found events one to one, best first, by intersection over union.

    A label on a single moment has no length to share, so any event that holds it will do.
    """
    candidates = []
    for i, j in overlaps(truth, found):
        (start, end), (found_start, found_end) = truth[i], found[j]
        shared = min(end, found_end) - max(start, found_start)
        union = max(end, found_end) - min(start, found_start)
        candidates.append((shared / union if end > start else least_overlap, i, j))
    pairs: dict[int, int] = {}
    taken = set()
    for overlap, i, j in sorted(candidates, reverse=True):
        if overlap >= least_overlap and i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return sorted(pairs.items())
