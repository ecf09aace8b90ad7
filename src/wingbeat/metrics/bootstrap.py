"""Confidence intervals from drawing whole groups of recordings again, with replacement.

Frames of one recording are far from independent, so nothing smaller is ever drawn. A group that
was tested in several splits brings all its results with it.
"""

from collections.abc import Sequence

import numpy as np

from wingbeat.metrics.cases import Cases
from wingbeat.metrics.predictions import Prediction
from wingbeat.metrics.results import Estimate
from wingbeat.metrics.scoring import NEVER_FOUND, Doubles, average_precision, ratio
from wingbeat.metrics.tallies import Tally

MIN_GROUPS = 5

_SCORE_BINS = 128


class GroupBootstrap:
    """Computes a figure as a series: over everything, then in each split, then in each draw.

    The draws depend on the groups alone, so figures for the same recordings come in pairs.
    """

    def __init__(self, predictions: Sequence[Prediction], splits: int, draws: int = 1000) -> None:
        groups = [prediction.truth.group for prediction in predictions]
        distinct_groups, self._groups = np.unique(groups, return_inverse=True)
        self._splits = np.array([prediction.split for prediction in predictions])
        self._split_count = splits
        count = len(distinct_groups)
        rng = np.random.default_rng(0)
        if count < MIN_GROUPS:
            draws = 0
        drawn = rng.multinomial(count, np.full(count, 1 / count), draws)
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
        by_split = [tally.cases.select(splits == split) for split in range(self._split_count)]
        exact = [_average_precision_or_nan(cases) for cases in [tally.cases, *by_split]]
        # Sorting every frame in every draw would be slow, so draws use binned scores, and are
        # moved by what the bins do to the figure itself.
        binned = self._binned_average_precisions(tally)
        return np.concatenate([exact, (binned[1:] - binned[0] + exact[0]).clip(0, 1)])

    def estimate(self, series: Doubles) -> Estimate:
        by_split, drawn = np.split(series[1:], [self._split_count])
        return _estimate(float(series[0]), by_split, drawn)

    def _binned_average_precisions(self, tally: Tally) -> Doubles:
        cases = tally.cases
        true_scores = np.sort(cases.scores[cases.truth & (cases.scores > NEVER_FOUND)])
        edges = np.unique(true_scores[:: 1 + len(true_scores) // _SCORE_BINS])
        groups = self._weights.shape[1]
        bins = len(edges) + 1
        # From the best bin down. The last holds what lies under every true score.
        cells = self._groups[tally.rows] * bins + len(edges)
        cells -= np.searchsorted(edges, cases.scores, side="right")
        true_counts = np.bincount(cells[cases.truth], minlength=groups * bins)
        all_counts = np.bincount(cells, minlength=groups * bins)
        true = self._weights @ true_counts.reshape(groups, bins)
        everything = self._weights @ all_counts.reshape(groups, bins)
        precision = true.cumsum(axis=1) / np.maximum(everything.cumsum(axis=1), 1)
        return ratio((true * precision)[:, :-1].sum(axis=1), true.sum(axis=1))


def paired_difference(first: Estimate, second: Estimate) -> Estimate:
    """Subtract two figures for the same recordings, split by split and draw by draw."""
    by_split = np.array(first.by_split, np.float64) - np.array(second.by_split, np.float64)
    return _estimate(first.value - second.value, by_split, first.resampled - second.resampled)


def _average_precision_or_nan(cases: Cases) -> float:
    return average_precision(cases.truth, cases.scores) if cases.truth.any() else np.nan


def _estimate(value: float, by_split: Doubles, drawn: Doubles) -> Estimate:
    known = drawn[~np.isnan(drawn)]
    low = high = None
    # If every draw agrees, as with no error at all, the recordings cannot show the doubt.
    if len(known) and np.ptp(known) > 1e-9:
        low, high = np.percentile(known, [2.5, 97.5]).tolist()
    splits = [None if np.isnan(figure) else figure for figure in by_split.tolist()]
    return Estimate(value, low, high, splits, drawn)
