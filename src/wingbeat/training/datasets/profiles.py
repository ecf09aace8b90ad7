"""Measuring the labelled sounds: where they lie in frequency, how tonal and how long they are."""

from collections import defaultdict
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wingbeat.audio.source import read_excerpt
from wingbeat.core.signals import Audio
from wingbeat.training.datasets.corpus import LabelledRecording

_RECORDINGS_A_CLASS = 12
_EXCERPT_S = 10.0
_LONG_WINDOW_S = 0.064
_SHORT_WINDOW_S = 0.008
_LOWEST_HZ = 30.0
_HELD_S, _CALM_SHARE, _CLEARLY_TONAL, _LEAST_HELD_SHARE = 2.0, 0.75, 0.1, 0.25
_FUNDAMENTAL_ROOM = 1.5  # a held tone's lowest clear partial may be its second

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class SoundProfile:
    """``tonality`` is above 0 where a long window shows the sound more sharply than a short one."""

    low_hz: float
    high_hz: float
    tonality: float
    duration_s: float
    rate_hz: float


class Profiler:
    """Measures each recording once, however many splits it is in."""

    def __init__(self) -> None:
        self._measured: dict[tuple[Path, str], list[float] | None] = {}

    def profile_classes(self, recordings: list[LabelledRecording]) -> list[SoundProfile]:
        """Give each class's typical profile, from a spread of its recordings."""
        by_label = defaultdict(list)
        for recording in recordings:
            for label in sorted(recording.labels):
                by_label[label].append(recording)
        profiles = []
        for label, own in by_label.items():
            spread = own[:: -(-len(own) // _RECORDINGS_A_CLASS)]
            if measured := self._measure_all(spread, label) or self._measure_all(own, label):
                profiles.append(_typical(measured))
        return profiles

    def _measure_all(self, recordings: list[LabelledRecording], label: str) -> list[list[float]]:
        for recording in recordings:
            if (recording.path, label) not in self._measured:
                self._measured[recording.path, label] = _measure_longest_call(recording, label)
        return list(filter(None, (self._measured[each.path, label] for each in recordings)))


def _typical(measured: list[list[float]]) -> SoundProfile:
    """Where a held tone is too faint to see, the band is only the noise's. So trust the others."""
    held = [own for own in measured if own[-1]]
    trusted = held if len(held) >= _LEAST_HELD_SHARE * len(measured) else measured
    return SoundProfile(*np.median(trusted, axis=0)[:-1].tolist())


def _measure_longest_call(recording: LabelledRecording, label: str) -> list[float] | None:
    spans = recording.spans_s(label)
    start_s = max(0.0, max(spans, key=lambda span: span[1] - span[0])[0] - 2) if spans else 0.0
    audio = read_excerpt(recording.path, start_s, _EXCERPT_S)
    if len(audio.samples) and np.ptp(audio.samples):
        return _measure(audio, recording, label, start_s)
    return None


def _measure(audio: Audio, recording: LabelledRecording, label: str, start_s: float) -> list[float]:
    spans = [(start - start_s, end - start_s) for start, end in recording.spans_s(label)]
    long, short = (
        _Spectrogram(audio, window, spans) for window in (_LONG_WINDOW_S, _SHORT_WINDOW_S)
    )
    boxes = [
        (each.low_hz, each.high_hz)
        for each in recording.annotations
        if each.label == label and each.low_hz is not None and each.high_hz
    ]
    low_hz, high_hz = long.foreground_band_hz()
    durations_s = [end - start for start, end in spans]
    is_held = False
    if not boxes and long.has_background and np.median(durations_s) >= _HELD_S:
        # A long label takes in thuds too. A held tone is still there in its calm moments.
        calm_long, calm_short = long.calm(), short.calm()
        band_hz = calm_long.foreground_band_hz()
        if calm_long.sharpness(*band_hz) - calm_short.sharpness(*band_hz) > _CLEARLY_TONAL:
            long, short, is_held = calm_long, calm_short, True
            low_hz, high_hz = band_hz[0] / _FUNDAMENTAL_ROOM, band_hz[1]
    # A box from 0 Hz, or up to the top of the picture, says nothing about that edge.
    if lows := [low for low, _ in boxes if low > 0]:
        low_hz = float(np.median(lows))
    if highs := [high for _, high in boxes if high < audio.rate_hz / 2]:
        high_hz = float(np.median(highs))
    tonality = long.sharpness(low_hz, high_hz) - short.sharpness(low_hz, high_hz)
    durations_s = durations_s or [long.bout_s(low_hz, high_hz)]
    return [low_hz, high_hz, tonality, float(np.median(durations_s)), audio.rate_hz, is_held]


class _Spectrogram:
    def __init__(self, audio: Audio, window_s: float, spans_s: list[tuple[float, float]]) -> None:
        window = max(16, 2 * round(window_s * audio.rate_hz / 2))
        samples = np.pad(audio.samples - audio.samples.mean(), window // 2)
        frames = sliding_window_view(samples / np.abs(samples).max(), window)[:: window // 2]
        self.step_s = window / 2 / audio.rate_hz
        self.frequencies_hz = np.fft.rfftfreq(window, 1 / audio.rate_hz)
        self.power = np.abs(np.fft.rfft(frames * np.hanning(window))) ** 2 + 1e-30
        times_s = np.arange(len(frames)) * self.step_s
        labelled = np.zeros(len(frames), bool)
        for start, end in spans_s:
            labelled |= (times_s > start - self.step_s) & (times_s < end + self.step_s)
        self.labelled = self.power[labelled] if labelled.any() else self.power
        # The median of noise power is ln 2 times its mean.
        self.floor = _envelope(np.median(self.power, axis=0) / np.log(2))
        self.without = self.floor
        self.has_background = labelled.any() and labelled.mean() < 0.9
        if self.has_background:
            self.without = np.maximum(self.floor, self.power[~labelled].mean(axis=0))

    def calm(self) -> Self:
        """The same without the loudest of its labelled frames."""
        twin, levels = copy(self), self.labelled.sum(axis=1)
        twin.labelled = self.labelled[levels <= np.quantile(levels, _CALM_SHARE)]
        return twin

    def foreground_band_hz(self) -> tuple[float, float]:
        """The band with nine tenths of the amplitude, octave by octave, above the background."""
        mean = self.labelled.mean(axis=0)
        # Rumble is loud but barely above its own floor, so what hardly stands out hardly counts.
        excess = mean * np.maximum(1 - 1.2 * self.without / mean, 0.01) ** 4
        heard = self.frequencies_hz >= _LOWEST_HZ
        share = np.cumsum(np.sqrt(excess[heard] / self.frequencies_hz[heard]))
        low, high = self.frequencies_hz[heard][np.searchsorted(share / share[-1], [0.05, 0.95])]
        return float(low), float(high)

    def sharpness(self, low_hz: float, high_hz: float) -> float:
        """How far the whitened power is from being spread evenly: its relative entropy."""
        whitened = self._whitened(self.labelled, low_hz, high_hz)
        whitened /= whitened.mean()
        return float(np.mean(whitened * np.log(whitened)))

    def bout_s(self, low_hz: float, high_hz: float) -> float:
        """How long the sound stays near its loudest, across pauses of a third of a second."""
        level = self._whitened(self.power, low_hz, high_hz).mean(axis=1)
        level = np.convolve(level, np.ones(max(1, round(0.3 / self.step_s))), "same")
        quiet = np.flatnonzero(np.r_[True, level < level.max() / 10, True])
        after = np.searchsorted(quiet, level.argmax() + 1)
        return float((quiet[after] - quiet[after - 1]) * self.step_s)

    def _whitened(self, power: Doubles, low_hz: float, high_hz: float) -> Doubles:
        low, high = np.searchsorted(self.frequencies_hz[:-1], sorted((low_hz, high_hz)))
        band = slice(low, high + 1)
        whitened: Doubles = power[:, band] / (self.floor[band] + 1e-6 * power.mean())
        return whitened


def _envelope(spectrum: Doubles) -> Doubles:
    """The geometric mean within a third of an octave, which passes under narrow tones."""
    bins = np.arange(len(spectrum))
    first, last = (bins / 1.25).astype(int), np.minimum(bins * 1.25 + 1, len(bins)).astype(int)
    running = np.r_[0, np.cumsum(np.log(spectrum))]
    envelope: Doubles = np.exp((running[last] - running[first]) / (last - first))
    return envelope
