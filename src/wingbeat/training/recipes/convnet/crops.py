"""Choosing the short stretches that the network learns from."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.signals import Floats
from wingbeat.training.datasets.disk_arrays import release_pages
from wingbeat.training.datasets.examples import Example
from wingbeat.training.recipes.convnet.plan import Plan

CROP_STEPS = 30

_MIN_NEGATIVE_SHARE = 0.2
_MAX_STRETCH = 0.2
_FLOOR_PERCENTILE = 25
# Added noise stays under a crop's own noise, or this many times under its main sound.
_AUDIBLE = 30.0


@dataclass(eq=False)
class Crop:
    """A short stretch of power, with its labels.

    ``floor`` is its steady noise, by band. Its main sound has power ``peak`` in band ``band``.
    ``strong`` is ``[label, step]``. ``weak`` marks labels that sound at some unknown step.
    """

    power: Floats
    floor: Floats
    band: int
    peak: float
    strong: NDArray[np.bool_]
    weak: NDArray[np.bool_]
    known: NDArray[np.bool_]

    @property
    def has_target(self) -> bool:
        return bool(self.weak.any() or self.strong.any())

    def max_noise_gain(self, floor: Floats) -> float:
        """Give the largest gain at which noise of this colour would not drown the main sound."""
        if self.strong.any() and self.peak < _AUDIBLE * self.floor[self.band]:
            # Its labeller could only just hear it. More noise would teach us to fire on less.
            return 0.0
        under_floor = np.sort(self.floor / floor)[len(floor) // 4]
        return float(max(under_floor, self.peak / _AUDIBLE / floor[self.band]))


class _Source:
    """An example, with its noise floor and how much each step holds above it."""

    def __init__(self, example: Example, stride: int) -> None:
        self.example = example
        cells = example.power.reshape(len(example.power), -1, stride).mean(axis=2)
        self.sounding = cells.any(axis=0)
        floor = np.percentile(cells[:, self.sounding], _FLOOR_PERCENTILE, axis=1)
        floor = np.maximum(floor, 1e-6 * cells.mean())
        release_pages()
        self.floor: Floats = floor.astype(np.float32)
        # The lowest bands are mostly wind and handling noise.
        excess = np.maximum(cells - 3 * floor[:, None], 0)[len(floor) // 8 :]
        self.foreground = np.sqrt(excess.sum(axis=0)) + 1e-9 * self.sounding


class _Pool:
    """Steps to centre a crop on, from several recordings."""

    def __init__(self, weighted: list[tuple[_Source, NDArray[np.generic]]]) -> None:
        weighted = [(source, weights) for source, weights in weighted if weights.any()]
        self.members = [(source, weights.cumsum(dtype=np.float64)) for source, weights in weighted]
        # A long recording counts for more, but must not drown the variety of the short ones.
        self.shares = np.cumsum(np.sqrt([np.count_nonzero(weights) for _, weights in weighted]))

    def draw(self, rng: np.random.Generator) -> tuple[_Source, int]:
        source, cumulative = self.members[_pick(self.shares, rng)]
        return source, _pick(cumulative, rng)


class CropSampler:
    """Draws crops evenly among the classes, a little stretched and shifted in pitch."""

    def __init__(self, examples: list[Example], labels: list[str], plan: Plan) -> None:
        self._front_end = plan.front_end
        self._shift_bands = plan.shift_bands
        self._rows = {label: row for row, label in enumerate(labels)}
        self._sources = [_Source(example, plan.front_end.stride) for example in examples]
        self._pools = [_Pool(self._steps_of(label)) for label in labels]
        shares = np.sqrt([len(pool.members) for pool in self._pools])
        negatives = _Pool([(source, _negative_weights(source)) for source in self._sources])
        if negatives.members:
            share = max(_MIN_NEGATIVE_SHARE, 1.5 / (len(labels) + 1.5))
            self._pools.append(negatives)
            shares = np.append(shares, shares.sum() * share / (1 - share))
        self._shares = np.cumsum(shares)

    def _steps_of(self, label: str) -> list[tuple[_Source, NDArray[np.generic]]]:
        # Where a label has no times, the loud moments are the best guess.
        return [
            (source, source.example.strong_labels.get(label, source.foreground))
            for source in self._sources
            if label in source.example.labels
        ]

    def draw_floor(self, rng: np.random.Generator) -> Floats:
        """Draw the steady noise of some recording, band by band."""
        return self._sources[int(rng.integers(len(self._sources)))].floor

    def draw(self, rng: np.random.Generator) -> Crop:
        source, centre = self._pools[_pick(self._shares, rng)].draw(rng)
        example = source.example
        stride = self._front_end.stride
        frames, inside = _draw_frames(centre * stride, example.steps * stride, stride, rng)
        steps = frames[stride // 2 :: stride] // stride
        recorded = inside.reshape(-1, stride).all(axis=1)

        power = example.power[:, frames[0] : frames[-1] + 1].take(frames - frames[0], axis=1)
        bands = self._shifted_bands(rng)
        power = power[bands]
        power[:, ~recorded.repeat(stride)] = 0
        strong = np.zeros((len(self._rows), CROP_STEPS), bool)
        weak = np.zeros(len(self._rows), bool)
        for label, marks in example.strong_labels.items():
            strong[self._rows[label]] = marks[steps] & recorded
        weak[[self._rows[label] for label in example.weak_labels]] = True
        marked = strong.any(axis=0)
        near = example.power[:, steps[0] * stride : (steps[-1] + 1) * stride]
        cells = near.reshape(len(near), -1, stride).mean(axis=2)[:, steps - steps[0]][bands]
        floor = source.floor[bands]
        release_pages()
        spectrum = cells[:, marked].mean(axis=1) if marked.any() else cells.max(axis=1)
        # Between the loudest band, which may be rumble, and the clearest, which may be empty.
        band = int(np.argmax((spectrum - 4 * floor).clip(0) ** 2 / floor**1.5))
        peak = float(max(spectrum[band], floor[band]))
        return Crop(power, floor, band, peak, strong, weak, example.known[steps])

    def _shifted_bands(self, rng: np.random.Generator) -> NDArray[np.intp]:
        bands = self._front_end.bands
        shift = rng.integers(-self._shift_bands, self._shift_bands + 1)
        # The bands that fall off an edge are reflected back in.
        return np.asarray((bands - 1) - np.abs(bands - 1 - np.abs(np.arange(bands) + shift)))


def _draw_frames(
    centre: int, length: int, stride: int, rng: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Give the source frame for each frame of a crop, and whether it was recorded."""
    frames = CROP_STEPS * stride
    speed = math.exp(rng.uniform(-_MAX_STRETCH, _MAX_STRETCH))
    spare = length - frames * speed
    start = centre - rng.uniform(0.1, 0.9) * frames * speed
    start = min(max(start, min(0, spare)), max(0, spare))
    indices = np.floor(start + speed * np.arange(frames)).astype(np.intp)
    clipped = indices.clip(0, length - 1)
    return clipped, clipped == indices


def _negative_weights(source: _Source) -> NDArray[np.float64]:
    """Send half the draws anywhere without a target, and half to other sounds."""
    example = source.example
    free = example.known & source.sounding & (not example.weak_labels)
    for marks in example.strong_labels.values():
        free &= ~marks
    loud = free * source.foreground.astype(np.float64)
    weights: NDArray[np.float64] = free / max(1, free.sum()) + loud / max(1e-30, loud.sum())
    return weights


def _pick(cumulative: NDArray[np.float64], rng: np.random.Generator) -> int:
    return int(cumulative.searchsorted(rng.random() * cumulative[-1], side="right"))
