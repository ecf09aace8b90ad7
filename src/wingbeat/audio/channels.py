"""From several channels to one."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from wingbeat.core.signals import Floats

_INVERTED_CORRELATION = -0.8
_WINDOWS_A_SECOND = 8


def mix_down(
    blocks: Iterable[Floats], rate_hz: int, on_inverted: Callable[[], None]
) -> Iterator[Floats]:
    """Average the channels, first turning over any that would cancel the loudest.

    A plain mean would silence a pair that is wired the wrong way round, which may show only once
    something sounds. Signs are judged on a fixed grid, so block sizes change nothing.
    """
    window = max(64, rate_hz // _WINDOWS_A_SECOND)
    held = np.empty((1, 0), np.float32)
    signs = np.ones(1, np.float32)

    def mix(samples: Floats, length: int) -> Floats:
        nonlocal signs
        signs = signs if len(signs) == len(samples) else np.ones(len(samples), np.float32)
        windows = samples.reshape(len(samples), -1, length).transpose(1, 0, 2)
        mixed = np.empty((len(windows), length), np.float32)
        for row, own, (loudest, likeness) in zip(mixed, windows, _likeness(windows), strict=True):
            # A sign stays until the channels cancel again, so that none flickers.
            signs = np.where(
                likeness * signs * signs[loudest] < _INVERTED_CORRELATION, -signs, signs
            )
            np.matmul(signs / np.float32(len(signs)), own, out=row)
        if samples.shape[1] >= window and signs.min() != signs.max():
            on_inverted()
        return mixed.ravel()

    for block in blocks:
        if held.size and len(held) != len(block):
            yield mix(held, held.shape[1])
            held = held[:, :0]
        if len(block) == 1:
            yield block[0]
            continue
        joined = np.concatenate([held, block], axis=1) if held.size else block
        whole = joined.shape[1] // window * window
        if whole:
            yield mix(np.ascontiguousarray(joined[:, :whole]), window)
        held = joined[:, whole:]
    if held.size:
        yield mix(held, held.shape[1])


def _likeness(windows: Floats) -> Iterator[tuple[int, Floats]]:
    """Give each window's loudest channel, and every channel's correlation with it."""
    centred = windows - windows.mean(axis=2, keepdims=True)
    energy = np.einsum("wcs,wcs->wc", centred, centred)
    loudest = energy.argmax(axis=1)
    products = np.einsum("wcs,ws->wc", centred, centred[np.arange(len(windows)), loudest])
    scale = np.sqrt(energy) * np.sqrt(energy.max(axis=1, keepdims=True))
    return zip(loudest.tolist(), products / np.maximum(scale, np.float32(1e-30)), strict=True)
