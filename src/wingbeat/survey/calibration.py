"""Precision and recall from a stratified audit, weighted by how it was drawn.

Each band's share of true clips has a beta posterior. Half a clip of prior, as in Jeffreys'
interval, is shared among the bands on each side of the threshold: a half for each band would add up
to a bias.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

EDGES = (0.0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.85, 0.95)
MIN_CLIPS = 10
_DRAWS = 4000
_GROWTHS = (1.25, 1.5, 2, 3, 4, 6, 10)
Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Band:
    """Of ``size`` clips that score from ``low`` up to the next band, some were judged."""

    low: float
    size: int
    yes: float
    no: float
    unsure: int = 0

    @property
    def judged(self) -> float:
        return self.yes + self.no

    @property
    def answered(self) -> float:
        return self.judged + self.unsure


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} [{self.low:.2f}, {self.high:.2f}]"


@dataclass(frozen=True)
class OperatingPoint:
    """None stands for "not enough evidence"."""

    threshold: float
    precision: Interval | None
    recall: Interval | None


@dataclass(frozen=True)
class Calibration:
    """``threshold`` is the lowest whose interval lies above ``wanted``. Without one, reviewing
    about ``more_clips`` should give it, unless that is None too.

    ``set_aside`` more clips were answered, but drawn from only a part of today's recordings.
    """

    label: str
    bands: list[Band]
    points: list[OperatingPoint]
    wanted: float
    threshold: float | None
    more_clips: int | None
    set_aside: int = 0

    @property
    def reviewed(self) -> int:
        return round(sum(band.answered for band in self.bands)) + self.set_aside

    def at(self, threshold: float) -> OperatingPoint | None:
        return next((point for point in self.points if point.threshold == threshold), None)

    @property
    def advice(self) -> str:
        if self.threshold is not None:
            return f"A threshold of {self.threshold:g} gives a precision over {self.wanted:.0%}."
        if self.more_clips and self.set_aside:
            return (
                "Not enough evidence yet: the audit so far speaks for only some of the recordings. "
                "Audit more clips, and the earlier answers will count again."
            )
        if self.more_clips:
            return f"Not enough evidence yet. Audit about {self.more_clips:,} more clips."
        return f"No threshold seems to reach a precision of {self.wanted:.0%}. Try retraining."


def band_edges(scan_threshold: float) -> list[float]:
    """The scan's threshold is always an edge, and takes the place of any very near it."""
    apart = [edge for edge in EDGES if not edge or abs(edge - scan_threshold) > 0.04]
    return sorted({scan_threshold, *apart})


def calibrate(label: str, bands: Sequence[Band], wanted: float = 0.9) -> Calibration:
    points = _operating_points(bands)
    threshold = _lowest_sure(points, wanted)
    more_clips = _clips_still_needed(bands, wanted) if threshold is None else None
    return Calibration(label, list(bands), points, wanted, threshold, more_clips)


def operating_point(bands: Sequence[Band], threshold: float) -> OperatingPoint:
    rng = np.random.default_rng(0)
    above = [band for band in bands if band.low >= threshold and band.size]
    below = [band for band in bands if band.low < threshold and band.size]
    if not above or not _is_enough(above):
        return OperatingPoint(threshold, None, None)
    found, found_draws = _true_clips(above, rng)
    size = sum(band.size for band in above)
    precision = _interval(found / size, found_draws / size)
    if not (found and _is_enough(below)):
        return OperatingPoint(threshold, precision, None)
    missed, missed_draws = _true_clips(below, rng)
    recall = _interval(found / (found + missed), found_draws / (found_draws + missed_draws))
    return OperatingPoint(threshold, precision, recall)


def _operating_points(bands: Sequence[Band]) -> list[OperatingPoint]:
    return [operating_point(bands, band.low) for band in bands[1:]]


def _clips_still_needed(bands: Sequence[Band], wanted: float) -> int | None:
    done = sum(band.answered for band in bands)
    if any(band.judged < min(band.size, 3) and band.answered < band.size for band in bands):
        return max(MIN_CLIPS, round(sum(min(band.size, MIN_CLIPS) for band in bands) - done))
    for growth in _GROWTHS:
        grown = [_grown(band, growth) for band in bands]
        if _lowest_sure(_operating_points(grown), wanted):
            return int(np.ceil(sum(band.answered for band in grown) - done))
    return None


def _is_enough(bands: Sequence[Band]) -> bool:
    needed = min(MIN_CLIPS, sum(band.size for band in bands))
    return all(band.judged for band in bands) and sum(band.judged for band in bands) >= needed


def _true_clips(bands: Sequence[Band], rng: np.random.Generator) -> tuple[float, Doubles]:
    """Estimate how many of the bands' clips are true, and draw from that number's posterior."""
    counts = np.array([(band.size, band.yes, band.no) for band in bands], float)
    size, yes, no = counts.reshape(-1, 3).T
    unjudged = size - yes - no
    weight = unjudged / (yes + no)
    prior = np.maximum(0.5 * weight / max(weight.sum(), 1e-9), 1e-3)
    shares = rng.beta(yes + prior, no + prior, (_DRAWS, len(size)))
    draws = yes.sum() + rng.binomial(np.round(unjudged).astype(np.int64), shares).sum(axis=1)
    return float((size * yes / (yes + no)).sum()), draws


def _interval(value: float, draws: Doubles) -> Interval:
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return Interval(value, min(low, value), max(high, value))


def _lowest_sure(points: Sequence[OperatingPoint], wanted: float) -> float | None:
    return next(
        (point.threshold for point in points if point.precision and point.precision.low >= wanted),
        None,
    )


def _grown(band: Band, growth: float) -> Band:
    growth = min(growth, band.size / max(band.judged, 1))
    return replace(band, yes=band.yes * growth, no=band.no * growth)
