"""AudioMoth's triggered files, which store a count in place of each stretch of silence."""

from collections.abc import Iterable, Iterator

import numpy as np

BLOCK_BYTES = 512

_BITS = 32
_SAMPLES = BLOCK_BYTES // 2


def restore_gaps(pieces: Iterable[bytes]) -> Iterator[bytes | int]:
    """Yield the 16-bit samples, and for each gap the number of samples that it stands for.

    Each piece but the first and the last must be whole blocks, aligned as in the file.
    """
    for piece in pieces:
        blocks = np.frombuffer(piece, "<i2", len(piece) // BLOCK_BYTES * _SAMPLES)
        blocks = blocks.reshape(-1, _SAMPLES)
        suspects = np.flatnonzero((np.abs(blocks[:, 0]) == 1) & (blocks[:, -1] == 0))
        start = 0
        for index in suspects.tolist():
            bits, rest = blocks[index, :_BITS], blocks[index, _BITS:]
            if (np.abs(bits) == 1).all() and not rest.any():
                yield piece[start : index * BLOCK_BYTES]
                yield sum(1 << bit for bit in np.flatnonzero(bits == 1).tolist()) * _SAMPLES
                start = (index + 1) * BLOCK_BYTES
        yield piece[start:]
