"""AudioMoth's triggered files, which store a count in place of each stretch of silence."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from wingbeat.core.signals import Floats

BLOCK_BYTES = 512
MARKER_SAMPLES = BLOCK_BYTES // 2
"""How many stored samples hold the count of one silence."""

_COUNT_BITS = 32
_SMALLEST_STEP = 2.0**-15
_SILENCE_BLOCK_SAMPLES = 1 << 17


def restore_gaps(pieces: Iterable[bytes]) -> Iterator[bytes | int]:
    """Yield the 16-bit samples, and for each gap the number of samples that it stands for.

    Each piece but the first and the last must be whole blocks, aligned as in the file.
    """
    for piece in pieces:
        blocks = np.frombuffer(piece, "<i2", len(piece) // BLOCK_BYTES * MARKER_SAMPLES)
        blocks = blocks.reshape(-1, MARKER_SAMPLES)
        suspects = np.flatnonzero((np.abs(blocks[:, 0]) == 1) & (blocks[:, -1] == 0))
        start = 0
        for index in suspects.tolist():
            bits = blocks[index, :_COUNT_BITS]
            if (np.abs(bits) == 1).all() and not blocks[index, _COUNT_BITS:].any():
                yield piece[start : index * BLOCK_BYTES]
                yield sum(1 << bit for bit in np.flatnonzero(bits == 1).tolist()) * MARKER_SAMPLES
                start = (index + 1) * BLOCK_BYTES
        yield piece[start:]


def restore_moved_gaps(blocks: Iterable[Floats], on_gap: Callable[[int], None]) -> Iterator[Floats]:
    """Put back the silences of a lossless copy, in which a count may lie at any sample.

    ``on_gap`` is told the length of each in samples, once all before it has been taken.
    """
    held = np.empty(0, np.float32)
    for block in blocks:
        samples = np.concatenate([held, block]) if len(held) else block
        start = 0
        for marker in _find_markers(samples):
            if marker > start:
                yield samples[start:marker]
            bits = np.flatnonzero(samples[marker : marker + _COUNT_BITS] > 0).tolist()
            length = sum(1 << bit for bit in bits) * MARKER_SAMPLES
            on_gap(length)
            for first in range(0, length, _SILENCE_BLOCK_SAMPLES):
                yield np.zeros(min(_SILENCE_BLOCK_SAMPLES, length - first), np.float32)
            start = marker + MARKER_SAMPLES
        # A marker may run on into the next block.
        end = len(samples)
        tail = samples[max(start, end - MARKER_SAMPLES + 1) :]
        if len(tail) and abs(tail[-1]) <= _SMALLEST_STEP and tail.any():
            end -= len(tail)
        if end > start:
            yield samples[start:end]
        held = samples[end:]
    if len(held):
        yield held


def _find_markers(samples: Floats) -> list[int]:
    """Find each run of 32 samples of the smallest size that 224 zeros follow."""
    zeros = MARKER_SAMPLES - _COUNT_BITS
    is_zero = samples[:: zeros // 3] == 0  # a sparse look rules out nearly every block
    if not (is_zero[:-2] & is_zero[1:-1] & is_zero[2:]).any() or not samples.any():
        return []
    nonzero = np.flatnonzero(samples)
    ends = nonzero[np.diff(nonzero, append=len(samples)) > zeros] + 1
    return [
        end - _COUNT_BITS
        for end in ends[ends >= _COUNT_BITS].tolist()
        if (np.abs(samples[end - _COUNT_BITS : end]) == _SMALLEST_STEP).all()
    ]
