"""Windows of sound as a pretrained network's embeddings."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.errors import ModelError
from wingbeat.core.runtime import Network, keep_freed_memory
from wingbeat.core.signals import Floats
from wingbeat.features.front_end import FrontEnd

MOST_DIMENSIONS, LONGEST_WINDOW = 16384, 1 << 22
_LARGEST_HALF = float(np.finfo(np.float16).max)


@dataclass(frozen=True)
class EmbeddingFrontEnd(FrontEnd):
    """``graph`` turns a window of ``hop`` samples into ``bands`` dimensions, which stand for power.

    With a ``peak``, each window is first centred and scaled to it. ``sha256`` is the graph's.
    """

    name = "embedding"
    version = 1
    least_band_share: ClassVar[float] = 0.2
    most_threads: ClassVar[int] = 64

    backbone: str
    sha256: str
    peak: float
    graph: bytes = field(default=b"", compare=False, repr=False)

    def __post_init__(self) -> None:
        if not 0 <= self.low_hz < self.high_hz <= self.rate_hz / 2 <= 1e6:
            raise ValueError(f"the band {self.low_hz} to {self.high_hz} Hz is impossible")
        if not (1 <= self.bands <= MOST_DIMENSIONS and self.rate_hz / 100 <= self.hop):
            raise ValueError("the embedding's size or its window is out of range")
        if self.hop > LONGEST_WINDOW or (self.stride, self.floor_steps) != (1, 0) or self.peak < 0:
            raise ValueError("the embedding's window or its scaling is out of range")

    @property
    def transform(self) -> Self:
        return replace(self, low_hz=0, high_hz=self.rate_hz / 12)  # the band changes no embedding

    @property
    def frequencies_hz(self) -> NDArray[np.float64]:
        return np.array([self.low_hz, self.high_hz])

    @property
    def _reach_samples(self) -> float:
        return 0

    def power(self, samples: Floats) -> Floats:
        """Rounded to half precision, so that a stored embedding scores as a fresh one does."""
        power = self._band_power(samples).clip(-_LARGEST_HALF, _LARGEST_HALF)
        return power.astype(np.float16).astype(np.float32)

    def _band_power(self, samples: Floats) -> Floats:
        keep_freed_memory()
        embeddings = np.zeros((-(-len(samples) // self.hop), self.bands), np.float32)
        # One window at a time stays in the processor's cache, which beats a batch.
        for index, row in enumerate(embeddings):
            if np.ptp(window := samples[index * self.hop :][: self.hop]):
                row[:] = self._embed(window)
        return embeddings.T

    def _embed(self, window: Floats) -> Floats:
        if len(window) < self.hop:
            window = np.pad(window, (0, self.hop - len(window)))
        if self.peak:
            window = window - window.mean()
            window *= np.float32(self.peak) / np.abs(window).max()
        embedding = _network(self.graph)(window[None]).ravel()
        if len(embedding) != self.bands or not np.isfinite(embedding).all():
            raise ModelError(f"its backbone does not give {self.bands} numbers for a window")
        return embedding

    def whole_steps(self, power: Floats) -> Floats:
        return power

    def sounding(self, power: Floats) -> NDArray[np.bool_]:
        return np.asarray(power.any(axis=0))

    def features(self, power: Floats) -> Floats:
        """Give ``[step, dimension]``."""
        return np.ascontiguousarray(power[0].T)


@lru_cache(maxsize=2)
def _network(graph: bytes) -> Network:
    return Network(graph, accelerated=True)


def widen(halves: NDArray[np.float16]) -> Floats:
    """Looking half precision up is several times faster than converting it."""
    return _tables()[0].take(halves.view(np.uint16))


def directions(embeddings: Floats) -> Floats:
    """Unit vectors of square roots, in which a few strong dimensions do not drown the rest."""
    roots = np.sign(embeddings) * np.sqrt(np.abs(embeddings))
    return np.asarray(roots / np.maximum(np.linalg.norm(roots, axis=1, keepdims=True), 1e-6), "f4")


def likeness(stored: NDArray[np.float16], direction: Floats) -> Floats:
    """The cosine of each stored embedding's direction with one of `directions`."""
    roots = _tables()[1].take(stored.view(np.uint16))
    lengths = np.sqrt(np.einsum("wd,wd->w", roots, roots))
    return np.asarray(roots @ direction / np.maximum(lengths, 1e-6), np.float32)


@lru_cache
def _tables() -> tuple[Floats, Floats]:
    """Every half-precision number, and its signed root."""
    with np.errstate(invalid="ignore"):
        values = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
        return values, np.sign(values) * np.sqrt(np.abs(values))
