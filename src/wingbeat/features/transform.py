"""Time-frequency transforms: what they all do, and the two that feed the default network."""

import math
from abc import abstractmethod
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from wingbeat.core.signals import Floats
from wingbeat.features.contrast import contrast
from wingbeat.features.front_end import FrontEnd
from wingbeat.features.mel import mel_edges_hz, mel_power
from wingbeat.features.wavelet import check_reach, reach_s, scalogram

_SMOOTHING_OCTAVES = 0.3
_OFFSET_PROBES = 4096
_SILENCE_PROBES = 64


@dataclass(frozen=True)
class Transform(FrontEnd):
    """Gives band power every ``hop`` samples, and then features for a classifier.

    A score covers ``stride`` frames of power. The noise floor is taken from ``floor_steps`` to
    each side.
    """

    min_band_share = 0.5
    max_threads = 4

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
        if not (2 <= self.bands <= 1024 and 1 <= self.stride <= 8192 and self.floor_steps >= 0):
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

    @abstractmethod
    def power(self, samples: Floats) -> Floats:
        """Give ``[row, frame]`` for a whole number of steps; digital silence is exactly zero."""

    @abstractmethod
    def whole_steps(self, power: Floats) -> Floats:
        """Fill up the last step of a recording."""

    @abstractmethod
    def sounding(self, power: Floats) -> NDArray[np.bool_]:
        """Mark the steps that are not digital silence."""

    @abstractmethod
    def features(self, power: Floats) -> Floats:
        """Turn ``[example, row, frame]`` into the classifier's input."""

    @property
    def rows(self) -> int:
        """The rows of `power`: the bands, and then anything else that is measured."""
        return self.bands

    @property
    def canonical(self) -> Self:
        return self

    @property
    def step(self) -> int:
        return self.hop * self.stride

    @property
    def values_per_step(self) -> int:
        return self.stride * self.bands

    @property
    def octaves(self) -> float:
        return math.log2(self.high_hz / self.low_hz)

    @property
    def context_steps(self) -> int:
        return math.ceil(self._reach_samples / self.step) + self.floor_steps

    def to_settings(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return msgspec.convert(settings, cls)

    def _power_with_silences(self, samples: Floats, *, silence_frames: int) -> Floats:
        """Give the power, with zeros for each run of so many frames in which nothing changes."""
        # An offset would end in a click at each edge of the recording.
        odd_spacing = (len(samples) // _OFFSET_PROBES) | 1
        offset = samples[::odd_spacing].mean()
        power = self._band_power(samples - offset)
        for run in _constant_runs(samples, silence_frames * self.hop):
            power[:, run * silence_frames : (run + 1) * silence_frames] = 0
        return power


@dataclass(frozen=True)
class ContrastTransform(Transform):
    """Gives features as ``[example, channel, band, frame]``; see `contrast`.

    The references come from ``floor_steps`` to each side, but from at most ``ahead_steps`` of
    the future, so that a live stream need not wait.
    """

    ahead_steps: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ahead_steps is not None and self.ahead_steps < 0:
            raise ValueError("the floor window is out of range")

    def power(self, samples: Floats) -> Floats:
        return self.whole_steps(self._power_with_silences(samples, silence_frames=self.stride))

    def whole_steps(self, power: Floats) -> Floats:
        missing = -power.shape[1] % self.stride
        return np.pad(power, ((0, 0), (0, missing)), mode="edge") if missing else power

    def sounding(self, power: Floats) -> NDArray[np.bool_]:
        return np.asarray(power[:, :: self.stride].max(axis=0) > 0)

    def features(self, power: Floats) -> Floats:
        ahead_steps = self.floor_steps if self.ahead_steps is None else self.ahead_steps
        return contrast(
            power,
            stride=self.stride,
            back_steps=self.floor_steps,
            ahead_steps=min(ahead_steps, self.floor_steps),
            smoothing_bands=_SMOOTHING_OCTAVES * self.bands / self.octaves,
        )


@dataclass(frozen=True)
class BumpBands(Transform):
    """Bump wavelets, evenly spaced in log frequency."""

    mu: float
    sigma: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.sigma < self.mu:
            raise ValueError(f"sigma {self.sigma} does not lie between 0 and mu {self.mu}")
        check_reach(self._reach_samples)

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
class FourierBands(Transform):
    """Bands from a short-time Fourier transform."""

    window: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 2 <= self.window <= 1 << 15:
            raise ValueError(f"a window of {self.window} samples is out of range")

    @property
    def _reach_samples(self) -> float:
        return self.window / 2


@dataclass(frozen=True)
class MelBands(FourierBands):
    @property
    def frequencies_hz(self) -> NDArray[np.float64]:
        return mel_edges_hz(self.low_hz, self.high_hz, self.bands)[1:-1]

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


@dataclass(frozen=True)
class WaveletTransform(BumpBands, ContrastTransform):
    name = "wavelet"
    version = 1


@dataclass(frozen=True)
class MelTransform(MelBands, ContrastTransform):
    name = "mel"
    version = 1


def _constant_runs(samples: Floats, length: int) -> list[int]:
    """Find the runs of ``length`` samples that are flat. A sparse look rules out nearly all."""
    starts = np.arange(0, len(samples), length)
    offsets = np.linspace(0, length - 1, _SILENCE_PROBES).astype(int)
    probes = samples.take(starts[:, None] + offsets, mode="clip")
    suspects = np.flatnonzero((probes == probes[:, :1]).all(axis=1)).tolist()
    return [run for run in suspects if not np.ptp(samples[run * length : (run + 1) * length])]
