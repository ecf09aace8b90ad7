"""From several channels to one."""

from collections.abc import Iterable, Iterator

import numpy as np

from wingbeat.core.signals import Floats

_INVERTED_CORRELATION = -0.8


def mix_down(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Average the channels, first turning over any that is wired the wrong way round.

    A plain mean would silence such a pair. The first block with sound in it settles the signs.
    """
    weights: Floats | None = None
    for block in blocks:
        if len(block) == 1 or not block.any():
            yield block[0]
            continue
        if weights is None or len(weights) != len(block):
            weights = _signs(block) / np.float32(len(block))
        yield weights @ block


def _signs(block: Floats) -> Floats:
    centred = block - block.mean(axis=1, keepdims=True, dtype=np.float64)
    products = centred @ centred.T
    energy = products.diagonal()
    loudest = energy.argmax()
    inverted = products[loudest] < _INVERTED_CORRELATION * np.sqrt(energy * energy[loudest])
    return np.where(inverted, -1, 1).astype(np.float32)
