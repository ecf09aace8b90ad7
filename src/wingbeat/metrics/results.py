"""What scoring a model gives. The field names are the keys of the saved JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from wingbeat.metrics.scoring import Doubles

Curve = tuple[list[float], list[float]]
"""Recall and precision, from the highest score down."""


@dataclass(frozen=True)
class Estimate:
    """A figure over all the tested recordings, with its 95% interval, and in each split.

    The interval is None where the groups are too few, or all alike, to give one. ``mean`` and the
    standard ``deviation`` are over the splits.
    """

    value: float
    low: float | None
    high: float | None
    by_split: list[float | None]
    resampled: Doubles = field(repr=False, compare=False)

    @property
    def mean(self) -> float:
        mean = mean_of_known(self.by_split)
        return self.value if mean is None else mean

    @property
    def deviation(self) -> float | None:
        return deviation_of_known(self.by_split)


Estimates = dict[str, Estimate]
"""By the name of the metric."""


@dataclass(frozen=True)
class Level:
    """Figures in one unit, such as frames. ``examples`` counts each class's true cases."""

    overall: Estimates
    classes: dict[str, Estimates]
    examples: dict[str, int]
    curves: dict[str, Curve] = field(repr=False)


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix: ``counts[true][predicted]``, both in the order of ``labels``."""

    labels: list[str]
    counts: list[list[int]]


@dataclass(frozen=True)
class Mistake:
    """A "false alarm" or a "miss". ``truth`` is what the labels say is there."""

    kind: str
    label: str
    truth: str
    file: Path
    start_s: float
    end_s: float
    score: float


def mean_of_known(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def deviation_of_known(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.std(known, ddof=1)) if len(known) > 1 else None
