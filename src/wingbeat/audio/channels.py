"""From several channels to one."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from wingbeat.core.signals import Floats

_INVERTED_CORRELATION = -0.8
_WINDOWS_PER_SECOND = 8


def mix_down(
    blocks: Iterable[Floats], rate_hz: int, on_inverted: Callable[[], None]
) -> Iterator[Floats]:
    """Average the channels, first inverting any that would cancel the loudest.

    A plain mean would silence a pair that is wired the wrong way round, which may show only once
    something sounds. Signs are judged on a fixed grid, so block sizes change nothing.
    """
    window_length = max(64, rate_hz // _WINDOWS_PER_SECOND)
    signs = np.ones(1, np.float32)
    for windows in _windows(blocks, window_length):
        count, channels, length = windows.shape
        if channels == 1:
            yield windows[0, 0]
            continue
        if len(signs) != channels:
            signs = np.ones(channels, np.float32)
        mixed = np.empty((count, length), np.float32)
        for index, (loudest, correlations) in enumerate(_correlate_with_loudest(windows)):
            # A sign stays until the channels cancel again, so that none flickers.
            cancels = correlations * signs * signs[loudest] < _INVERTED_CORRELATION
            signs = np.where(cancels, -signs, signs)
            np.matmul(signs / np.float32(channels), windows[index], out=mixed[index])
        if length == window_length and signs.min() != signs.max():
            on_inverted()
        yield mixed.ravel()


def _windows(blocks: Iterable[Floats], length: int) -> Iterator[Floats]:
    """Regroup blocks as ``[window, channel, sample]``. A mono block or a remainder is one."""
    remainder = np.empty((1, 0), np.float32)
    for block in blocks:
        if remainder.size and len(remainder) != len(block):
            yield remainder[None]
            remainder = remainder[:, :0]
        if len(block) == 1:
            yield block[None]
            continue
        joined = np.concatenate([remainder, block], axis=1) if remainder.size else block
        end = joined.shape[1] // length * length
        if end:
            whole = np.ascontiguousarray(joined[:, :end])
            yield whole.reshape(len(whole), -1, length).transpose(1, 0, 2)
        remainder = joined[:, end:]
    if remainder.size:
        yield remainder[None]


def _correlate_with_loudest(windows: Floats) -> Iterator[tuple[int, Floats]]:
    """Give each window's loudest channel, and every channel's correlation with it."""
    centred = windows - windows.mean(axis=2, keepdims=True)
    energy = np.einsum("wcs,wcs->wc", centred, centred)
    loudest = energy.argmax(axis=1)
    products = np.einsum("wcs,ws->wc", centred, centred[np.arange(len(windows)), loudest])
    scale = np.sqrt(energy) * np.sqrt(energy.max(axis=1, keepdims=True))
    return zip(loudest.tolist(), products / np.maximum(scale, np.float32(1e-30)), strict=True)
