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

_LEAST_NEGATIVE_SHARE = 0.2
_MOST_STRETCH = 0.2
_FLOOR_PERCENTILE = 25
# Added noise stays under a crop's own noise, or this many times under its main sound.
_AUDIBLE = 30.0


@dataclass(eq=False)
class Crop:
    """``floor`` is its steady noise, by band. Its main sound has power ``peak`` in band ``band``.

    ``timed`` is ``[label, step]``. ``untimed`` marks labels that sound at some unknown step.
    """

    power: Floats
    floor: Floats
    band: int
    peak: float
    timed: NDArray[np.bool_]
    untimed: NDArray[np.bool_]
    known: NDArray[np.bool_]

    @property
    def has_target(self) -> bool:
        return bool(self.untimed.any() or self.timed.any())

    def room_for(self, floor: Floats) -> float:
        """The largest gain at which noise of this colour would not drown the main sound."""
        if self.timed.any() and self.peak < _AUDIBLE * self.floor[self.band]:
            # Its labeller could only just hear it. More noise would teach us to fire on less.
            return 0.0
        under_own_noise = np.sort(self.floor / floor)[len(floor) // 4]
        return float(max(under_own_noise, self.peak / _AUDIBLE / floor[self.band]))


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
        self.members = [
            (source, np.cumsum(w, dtype=np.float64)) for source, w in weighted if w.any()
        ]
        # A long recording counts for more, but must not drown the variety of the short ones.
        self.shares = np.cumsum(np.sqrt([np.count_nonzero(w) for _, w in weighted if w.any()]))

    def draw(self, rng: np.random.Generator) -> tuple[_Source, int]:
        source, running = self.members[_pick(self.shares, rng)]
        return source, _pick(running, rng)


class CropSampler:
    """Draws crops evenly among the classes, a little stretched and shifted in pitch."""

    def __init__(self, examples: list[Example], labels: list[str], plan: Plan) -> None:
        self._front_end, self._shift_bands = plan.front_end, plan.shift_bands
        self._rows = {label: row for row, label in enumerate(labels)}
        self._sources = [_Source(example, plan.front_end.stride) for example in examples]
        self._pools = [_Pool(self._steps_of(label)) for label in labels]
        shares = np.sqrt([len(pool.members) for pool in self._pools])
        negatives = _Pool([(source, _negative_weights(source)) for source in self._sources])
        if negatives.members:
            share = max(_LEAST_NEGATIVE_SHARE, 1.5 / (len(labels) + 1.5))
            self._pools.append(negatives)
            shares = np.append(shares, shares.sum() * share / (1 - share))
        self._shares = np.cumsum(shares)

    def _steps_of(self, label: str) -> list[tuple[_Source, NDArray[np.generic]]]:
        """Where a file's label has no times, the loud moments are the best guess."""
        return [
            (source, source.example.timed.get(label, source.foreground))
            for source in self._sources
            if label in source.example.labels
        ]

    def draw_floor(self, rng: np.random.Generator) -> Floats:
        """The steady noise of some recording, band by band."""
        return self._sources[int(rng.integers(len(self._sources)))].floor

    def draw(self, rng: np.random.Generator) -> Crop:
        source, centre = self._pools[_pick(self._shares, rng)].draw(rng)
        example, stride = source.example, self._front_end.stride
        frames, inside = _place(centre * stride, example.steps * stride, CROP_STEPS * stride, rng)
        steps, recorded = frames[stride // 2 :: stride] // stride, inside.reshape(-1, stride).all(1)

        power = example.power[:, frames[0] : frames[-1] + 1].take(frames - frames[0], axis=1)
        bands = self._shifted_bands(rng)
        power = power[bands]
        power[:, ~recorded.repeat(stride)] = 0
        timed = np.zeros((len(self._rows), CROP_STEPS), bool)
        untimed = np.zeros(len(self._rows), bool)
        for label, marks in example.timed.items():
            timed[self._rows[label]] = marks[steps] & recorded
        untimed[[self._rows[label] for label in example.untimed]] = True
        marked = timed.any(axis=0)
        near = example.power[:, steps[0] * stride : (steps[-1] + 1) * stride]
        cells = near.reshape(len(near), -1, stride).mean(axis=2)[:, steps - steps[0]][bands]
        floor = source.floor[bands]
        release_pages()
        spectrum = cells[:, marked].mean(axis=1) if marked.any() else cells.max(axis=1)
        # Between the loudest band, which may be rumble, and the clearest, which may be empty.
        band = int(np.argmax((spectrum - 4 * floor).clip(0) ** 2 / floor**1.5))
        peak = float(max(spectrum[band], floor[band]))
        return Crop(power, floor, band, peak, timed, untimed, example.known[steps])

    def _shifted_bands(self, rng: np.random.Generator) -> NDArray[np.intp]:
        bands = self._front_end.bands
        shift = rng.integers(-self._shift_bands, self._shift_bands + 1)
        return np.asarray((bands - 1) - np.abs(bands - 1 - np.abs(np.arange(bands) + shift)))


def _place(
    centre: int, length: int, frames: int, rng: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Give the source frame for each frame of a crop, and whether it was recorded."""
    speed = math.exp(rng.uniform(-_MOST_STRETCH, _MOST_STRETCH))
    spare = length - frames * speed
    start = min(max(centre - rng.uniform(0.1, 0.9) * frames * speed, min(0, spare)), max(0, spare))
    places = np.floor(start + speed * np.arange(frames)).astype(np.intp)
    clipped = places.clip(0, length - 1)
    return clipped, clipped == places


def _negative_weights(source: _Source) -> NDArray[np.float64]:
    """Half the draws go anywhere without a target, and half to other sounds."""
    example = source.example
    free = example.known & source.sounding & (not example.untimed)
    for marks in example.timed.values():
        free &= ~marks
    loud = free * source.foreground.astype(np.float64)
    weights: NDArray[np.float64] = free / max(1, free.sum()) + loud / max(1e-30, loud.sum())
    return weights


def _pick(running: NDArray[np.float64], rng: np.random.Generator) -> int:
    return int(running.searchsorted(rng.random() * running[-1], side="right"))
