"""Watching samples go by for dead channels, silence and clipping."""

from collections.abc import Iterable, Iterator

import numpy as np

from wingbeat.core.signals import Floats

DEAD, DEAD_CHANNEL, CLIPPED = "dead microphone", "dead channel", "clipped"

_DEAD_RANGE = 2.5 / 32768  # one step of 16 bits to each side
_DEAD_SHARE = 1e-3
_FULL_SCALE = 0.99
_CLIPPED_SHARE = 1e-3


class Health:
    def __init__(self) -> None:
        self._lows: list[float] = []
        self._highs: list[float] = []
        self._samples = self._clipped = 0

    def watch(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """Pass ``[channel, sample]`` blocks on, with each channel's samples side by side."""
        for block in map(np.ascontiguousarray, blocks):
            if block.size:
                self._add(block)
            yield block

    def findings(self) -> dict[str, str]:
        """Each kind of trouble that was met, with words for it."""
        ranges = np.subtract(self._highs, self._lows)
        found = {}
        if not ranges.any():
            found[DEAD] = "is digital silence"
        elif ranges.max() < _DEAD_RANGE:
            found[DEAD] = "is all but silent, so its microphone may be dead"
        elif len(dead := np.flatnonzero(ranges < max(_DEAD_RANGE, _DEAD_SHARE * ranges.max()))):
            found[DEAD_CHANNEL] = f"is silent in channel {', '.join(map(str, dead + 1))}"
        if DEAD not in found and self._clipped > _CLIPPED_SHARE * self._samples:
            found[CLIPPED] = f"is clipped in {self._clipped / self._samples:.1%} of its samples"
        return found

    def _add(self, block: Floats) -> None:
        lows, highs = block.min(axis=1).tolist(), block.max(axis=1).tolist()
        self._samples += block.size
        # Floating-point files may go past full scale unharmed, so only flat tops count.
        for samples, *peaks in zip(block, lows, highs, strict=True):
            for peak in (each for each in peaks if abs(each) >= _FULL_SCALE):
                flat = samples == peak
                self._clipped += int(np.count_nonzero(flat[1:] & flat[:-1]))
        if len(lows) == len(self._lows):
            lows, highs = list(map(min, lows, self._lows)), list(map(max, highs, self._highs))
        self._lows, self._highs = lows, highs
