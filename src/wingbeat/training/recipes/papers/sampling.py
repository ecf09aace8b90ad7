"""Choosing the patches that a classifier learns from, and the class of each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.errors import TrainingError
from wingbeat.core.signals import Floats
from wingbeat.features.patches import PatchTransform
from wingbeat.inference.pipeline import tile_steps
from wingbeat.metrics.frames import Flags
from wingbeat.training.datasets.examples import Example, stored_tiles

Classes = NDArray[np.int64]

# Where a label has no times, it goes to the patches this close to the recording's loud moments,
# and those this far below are background.
_FOREGROUND_DB, _BACKGROUND_DB = 10, 20
_LOUD_PERCENTILE, _FLOOR_PERCENTILE = 95, 25
_RARE_SHARE = 0.25
_MOST_VALUES = 1 << 28


@dataclass(frozen=True, eq=False)
class Patches:
    """``features`` are ``[patch, dimension, frame]``, a sample of ``available`` patches.

    A class is a label's place in the list, or one past the last for background.
    """

    features: Floats
    classes: Classes
    available: int


def sample_patches(
    examples: list[Example],
    labels: list[str],
    front_end: PatchTransform,
    *,
    most: int,
    first_s: float,
    rng: np.random.Generator,
) -> Patches:
    """Keep the classes' proportions, but let none that is rare drop out."""
    places = {label: place for place, label in enumerate(labels)}
    listed = [list_patches(example, places, front_end, first_s) for example in examples]
    steps, classes = np.concatenate(listed, axis=1)
    owners = np.repeat(np.arange(len(examples)), [own.shape[1] for own in listed])
    chosen = _subsample(classes, most, rng)

    shape = front_end.features(np.ones((1, front_end.rows, front_end.stride), np.float32)).shape[1:]
    if len(chosen) * shape[0] * shape[1] > _MOST_VALUES:
        raise TrainingError(
            f"{len(chosen):,} patches of {shape[0]} by {shape[1]} would take over "
            f"{4 * _MOST_VALUES >> 30} GB. Lower the setting most_patches or width."
        )
    features = np.empty((len(chosen), *shape), np.float32)
    bounds = np.searchsorted(owners[chosen], np.arange(len(examples) + 1))
    for example, start, stop in zip(examples, bounds, bounds[1:], strict=False):
        _cut(example, front_end, steps[chosen[start:stop]], features[start:stop])
    return Patches(features, classes[chosen], len(classes))


def list_patches(
    example: Example, places: dict[str, int], front_end: PatchTransform, first_s: float
) -> Classes:
    """Give a row of steps and a row of classes. A patch with two labels is listed twice."""
    power = front_end.whole_steps(example.power)
    usable = front_end.sounding(power)
    if first_s:
        usable &= np.arange(example.steps) * front_end.step_s < first_s
    marks = {places[label]: own for label, own in example.timed.items()}
    quiet = example.known.copy()
    if example.untimed and usable.any():
        below_db = _below_loud_moments_db(power, usable, front_end)
        marks |= {places[label]: below_db < _FOREGROUND_DB for label in sorted(example.untimed)}
        quiet &= below_db > _BACKGROUND_DB
    marks[len(places)] = quiet & ~np.any(list(marks.values()), axis=0)
    rows, steps = np.nonzero(np.array(list(marks.values())) & usable)
    return np.array([steps, np.array(list(marks))[rows]], np.int64)


def _below_loud_moments_db(power: Floats, usable: Flags, front_end: PatchTransform) -> Floats:
    cells = power[: front_end.bands].reshape(front_end.bands, -1, front_end.stride).mean(axis=2)
    # Against each band's own floor, so that wind and rumble do not pass for the call.
    floor = np.percentile(cells[:, usable], _FLOOR_PERCENTILE, axis=1) + 1e-4 * cells.mean()
    level_db = 10 * np.log10((1 / floor) @ cells + 1e-30)
    return np.asarray(np.percentile(level_db[usable], _LOUD_PERCENTILE, method="lower") - level_db)


def _subsample(classes: Classes, most: int, rng: np.random.Generator) -> NDArray[np.intp]:
    if len(classes) <= most:
        return np.arange(len(classes))
    counts = np.bincount(classes)
    least = np.minimum(counts, max(1, int(_RARE_SHARE * most / len(counts))))
    share = max(0, most - least.sum()) / (counts - least).sum()
    chosen = [
        rng.choice(np.flatnonzero(classes == own), int(size), replace=False)
        for own, size in enumerate(least + share * (counts - least))
    ]
    return np.sort(np.concatenate(chosen))


def _cut(example: Example, front_end: PatchTransform, steps: Classes, into: Floats) -> None:
    tile = tile_steps(front_end)
    for first, power, own in stored_tiles(example, front_end, tile, network_steps=0):
        if (here := (steps >= first) & (steps < first + tile)).any():
            into[here] = front_end.features(power[None])[own][steps[here] - first]
