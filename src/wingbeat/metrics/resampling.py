"""Intervals from drawing whole groups of recordings again, with replacement.

Frames of one recording are far from independent, so nothing smaller is ever drawn. A group that
was tested in several splits brings all its results with it.
"""

from collections.abc import Sequence

import numpy as np

from wingbeat.metrics.predictions import Prediction
from wingbeat.metrics.results import Estimate
from wingbeat.metrics.scoring import NEVER_FOUND, Doubles, average_precision, ratio
from wingbeat.metrics.tallies import Tally

DRAWS = 1000
FEWEST_GROUPS = 5

_SCORE_BINS = 128


class Resampler:
    """Works on series: a figure over everything, then in each split, then in each draw.

    The draws depend on the groups alone, so figures for the same recordings come in pairs.
    """

    def __init__(self, predictions: Sequence[Prediction], splits: int, draws: int = DRAWS) -> None:
        names, self._groups = np.unique([p.truth.group for p in predictions], return_inverse=True)
        self._splits, self._split_count = np.array([p.split for p in predictions]), splits
        count, rng = len(names), np.random.default_rng(0)
        size = draws if count >= FEWEST_GROUPS else 0
        drawn = rng.multinomial(count, np.full(count, 1 / count), size)
        self._weights = np.vstack([np.ones(count), drawn])

    def totals(self, counts: Doubles) -> Doubles:
        """Sum ``[prediction, column]`` into a series of rows."""
        by_group = np.zeros((self._weights.shape[1], counts.shape[1]))
        by_split = np.zeros((self._split_count, counts.shape[1]))
        np.add.at(by_group, self._groups, counts)
        np.add.at(by_split, self._splits, counts)
        drawn = self._weights @ by_group
        return np.vstack([drawn[:1], by_split, drawn[1:]])

    def average_precisions(self, tally: Tally) -> Doubles:
        splits = self._splits[tally.rows]
        parts = [splits >= 0, *(splits == split for split in range(self._split_count))]
        exact = [
            average_precision(tally.is_true[part], tally.scores[part])
            if tally.is_true[part].any()
            else np.nan
            for part in parts
        ]
        # Sorting every frame in every draw would be slow, so draws use binned scores, and are
        # moved by what the bins do to the figure itself.
        binned = self._binned_average_precisions(tally)
        return np.concatenate([exact, (binned[1:] - binned[0] + exact[0]).clip(0, 1)])

    def estimate(self, series: Doubles) -> Estimate:
        by_split, drawn = np.split(series[1:], [self._split_count])
        return estimate(float(series[0]), by_split, drawn)

    def _binned_average_precisions(self, tally: Tally) -> Doubles:
        found = np.sort(tally.scores[tally.is_true & (tally.scores > NEVER_FOUND)])
        edges = np.unique(found[:: 1 + len(found) // _SCORE_BINS])
        groups, bins = self._weights.shape[1], len(edges) + 1
        # From the best bin down. The last holds what lies under every true score.
        cells = self._groups[tally.rows] * bins + len(edges)
        cells -= np.searchsorted(edges, tally.scores, side="right")
        true, everything = (
            self._weights @ np.bincount(own, minlength=groups * bins).reshape(groups, bins)
            for own in (cells[tally.is_true], cells)
        )
        precision = true.cumsum(axis=1) / np.maximum(everything.cumsum(axis=1), 1)
        return ratio((true * precision)[:, :-1].sum(axis=1), true.sum(axis=1))


def estimate(value: float, by_split: Doubles, drawn: Doubles) -> Estimate:
    known = drawn[~np.isnan(drawn)]
    low = high = None
    # If every draw agrees, as with no error at all, the recordings cannot show the doubt.
    if len(known) and np.ptp(known) > 1e-9:
        low, high = np.percentile(known, [2.5, 97.5]).tolist()
    splits = [None if np.isnan(each) else each for each in by_split.tolist()]
    return Estimate(value, low, high, splits, drawn)


def difference(one: Estimate, other: Estimate) -> Estimate:
    """Subtract two figures for the same recordings, split by split and draw by draw."""
    by_split = np.array(one.by_split, np.float64) - np.array(other.by_split, np.float64)
    return estimate(one.value - other.value, by_split, one.resampled - other.resampled)
