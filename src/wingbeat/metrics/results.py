"""What judging a model gives."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Estimate:
    """A figure over all the tested recordings, with its 95% interval, and in each split.

    The interval is None where the groups are too few, or all alike, to give one.
    """

    value: float
    low: float | None
    high: float | None
    by_split: list[float | None]
    resampled: NDArray[np.float64] = field(repr=False, compare=False)

    @property
    def mean(self) -> float:
        """Over the splits."""
        known = [each for each in self.by_split if each is not None]
        return float(np.mean(known)) if known else self.value

    @property
    def deviation(self) -> float | None:
        """The standard deviation over the splits."""
        known = [each for each in self.by_split if each is not None]
        return float(np.std(known, ddof=1)) if len(known) > 1 else None


Figures = dict[str, Estimate]


@dataclass(frozen=True)
class Level:
    """Figures in one unit, such as frames. ``examples`` counts each class's true items, and
    ``curves`` hold its recall and precision from the highest score down.
    """

    overall: Figures
    classes: dict[str, Figures]
    examples: dict[str, int]
    curves: dict[str, tuple[list[float], list[float]]] = field(repr=False)


@dataclass(frozen=True)
class Confusion:
    """``counts[true][said]``, both in the order of ``labels``."""

    labels: list[str]
    counts: list[list[int]]


@dataclass(frozen=True)
class Mistake:
    """``kind`` is "false alarm" or "miss". ``truth`` is what the labels say is there."""

    kind: str
    label: str
    truth: str
    file: Path
    start_s: float
    end_s: float
    score: float
