"""The eight handcrafted features that are one number a frame. Gain changes none of them."""

import numpy as np

from wingbeat.core.signals import Floats

MEASURES = (
    "entropy",
    "energy entropy",
    "zero-crossing rate",
    "spectral entropy",
    "flux",
    "roll-off",
    "centroid",
    "spread",
)
ENERGY_BLOCKS = 8

_AMPLITUDE_BINS = 16
_ROLL_OFF_SHARE = 0.9
_TINY = np.float32(1e-30)


def waveform_measures(frames: Floats) -> Floats:
    """Give the first three `MEASURES` of ``[frame, sample]``, as ``[measure, frame]``.

    Entropy is that of the samples' histogram, from minus to plus their peak. Energy entropy is
    that of the energy's shares among equal blocks of the frame. Both are in bits.
    """
    count = len(frames)
    half = _AMPLITUDE_BINS / 2
    peaks = np.maximum(np.abs(frames).max(axis=1, keepdims=True), _TINY)
    bins = np.minimum((frames / peaks * half + half).astype(np.int32), _AMPLITUDE_BINS - 1)
    bins += np.arange(count, dtype=np.int32)[:, None] * _AMPLITUDE_BINS
    histogram = np.bincount(bins.ravel(), minlength=count * _AMPLITUDE_BINS).reshape(count, -1)
    blocks = frames.reshape(count, ENERGY_BLOCKS, -1)
    energies = np.einsum("fbs,fbs->fb", blocks, blocks)
    crossings = np.diff(frames < 0, axis=1).mean(axis=1, dtype=np.float32)
    return np.stack([_entropy(histogram.T.astype(np.float32)), _entropy(energies.T), crossings])


def spectrum_measures(power: Floats) -> Floats:
    """Give the last five `MEASURES` of ``[bin, frame]``, as ``[measure, frame]``.

    Flux is the squared change, since the frame before, of magnitudes that sum to 1. Roll-off,
    centroid and spread are shares of the whole band; the first weighs power, the others magnitude.
    """
    frequencies = np.arange(len(power), dtype=np.float32) / len(power)
    magnitudes = _shares(np.sqrt(power))
    flux = np.square(np.diff(magnitudes, axis=1, prepend=magnitudes[:, :1])).sum(axis=0)
    cumulative = np.cumsum(power, axis=0)
    roll_off = (cumulative < _ROLL_OFF_SHARE * cumulative[-1]).mean(axis=0, dtype=np.float32)
    centroid = frequencies @ magnitudes
    spread = np.sqrt((np.square(frequencies[:, None] - centroid) * magnitudes).sum(axis=0))
    return np.stack([_entropy(power), flux, roll_off, centroid, spread])


def _shares(values: Floats) -> Floats:
    shares: Floats = values / np.maximum(values.sum(axis=0), _TINY)
    return shares


def _entropy(values: Floats) -> Floats:
    shares = _shares(values)
    bits: Floats = -(shares * np.log2(shares + _TINY)).sum(axis=0)
    return bits
