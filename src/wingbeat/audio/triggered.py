"""AudioMoth's triggered files, which store a count in place of each stretch of silence."""

from collections.abc import Iterable, Iterator

import numpy as np

BLOCK_BYTES = 512

_COUNT_BITS = 32
_BLOCK_SAMPLES = BLOCK_BYTES // 2


def restore_gaps(pieces: Iterable[bytes]) -> Iterator[bytes | int]:
    """Yield the 16-bit samples, and for each gap the number of samples that it stands for.

    Each piece but the first and the last must be whole blocks, aligned as in the file.
    """
    for piece in pieces:
        blocks = np.frombuffer(piece, "<i2", len(piece) // BLOCK_BYTES * _BLOCK_SAMPLES)
        blocks = blocks.reshape(-1, _BLOCK_SAMPLES)
        suspects = np.flatnonzero((np.abs(blocks[:, 0]) == 1) & (blocks[:, -1] == 0))
        start = 0
        for index in suspects.tolist():
            bits = blocks[index, :_COUNT_BITS]
            if (np.abs(bits) == 1).all() and not blocks[index, _COUNT_BITS:].any():
                yield piece[start : index * BLOCK_BYTES]
                yield sum(1 << bit for bit in np.flatnonzero(bits == 1).tolist()) * _BLOCK_SAMPLES
                start = (index + 1) * BLOCK_BYTES
        yield piece[start:]
