"""The front ends that a model file can name."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.signals import Floats
from wingbeat.features.contrast import contrast
from wingbeat.features.mel import mel_edges_hz, mel_power
from wingbeat.features.wavelet import reach_s, scalogram

_SMOOTHING_OCTAVES = 0.3
_SILENCE_PROBES = 64


@dataclass(frozen=True)
class FrontEnd(ABC):
    """Band power every ``hop`` samples, then contrast. A score covers ``stride`` such frames.

    ``version`` rises whenever the same settings would give other features.
    """

    name: ClassVar[str]
    version: ClassVar[int]

    rate_hz: int
    low_hz: float
    high_hz: float
    bands: int
    hop: int
    stride: int
    floor_steps: int

    def __post_init__(self) -> None:
        if not 1 <= self.low_hz < self.high_hz <= self.rate_hz / 2 <= 1e6:
            raise ValueError(f"the band {self.low_hz} to {self.high_hz} Hz is impossible")
        if not (2 <= self.bands <= 1024 and 1 <= self.stride <= 256 and self.floor_steps >= 0):
            raise ValueError("the number of bands, the stride or the floor window is out of range")
        if not self.rate_hz / 4000 <= self.hop <= self.rate_hz:
            raise ValueError(f"a hop of {self.hop} samples is out of range")

    @property
    @abstractmethod
    def frequencies_hz(self) -> NDArray[np.float64]: ...

    @property
    @abstractmethod
    def _reach_samples(self) -> float: ...

    @abstractmethod
    def _band_power(self, samples: Floats) -> Floats: ...

    @property
    def step(self) -> int:
        """Samples for each score."""
        return self.hop * self.stride

    @property
    def step_s(self) -> float:
        return self.step / self.rate_hz

    @property
    def octaves(self) -> float:
        return math.log2(self.high_hz / self.low_hz)

    @property
    def context_steps(self) -> int:
        """How much audio to each side has a say in a step's features."""
        return math.ceil(self._reach_samples / self.step) + self.floor_steps

    def power(self, samples: Floats) -> Floats:
        """Give ``[band, frame]`` for a whole number of steps; digital silence is exactly zero."""
        steps = -(-len(samples) // self.step)
        # An offset would end in a click at each edge of the recording.
        offset = samples[:: max(1, len(samples) // 4096) | 1].mean()
        power = self._band_power(samples - offset)
        if missing := steps * self.stride - power.shape[1]:
            power = np.pad(power, ((0, 0), (0, missing)), mode="edge")
        power.reshape(self.bands, steps, self.stride)[:, self._silent_steps(samples)] = 0
        return power

    def features(self, power: Floats) -> Floats:
        """Turn ``[example, band, frame]`` into the network's input."""
        return contrast(
            power,
            stride=self.stride,
            reach_steps=self.floor_steps,
            smoothing_bands=_SMOOTHING_OCTAVES * self.bands / self.octaves,
        )

    def _silent_steps(self, samples: Floats) -> list[int]:
        """Find the steps in which nothing changes; a sparse look rules out nearly all."""
        starts = np.arange(0, len(samples), self.step)
        offsets = np.linspace(0, self.step - 1, _SILENCE_PROBES).astype(int)
        probes = samples.take(starts[:, None] + offsets, mode="clip")
        suspects = np.flatnonzero((probes == probes[:, :1]).all(axis=1)).tolist()
        return [i for i in suspects if not np.ptp(samples[i * self.step : (i + 1) * self.step])]


@dataclass(frozen=True)
class WaveletFrontEnd(FrontEnd):
    """Bump wavelets, evenly spaced in log frequency."""

    name = "wavelet"
    version = 1

    mu: float
    sigma: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.sigma < self.mu:
            raise ValueError(f"sigma {self.sigma} does not lie between 0 and mu {self.mu}")

    @property
    def frequencies_hz(self) -> NDArray[np.float64]:
        return np.geomspace(self.low_hz, self.high_hz, self.bands)

    @property
    def _reach_samples(self) -> float:
        return reach_s(self.low_hz, mu=self.mu, sigma=self.sigma) * self.rate_hz + self.hop

    def _band_power(self, samples: Floats) -> Floats:
        return scalogram(
            samples,
            self.rate_hz,
            frequencies_hz=self.frequencies_hz,
            mu=self.mu,
            sigma=self.sigma,
            hop=self.hop,
        ).power


@dataclass(frozen=True)
class MelFrontEnd(FrontEnd):
    """Mel bands of a short-time Fourier transform."""

    name = "mel"
    version = 1

    window: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 2 <= self.window <= 1 << 15:
            raise ValueError(f"a window of {self.window} samples is out of range")

    @property
    def frequencies_hz(self) -> NDArray[np.float64]:
        return mel_edges_hz(self.low_hz, self.high_hz, self.bands)[1:-1]

    @property
    def _reach_samples(self) -> float:
        return self.window / 2

    def _band_power(self, samples: Floats) -> Floats:
        return mel_power(
            samples,
            self.rate_hz,
            low_hz=self.low_hz,
            high_hz=self.high_hz,
            bands=self.bands,
            window=self.window,
            hop=self.hop,
        )


FRONT_ENDS: dict[str, type[FrontEnd]] = {kind.name: kind for kind in (WaveletFrontEnd, MelFrontEnd)}
