"""Mel bands and their cepstrum."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wingbeat.core.signals import Floats, as_mono
from wingbeat.features.fourier import cut_frames, power_batches

_MIN_POWER = 1e-10
_BANDS_AT_ONCE = 16


def mfcc(
    samples: ArrayLike,
    rate_hz: int,
    *,
    coefficients: int = 13,
    bands: int = 26,
    window: int = 512,
    hop: int = 256,
) -> Floats:
    """Compute mel-frequency cepstral coefficients, as ``[coefficient, frame]``.

    They are the orthonormal cosine transform of the decibels in ``bands`` triangular filters of
    height 1, evenly spaced on the scale ``2595 * log10(1 + f / 700)`` up to half the sample rate.
    Frames are those of `stft`.

    Examples
    --------
    >>> mfcc(np.random.default_rng(0).normal(size=8000), 8000).shape
    (13, 32)
    """
    if not 1 <= coefficients <= bands:
        raise ValueError(f"coefficients must be from 1 to bands ({bands}); got {coefficients}")
    audio = as_mono(samples)
    power = mel_power(
        audio, rate_hz, low_hz=0, high_hz=rate_hz / 2, bands=bands, window=window, hop=hop
    )
    np.maximum(power, _MIN_POWER, out=power)
    return cepstrum(10 * np.log10(power), coefficients)


def cepstrum(levels: Floats, coefficients: int) -> Floats:
    """Turn ``[band, frame]`` into ``[coefficient, frame]``."""
    return _cosine_basis(len(levels), coefficients) @ levels


def mel_edges_hz(low_hz: float, high_hz: float, bands: int) -> NDArray[np.float64]:
    """Give the edges. Band ``i`` rises from edge ``i``, peaks at the next and ends at ``i + 2``."""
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
    frames = cut_frames(samples, window, hop)
    blocks = _filter_blocks(rate_hz, low_hz, high_hz, bands, window)
    power = np.empty((bands, len(frames)), np.float32)
    for columns, batch in power_batches(frames):
        for rows, bins, weights in blocks:
            np.matmul(weights, batch[:, bins].T, out=power[rows, columns])
    return power


@lru_cache(maxsize=4)
def mel_filters(rate_hz: int, low_hz: float, high_hz: float, bands: int, window: int) -> Floats:
    """Give the weights as ``[band, bin]``."""
    edges = mel_edges_hz(low_hz, high_hz, bands)
    bins_hz = np.fft.rfftfreq(window, 1 / rate_hz)
    triangles = [np.interp(bins_hz, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return np.array(triangles, np.float32)


@lru_cache(maxsize=4)
def _filter_blocks(
    rate_hz: int, low_hz: float, high_hz: float, bands: int, window: int
) -> list[tuple[slice, slice, Floats]]:
    """Cut the filters, which are mostly zeros, into blocks of bands and the bins that they use."""
    weights = mel_filters(rate_hz, low_hz, high_hz, bands, window)
    blocks = []
    for first in range(0, bands, _BANDS_AT_ONCE):
        rows = slice(first, first + _BANDS_AT_ONCE)
        used = weights[rows].sum(axis=0) > 0
        bins = slice(int(used.argmax()), len(used) - int(used[::-1].argmax()))
        blocks.append((rows, bins, weights[rows, bins].copy()))
    return blocks


@lru_cache(maxsize=4)
def _cosine_basis(bands: int, coefficients: int) -> Floats:
    angles = np.pi / bands * np.outer(np.arange(coefficients), np.arange(bands) + 0.5)
    basis = np.cos(angles) * np.sqrt(2 / bands)
    basis[0] /= np.sqrt(2)
    return np.asarray(basis, np.float32)
