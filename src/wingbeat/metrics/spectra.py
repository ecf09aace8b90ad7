"""The mean spectra of Algorithm 2 in the wavelet paper, and what can be read from them."""

from dataclasses import dataclass

import numpy as np

from wingbeat.metrics.scoring import Doubles

# A peak is the highest point within the first ratio of frequencies, and stands above the median
# within the second.
_PEAK_RATIO, _SURROUNDINGS_RATIO = 1.08, 1.35
_LEAST_PEAK_DB, _LEAST_PEAK_SHARE, _MOST_PEAKS = 1.0, 0.25, 4


@dataclass(frozen=True, eq=False)
class Spectra:
    """Mean decibels of one class's most confident test patches, and of its training patches."""

    frequencies_hz: Doubles
    confident_db: Doubles
    training_db: Doubles


def standardised(levels_db: Doubles) -> Doubles:
    return np.asarray((levels_db - levels_db.mean()) / max(float(levels_db.std()), 1e-9))


def likeness(one_db: Doubles, other_db: Doubles) -> float:
    """The correlation of two spectra."""
    return float(np.mean(standardised(one_db) * standardised(other_db)))


def find_peaks(frequencies_hz: Doubles, excess_db: Doubles) -> list[float]:
    """Give the frequencies at which a spectrum stands out of its surroundings, in rising order."""

    def near(centre_hz: float, ratio: float) -> slice:
        low, high = np.searchsorted(frequencies_hz, [centre_hz / ratio, centre_hz * ratio])
        return slice(max(0, low - 1), high + 1)

    smooth = np.convolve(np.pad(excess_db, 1, mode="edge"), [0.25, 0.5, 0.25], "valid")
    heights = {
        float(hz): level - np.median(smooth[near(hz, _SURROUNDINGS_RATIO)])
        for hz, level in zip(frequencies_hz[1:-1], smooth[1:-1], strict=True)
        if level == smooth[near(hz, _PEAK_RATIO)].max()
    }
    least = max(_LEAST_PEAK_DB, _LEAST_PEAK_SHARE * max(heights.values(), default=0))
    highest = sorted(heights, key=lambda hz: -heights[hz])[:_MOST_PEAKS]
    return sorted(hz for hz in highest if heights[hz] >= least)
