"""The papers' front ends, which give a classifier one patch of ``stride`` frames at a time."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wingbeat.core.signals import Floats, as_mono
from wingbeat.features.contrast import window_sum
from wingbeat.features.fourier import cut_frames, stft
from wingbeat.features.measures import (
    ENERGY_BLOCKS,
    MEASURES,
    spectrum_measures,
    waveform_measures,
)
from wingbeat.features.mel import cepstrum, mel_filters
from wingbeat.features.transform import BumpBands, FourierBands, MelBands, Transform

_DYNAMIC_RANGE = 1e-8
_DECIBELS = np.float32(10 / math.log(10))
_HANDCRAFTED_MEL_BANDS = 26
_HANDCRAFTED_MFCCS = 13
_FRAMES_AT_ONCE = 256


@dataclass(frozen=True)
class PatchTransform(Transform):
    """Gives features as ``[step, dimension, frame]``, or one frame a step if ``average`` is set.

    Power is taken against its mean within ``floor_steps`` to each side, so that gain drops out,
    unless ``keep_level`` is set. Spectra are in decibels, or without ``logarithm`` magnitudes.
    """

    logarithm: bool
    keep_level: bool
    average: bool

    @property
    def canonical(self) -> Self:
        return replace(
            self, stride=1, floor_steps=0, logarithm=True, keep_level=False, average=False
        )

    def power(self, samples: Floats) -> Floats:
        return self.whole_steps(self._power_with_silences(samples, silence_frames=1))

    def whole_steps(self, power: Floats) -> Floats:
        # Mirroring judges a sliver at the end together with the sound just before it.
        missing = -power.shape[1] % self.stride
        return np.pad(power, ((0, 0), (0, missing)), mode="symmetric") if missing else power

    def sounding(self, power: Floats) -> NDArray[np.bool_]:
        return np.asarray(power[self.bands // 2].reshape(-1, self.stride).any(axis=1))

    def features(self, power: Floats) -> Floats:
        rows = self.frame_features(power[0])
        patches = rows.reshape(len(rows), -1, self.stride).transpose(1, 0, 2)
        if self.average:
            patches = patches.mean(axis=2, keepdims=True)
        return np.ascontiguousarray(patches)

    def frame_features(self, power: Floats) -> Floats:
        """Turn ``[row, frame]`` into ``[dimension, frame]``."""
        return self._scaled(self._normalised(power))

    def _normalised(self, power: Floats) -> Floats:
        by_frame = power.mean(axis=0, dtype=np.float64).reshape(-1, self.stride)
        reach = self.floor_steps, self.floor_steps
        total = window_sum(by_frame.sum(axis=1), *reach)
        count = window_sum(np.count_nonzero(by_frame, axis=1), *reach)
        level = np.maximum(total / np.maximum(count, 1), 1e-28).astype(np.float32)
        level = level.repeat(self.stride)
        relative = power / level + np.float32(_DYNAMIC_RANGE)
        return relative * level if self.keep_level else relative

    def _scaled(self, power: Floats) -> Floats:
        return _decibels(power) if self.logarithm else np.sqrt(power)


@dataclass(frozen=True)
class BumpPatches(BumpBands, PatchTransform):
    name = "bump"
    version = 1


@dataclass(frozen=True)
class StftPatches(FourierBands, PatchTransform):
    """The first ``bands`` bins of the short-time Fourier transform."""

    name = "stft"
    version = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bands > self.window // 2 + 1:
            raise ValueError(f"a window of {self.window} samples has no {self.bands} bins")

    @property
    def frequencies_hz(self) -> NDArray[np.float64]:
        return np.arange(self.bands, dtype=np.float64) * (self.rate_hz / self.window)

    def _band_power(self, samples: Floats) -> Floats:
        return stft(samples, window=self.window, hop=self.hop)[: self.bands]


@dataclass(frozen=True)
class MfccPatches(MelBands, PatchTransform):
    name = "mfcc"
    version = 1

    coefficients: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.coefficients <= self.bands:
            raise ValueError(f"{self.bands} bands do not give {self.coefficients} coefficients")

    @property
    def canonical(self) -> Self:
        return replace(super().canonical, coefficients=1)

    def frame_features(self, power: Floats) -> Floats:
        return cepstrum(_decibels(self._normalised(power)), self.coefficients)


@dataclass(frozen=True)
class HandcraftedPatches(StftPatches):
    """See `handcrafted`. Its `MEASURES` follow the bands in what `power` gives."""

    name = "handcrafted"
    version = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.window % ENERGY_BLOCKS:
            raise ValueError(f"the window must be a multiple of {ENERGY_BLOCKS} samples")

    @property
    def rows(self) -> int:
        return self.bands + len(MEASURES)

    @property
    def _reach_samples(self) -> float:
        return super()._reach_samples + self.hop  # flux looks one frame back

    def _band_power(self, samples: Floats) -> Floats:
        power = super()._band_power(samples)
        frames = cut_frames(samples, self.window, self.hop)
        batches = np.split(frames, range(_FRAMES_AT_ONCE, len(frames), _FRAMES_AT_ONCE))
        waveform = np.hstack([waveform_measures(batch) for batch in batches])
        return np.vstack([power, waveform, spectrum_measures(power)])

    def frame_features(self, power: Floats) -> Floats:
        spectrum = self._normalised(power[: self.bands])
        filters = mel_filters(
            self.rate_hz, 0, self.rate_hz / 2, _HANDCRAFTED_MEL_BANDS, self.window
        )
        mel = _decibels(filters[:, : self.bands] @ spectrum)
        energy = _decibels(spectrum.mean(axis=0, keepdims=True))
        mfccs = cepstrum(mel, _HANDCRAFTED_MFCCS)
        return np.vstack([self._scaled(spectrum), mel, mfccs, energy, power[self.bands :]])


def handcrafted(samples: ArrayLike, rate_hz: int, *, window: int = 512, hop: int = 256) -> Floats:
    """Compute the wavelet paper's handcrafted features, as ``[dimension, frame]``.

    In order, they are the first ``window / 2`` bins of `stft` and 26 mel bands, both in decibels,
    13 MFCCs, the frame's energy in decibels, and the eight `MEASURES`.

    Examples
    --------
    >>> handcrafted(np.random.default_rng(0).normal(size=8000), 8000).shape
    (304, 32)
    """
    transform = HandcraftedPatches(
        rate_hz=rate_hz,
        low_hz=1,
        high_hz=rate_hz / 2,
        bands=window // 2,
        hop=hop,
        stride=1,
        floor_steps=0,
        logarithm=True,
        keep_level=True,
        average=False,
        window=window,
    )
    return transform.frame_features(transform._band_power(as_mono(samples)))


def _decibels(power: Floats) -> Floats:
    return np.log(np.maximum(power, np.float32(1e-37))) * _DECIBELS
