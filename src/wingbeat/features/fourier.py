"""The short-time Fourier transform, on the same frame grid as the scalogram."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from wingbeat.core.signals import Floats, as_mono

_SAMPLES_AT_ONCE = 1 << 16  # so that each batch of frames stays in the cache


def stft(samples: ArrayLike, *, window: int = 512, hop: int = 256) -> Floats:
    """Compute the power of the short-time Fourier transform, as ``[bin, frame]``.

    Frame ``t`` lies under a Hann window centred on sample ``t * hop``, and there are
    ``ceil(len(samples) / hop)`` frames. Bin ``k`` is at ``k / window`` times the sample rate.

    Examples
    --------
    >>> power = stft(np.cos(2 * np.pi * 1000 * np.arange(8000) / 8000))
    >>> power.shape, int(power[:, 10].argmax())
    ((257, 32), 64)
    """
    frames = cut_frames(as_mono(samples), window, hop)
    power = np.empty((window // 2 + 1, len(frames)), np.float32)
    for columns, batch in power_batches(frames):
        power[:, columns] = batch.T
    return power


def cut_frames(samples: Floats, window: int, hop: int) -> Floats:
    """Give a ``[frame, sample]`` view. The audio is taken to be silent beyond its ends."""
    if window < 2 or hop < 1:
        raise ValueError(f"window must be 2 samples or more, and hop 1; got {window} and {hop}")
    padded = np.pad(samples, (window // 2, window - window // 2))
    return sliding_window_view(padded, window)[: len(samples) : hop]


def power_batches(frames: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield the power of a few frames at a time, as ``[frame, bin]``, with their indexes."""
    window = frames.shape[1]
    # NumPy stays in single precision only when it is asked to scale, so the window undoes that.
    hann = (np.hanning(window + 1)[:-1] * window).astype(np.float32)
    batch_frames = max(16, _SAMPLES_AT_ONCE // window // 16 * 16)
    for first in range(0, len(frames), batch_frames):
        indexes = slice(first, first + batch_frames)
        spectra = np.fft.rfft(frames[indexes] * hann, norm="forward")
        yield indexes, np.square(np.abs(spectra))
