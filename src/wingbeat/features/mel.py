"""Mel bands and their cepstrum."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wingbeat.core.signals import Floats, as_mono
from wingbeat.features.fourier import cut_frames, power_batches

_LEAST_POWER = 1e-10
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
    power = mel_power(
        as_mono(samples), rate_hz, low_hz=0, high_hz=rate_hz / 2, bands=bands, window=window,
        hop=hop,
    )  # fmt: skip
    return cepstrum(10 * np.log10(np.maximum(power, _LEAST_POWER, out=power)), coefficients)


def cepstrum(levels: Floats, coefficients: int) -> Floats:
    """Turn ``[band, frame]`` into ``[coefficient, frame]``."""
    return _cosines(len(levels), coefficients) @ levels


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
    frames = cut_frames(samples, window, hop)
    blocks = _blocks(rate_hz, low_hz, high_hz, bands, window)
    power = np.empty((bands, len(frames)), np.float32)
    for place, batch in power_batches(frames):
        for rows, bins, weights in blocks:
            np.matmul(weights, batch[:, bins].T, out=power[rows, place])
    return power


@lru_cache(maxsize=4)
def mel_filters(rate_hz: int, low_hz: float, high_hz: float, bands: int, window: int) -> Floats:
    """Give the weights as ``[band, bin]``."""
    edges = mel_edges_hz(low_hz, high_hz, bands)
    bins_hz = np.fft.rfftfreq(window, 1 / rate_hz)
    triangles = [np.interp(bins_hz, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return np.array(triangles, np.float32)


@lru_cache(maxsize=4)
def _blocks(
    rate_hz: int, low_hz: float, high_hz: float, bands: int, window: int
) -> list[tuple[slice, slice, Floats]]:
    """The filters are mostly zeros, so neighbouring bands are applied to their own bins only."""
    weights, blocks = mel_filters(rate_hz, low_hz, high_hz, bands, window), []
    for first in range(0, bands, _BANDS_AT_ONCE):
        rows = slice(first, first + _BANDS_AT_ONCE)
        used = weights[rows].sum(axis=0) > 0
        bins = slice(int(used.argmax()), len(used) - int(used[::-1].argmax()))
        blocks.append((rows, bins, weights[rows, bins].copy()))
    return blocks


@lru_cache(maxsize=4)
def _cosines(bands: int, coefficients: int) -> Floats:
    angles = np.pi / bands * np.outer(np.arange(coefficients), np.arange(bands) + 0.5)
    basis = np.cos(angles) * np.sqrt(2 / bands)
    basis[0] /= np.sqrt(2)
    return np.asarray(basis, np.float32)
