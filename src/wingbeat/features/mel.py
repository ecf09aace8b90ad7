"""The mel spectrogram, on the same frame grid as the scalogram."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wingbeat.core.signals import Floats

_FRAMES_AT_ONCE = 256


def mel_edges_hz(low_hz: float, high_hz: float, bands: int) -> NDArray[np.float64]:
    """Band ``i`` rises from edge ``i``, peaks at ``i + 1`` and ends at ``i + 2``."""
    edges: NDArray[np.float64] = np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700
    return edges


def mel_power(
    samples: Floats,
    rate_hz: int,
    *,
    low_hz: float,
    high_hz: float,
    bands: int,
    window: int,
    hop: int,
) -> Floats:
    """Give ``[band, frame]``, frame ``t`` under a Hann window centred on sample ``t * hop``."""
    weights = _triangles(rate_hz, low_hz, high_hz, bands, window)
    hann = np.hanning(window + 1)[:-1].astype(np.float32)
    frames = sliding_window_view(np.pad(samples, window // 2), window)[: len(samples) : hop]
    power = np.empty((bands, len(frames)), np.float32)
    for first in range(0, len(frames), _FRAMES_AT_ONCE):
        spectra = np.fft.rfft(frames[first : first + _FRAMES_AT_ONCE] * hann, norm="forward")
        power[:, first : first + _FRAMES_AT_ONCE] = weights @ np.square(np.abs(spectra)).T
    return power


@lru_cache(maxsize=4)
def _triangles(rate_hz: int, low_hz: float, high_hz: float, bands: int, window: int) -> Floats:
    edges = mel_edges_hz(low_hz, high_hz, bands)
    bins_hz = np.fft.rfftfreq(window, 1 / rate_hz)
    triangles = [np.interp(bins_hz, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return np.array(triangles, np.float32)
