"""The mean spectra of Algorithm 2 in the wavelet paper, and what can be read from them."""

from dataclasses import dataclass

import numpy as np

from wingbeat.metrics.scoring import Doubles

# A peak is the highest point within the first ratio of frequencies, and stands above the median
# within the second.
_PEAK_RATIO = 1.08
_SURROUNDINGS_RATIO = 1.35
_MIN_PEAK_DB = 1.0
_MIN_PEAK_SHARE = 0.25
_MAX_PEAKS = 4


@dataclass(frozen=True, eq=False)
class Spectra:
    """Mean decibels of one class's most confident test patches, and of its training patches."""

    frequencies_hz: Doubles
    confident_db: Doubles
    training_db: Doubles


def standardised(levels_db: Doubles) -> Doubles:
    return np.asarray((levels_db - levels_db.mean()) / max(float(levels_db.std()), 1e-9))


def correlation(first_db: Doubles, second_db: Doubles) -> float:
    return float(np.mean(standardised(first_db) * standardised(second_db)))


def find_peaks(frequencies_hz: Doubles, excess_db: Doubles) -> list[float]:
    """Give the frequencies at which a spectrum stands out of its surroundings, in rising order."""

    def near(centre_hz: float, ratio: float) -> slice:
        low, high = np.searchsorted(frequencies_hz, [centre_hz / ratio, centre_hz * ratio])
        return slice(max(0, low - 1), high + 1)

    smooth_db = np.convolve(np.pad(excess_db, 1, mode="edge"), [0.25, 0.5, 0.25], "valid")
    heights_db = {
        float(hz): level_db - np.median(smooth_db[near(hz, _SURROUNDINGS_RATIO)])
        for hz, level_db in zip(frequencies_hz[1:-1], smooth_db[1:-1], strict=True)
        if level_db == smooth_db[near(hz, _PEAK_RATIO)].max()
    }
    min_height_db = max(_MIN_PEAK_DB, _MIN_PEAK_SHARE * max(heights_db.values(), default=0))
    highest_hz = sorted(heights_db, key=lambda hz: -heights_db[hz])[:_MAX_PEAKS]
    return sorted(hz for hz in highest_hz if heights_db[hz] >= min_height_db)
