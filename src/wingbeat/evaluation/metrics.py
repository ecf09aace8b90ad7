"""Figures for frames, files and events."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Span = tuple[float, float]


def count_outcomes(truth: ArrayLike, predicted: ArrayLike) -> NDArray[np.int64]:
    """Give hits, false alarms and misses."""
    is_true, said = np.asarray(truth, bool), np.asarray(predicted, bool)
    return np.array([(is_true & said).sum(), (~is_true & said).sum(), (is_true & ~said).sum()])


def f1(outcomes: ArrayLike) -> NDArray[np.float64]:
    """F1 from hits, false alarms and misses along the last axis; 0 where there are none."""
    hits, false_alarms, misses = np.moveaxis(np.asarray(outcomes, np.float64), -1, 0)
    return np.asarray(2 * hits / np.maximum(2 * hits + false_alarms + misses, 1e-12))


def average_precision(truth: ArrayLike, scores: ArrayLike) -> float:
    """The mean, over true items, of the precision at each one's score."""
    is_true, values = np.asarray(truth, bool), np.asarray(scores)
    if not is_true.any():
        raise ValueError("average precision needs at least one true item")
    everything, true = np.sort(values), np.sort(values[is_true])
    hits = len(true) - np.searchsorted(true, true)
    return float(np.mean(hits / (len(everything) - np.searchsorted(everything, true))))


def match_events(
    truth: Sequence[Span], found: Sequence[Span], *, least_overlap: float = 0.3
) -> list[tuple[int, int]]:
    """Pair true and found events one to one, best first, by intersection over union."""
    candidates = []
    for i, (start, end) in enumerate(truth):
        for j, (found_start, found_end) in enumerate(found):
            shared = min(end, found_end) - max(start, found_start)
            if shared > 0:
                candidates.append((shared / (max(end, found_end) - min(start, found_start)), i, j))
    pairs: dict[int, int] = {}
    taken = set()
    for overlap, i, j in sorted(candidates, reverse=True):
        if overlap >= least_overlap and i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return sorted(pairs.items())
