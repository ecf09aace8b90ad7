"""Precision and recall from a stratified audit, weighted by how it was drawn.

Each band's share of true clips has a beta posterior. Half a clip of prior, as in Jeffreys'
interval, is shared among the bands on each side of the threshold: a half for each band would add up
to a bias.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.verdicts import UNSURE, YES, Verdict

EDGES = (0.0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.85, 0.95)
FEWEST_CLIPS = 10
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


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} [{self.low:.2f}, {self.high:.2f}]"


@dataclass(frozen=True)
class Operating:
    """None stands for "not enough evidence"."""

    threshold: float
    precision: Interval | None
    recall: Interval | None


@dataclass(frozen=True)
class Calibration:
    """``threshold`` is the lowest whose interval lies above ``wanted``. Without one, reviewing
    about ``more_clips`` should give it, unless that is None too.
    """

    label: str
    bands: list[Band]
    points: list[Operating]
    wanted: float
    threshold: float | None
    more_clips: int | None

    @property
    def reviewed(self) -> int:
        return round(sum(band.judged + band.unsure for band in self.bands))

    def at(self, threshold: float) -> Operating | None:
        return next((point for point in self.points if point.threshold == threshold), None)

    @property
    def advice(self) -> str:
        if self.threshold is not None:
            return f"A threshold of {self.threshold:g} gives a precision over {self.wanted:.0%}."
        if self.more_clips:
            return f"Not enough evidence yet. Audit about {self.more_clips:,} more clips."
        return f"No threshold seems to reach a precision of {self.wanted:.0%}. Try retraining."


def band_edges(own_threshold: float) -> list[float]:
    """The model's own threshold is always an edge, and takes the place of any very near it."""
    return sorted({own_threshold, *(e for e in EDGES if not e or abs(e - own_threshold) > 0.04)})


def audited_bands(verdicts: Iterable[Verdict], sizes: dict[float, int]) -> list[Band]:
    """``sizes`` are the clips in each band, by its lower edge. Unsure clips count as not drawn."""
    counts = Counter((each.stratum.low, each.answer) for each in verdicts if each.stratum)
    totals = Counter(low for low, _ in counts.elements())
    return [
        Band(
            low,
            max(size, totals[low]),
            counts[low, YES],
            totals[low] - counts[low, YES] - counts[low, UNSURE],
            counts[low, UNSURE],
        )
        for low, size in sorted(sizes.items())
    ]


def calibrate(label: str, bands: Sequence[Band], wanted: float = 0.9) -> Calibration:
    points = [operating(bands, band.low) for band in bands[1:]]
    threshold, more = _lowest_sure(points, wanted), None
    if threshold is None:
        done = sum(band.judged + band.unsure for band in bands)
        if any(b.judged < min(b.size, 3) and b.judged + b.unsure < b.size for b in bands):
            more = max(
                FEWEST_CLIPS, round(sum(min(band.size, FEWEST_CLIPS) for band in bands) - done)
            )
        for growth in () if more else _GROWTHS:
            grown = [_grown(band, growth) for band in bands]
            if _lowest_sure([operating(grown, band.low) for band in grown[1:]], wanted):
                more = int(np.ceil(sum(band.judged + band.unsure for band in grown) - done))
                break
    return Calibration(label, list(bands), points, wanted, threshold, more)


def operating(bands: Sequence[Band], threshold: float) -> Operating:
    rng = np.random.default_rng(0)
    above = [band for band in bands if band.low >= threshold and band.size]
    below = [band for band in bands if band.low < threshold and band.size]
    if not above or not _is_enough(above):
        return Operating(threshold, None, None)
    (found, found_draws), size = _true_clips(above, rng), sum(band.size for band in above)
    precision, recall = _interval(found / size, found_draws / size), None
    if _is_enough(below) and found:
        missed, missed_draws = _true_clips(below, rng)
        recall = _interval(found / (found + missed), found_draws / (found_draws + missed_draws))
    return Operating(threshold, precision, recall)


def _is_enough(bands: Sequence[Band]) -> bool:
    fewest = min(FEWEST_CLIPS, sum(band.size for band in bands))
    return all(band.judged for band in bands) and sum(band.judged for band in bands) >= fewest


def _true_clips(bands: Sequence[Band], rng: np.random.Generator) -> tuple[float, Doubles]:
    """Estimate how many of the bands' clips are true, and draw from that number's posterior."""
    size, yes, no = (
        np.array([(band.size, band.yes, band.no) for band in bands], float).reshape(-1, 3).T
    )
    unjudged = size - yes - no
    sway = unjudged / (yes + no)
    prior = np.maximum(0.5 * sway / max(sway.sum(), 1e-9), 1e-3)
    shares = rng.beta(yes + prior, no + prior, (_DRAWS, len(size)))
    draws = yes.sum() + rng.binomial(np.round(unjudged).astype(np.int64), shares).sum(axis=1)
    return float((size * yes / (yes + no)).sum()), draws


def _interval(value: float, draws: Doubles) -> Interval:
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return Interval(value, min(low, value), max(high, value))


def _lowest_sure(points: Sequence[Operating], wanted: float) -> float | None:
    return next((p.threshold for p in points if p.precision and p.precision.low >= wanted), None)


def _grown(band: Band, growth: float) -> Band:
    growth = min(growth, band.size / max(band.judged, 1))
    return replace(band, yes=band.yes * growth, no=band.no * growth)
