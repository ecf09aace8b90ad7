"""Scores in two bytes each, so that a threshold can change without reading audio again.

They are rounded down to half of the fourth decimal. A threshold of up to four decimals therefore
gives exactly the rows that a new scan would.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from wingbeat.core.signals import Scores

_LEVELS = 20_000
_HEAD = struct.Struct("<QQI")  # first frame, end sample, bytes
_MANY_LABELS, _FLOOR_FOR_MANY = 100, 0.01


def score_floor(labels: Sequence[str]) -> float:
    """With very many classes, scores under this are kept as zeros, which take no room."""
    return _FLOOR_FOR_MANY if len(labels) > _MANY_LABELS else 0.0


class ScorePacker:
    """Without a floor, it keeps nothing."""

    def __init__(self, floor: float | None) -> None:
        self._floor, self._parts = floor, list[bytes]()

    def add(self, scores: Scores) -> None:
        if self._floor is None:
            return
        levels = (scores.values.T.astype(np.float64, order="C") * _LEVELS).astype("<u2")
        levels[levels < round(self._floor * _LEVELS)] = 0
        # High bytes change slowly, and compress well once they stand together.
        packed = zlib.compress(levels.view(np.uint8).reshape(-1, 2).T.tobytes(), 1)
        self._parts += [_HEAD.pack(scores.first_frame, scores.end_sample, len(packed)), packed]

    def packed(self) -> bytes:
        return b"".join(self._parts)


def unpack_scores(packed: bytes, labels: Sequence[str], hop: int, rate_hz: int) -> Iterator[Scores]:
    place = 0
    while place < len(packed):
        first_frame, end_sample, size = _HEAD.unpack_from(packed, place)
        place += _HEAD.size + size
        low, high = np.frombuffer(zlib.decompress(packed[place - size : place]), np.uint8).reshape(
            2, -1
        )
        levels = (high.astype(np.uint16) << 8 | low).reshape(len(labels), -1).T
        values = np.where(levels > 0, np.minimum((levels + 0.5) / _LEVELS, 1), 0).astype(np.float32)
        yield Scores(values, tuple(labels), hop, rate_hz, end_sample, first_frame)
