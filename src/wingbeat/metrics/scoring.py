"""From truth, scores and yes-or-no decisions to precision, recall, F1 and average precision."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Doubles = NDArray[np.float64]

NEVER_FOUND = -np.inf
"""The score of a true event that no threshold would find."""


@dataclass(frozen=True)
class TestMetrics:
    """How well a model did on test cases. A figure that has no meaning is None."""

    __test__: ClassVar[bool] = False  # or pytest would collect this class for its name

    true_positives: int
    false_positives: int
    false_negatives: int
    average_precision: float | None = None

    @property
    def precision(self) -> float | None:
        detected = self.true_positives + self.false_positives
        return self.true_positives / detected if detected else None

    @property
    def recall(self) -> float | None:
        present = self.true_positives + self.false_negatives
        return self.true_positives / present if present else None

    @property
    def f1(self) -> float | None:
        outcomes = [self.true_positives, self.false_positives, self.false_negatives]
        return float(f1(outcomes)) if any(outcomes) else None

    @property
    def mistakes(self) -> int:
        return self.false_positives + self.false_negatives


def score_predictions(truth: ArrayLike, scores: ArrayLike, decisions: ArrayLike) -> TestMetrics:
    """Score a model from three arrays that have one entry for each test case.

    >>> metrics = score_predictions([1, 1, 0, 0], [0.9, 0.2, 0.6, 0.1], [1, 0, 1, 0])
    >>> metrics.precision, metrics.recall, round(metrics.average_precision, 2)
    (0.5, 0.5, 0.83)
    """
    true_positives, false_positives, false_negatives = count_outcomes(truth, decisions).tolist()
    area = informative_average_precision(truth, scores)
    return TestMetrics(true_positives, false_positives, false_negatives, area)


def count_outcomes(truth: ArrayLike, decisions: ArrayLike) -> NDArray[np.int64]:
    """Count true positives, false positives and false negatives, for each row of ``decisions``.

    >>> count_outcomes([1, 1, 0], [[1, 1, 1], [1, 0, 0]]).tolist()
    [[2, 1, 0], [1, 0, 1]]
    """
    is_true = np.asarray(truth, bool)
    is_detected = np.asarray(decisions, bool)
    true_positives = (is_true & is_detected).sum(axis=-1)
    false_positives = is_detected.sum(axis=-1) - true_positives
    false_negatives = is_true.sum() - true_positives
    return np.array([true_positives, false_positives, false_negatives]).T


def f1(outcomes: ArrayLike) -> Doubles:
    """Compute F1 from the counts of `count_outcomes`. It is 0 where they are all 0."""
    counts = np.moveaxis(np.asarray(outcomes, np.float64), -1, 0)
    true_positives, false_positives, false_negatives = counts
    total = 2 * true_positives + false_positives + false_negatives
    return np.asarray(2 * true_positives / np.maximum(total, 1e-12))


def rates(outcomes: Doubles) -> dict[str, Doubles]:
    """Compute rates from those three counts and the true negatives, along the last axis.

    A rate that has no meaning is NaN. A class that occurs and is never detected has precision 0.
    """
    true_positives, false_positives, false_negatives, true_negatives = np.moveaxis(outcomes, -1, 0)
    occurs = true_positives + false_negatives > 0
    precision = np.nan_to_num(ratio(true_positives, true_positives + false_positives))
    return {
        "f1": np.where(occurs, f1(outcomes[..., :3]), np.nan),
        "sensitivity": ratio(true_positives, true_positives + false_negatives),
        "specificity": ratio(true_negatives, true_negatives + false_positives),
        "precision": np.where(occurs, precision, np.nan),
        "accuracy": ratio(true_positives + true_negatives, outcomes.sum(axis=-1)),
    }


def ratio(part: Doubles, whole: Doubles) -> Doubles:
    """Divide, giving NaN where ``whole`` is 0."""
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), np.nan)


def cohen_kappa(first: ArrayLike, second: ArrayLike) -> float | None:
    """Measure agreement on yes and no beyond chance. None if both always give one same answer."""
    first = np.asarray(first, bool)
    second = np.asarray(second, bool)
    chance = first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())
    return float(((first == second).mean() - chance) / (1 - chance)) if chance < 1 else None


def precision_recall(truth: ArrayLike, scores: ArrayLike) -> tuple[Doubles, Doubles]:
    """Give precision and recall at the score of each true case, from the highest down."""
    is_true = np.asarray(truth, bool)
    if not is_true.any():
        raise ValueError("precision and recall need at least one true case")
    all_scores = np.sort(scores)
    true_scores = np.sort(np.asarray(scores)[is_true])
    thresholds = true_scores[true_scores > NEVER_FOUND][::-1]
    true_positives = len(true_scores) - np.searchsorted(true_scores, thresholds)
    detected = len(all_scores) - np.searchsorted(all_scores, thresholds)
    return true_positives / detected, true_positives / len(true_scores)


def average_precision(truth: ArrayLike, scores: ArrayLike) -> float:
    """Compute the area under the precision-recall curve."""
    precision, _ = precision_recall(truth, scores)
    return float(precision.sum() / np.count_nonzero(truth))


def informative_average_precision(truth: ArrayLike, scores: ArrayLike) -> float | None:
    """Compute average precision, or give None unless there are both true and false cases.

    Without false cases, a model that always fires would look perfect.
    """
    is_true = np.asarray(truth, bool)
    return average_precision(is_true, scores) if is_true.any() and not is_true.all() else None
