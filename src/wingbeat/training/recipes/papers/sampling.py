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
_FOREGROUND_DB = 10
_BACKGROUND_DB = 20
_LOUD_PERCENTILE = 95
_FLOOR_PERCENTILE = 25
_RARE_SHARE = 0.25
_MAX_VALUES = 1 << 28


@dataclass(frozen=True, eq=False)
class Patches:
    """A sample of ``available`` patches, as ``features[patch, dimension, frame]``.

    A class is a label's index in the list, or one past the last for background.
    """

    features: Floats
    classes: Classes
    available: int


def sample_patches(
    examples: list[Example],
    labels: list[str],
    transform: PatchTransform,
    *,
    limit: int,
    first_s: float,
    rng: np.random.Generator,
) -> Patches:
    """Keep the classes' proportions, but let none that is rare drop out."""
    class_indices = {label: index for index, label in enumerate(labels)}
    listed = [list_patches(example, class_indices, transform, first_s) for example in examples]
    steps, classes = np.concatenate(listed, axis=1)
    example_indices = np.repeat(np.arange(len(examples)), [pairs.shape[1] for pairs in listed])
    chosen = _subsample(classes, limit, rng)

    one_step = np.ones((1, transform.rows, transform.stride), np.float32)
    shape = transform.features(one_step).shape[1:]
    if len(chosen) * shape[0] * shape[1] > _MAX_VALUES:
        raise TrainingError(
            f"{len(chosen):,} patches of {shape[0]} by {shape[1]} would take over "
            f"{4 * _MAX_VALUES >> 30} GB. Lower the setting most_patches or width."
        )
    features = np.empty((len(chosen), *shape), np.float32)
    bounds = np.searchsorted(example_indices[chosen], np.arange(len(examples) + 1))
    for example, start, stop in zip(examples, bounds, bounds[1:], strict=False):
        _cut_patches(example, transform, steps[chosen[start:stop]], features[start:stop])
    return Patches(features, classes[chosen], len(classes))


def list_patches(
    example: Example, class_indices: dict[str, int], transform: PatchTransform, first_s: float
) -> Classes:
    """Give a row of steps and a row of classes. A patch with two labels is listed twice."""
    power = transform.whole_steps(example.power)
    usable = transform.sounding(power)
    if first_s:
        usable &= np.arange(example.steps) * transform.step_s < first_s
    marks = {class_indices[label]: steps for label, steps in example.strong_labels.items()}
    quiet = example.known.copy()
    if example.weak_labels and usable.any():
        below_db = _below_loud_moments_db(power, usable, transform)
        for label in sorted(example.weak_labels):
            marks[class_indices[label]] = below_db < _FOREGROUND_DB
        quiet &= below_db > _BACKGROUND_DB
    marks[len(class_indices)] = quiet & ~np.any(list(marks.values()), axis=0)
    rows, steps = np.nonzero(np.array(list(marks.values())) & usable)
    return np.array([steps, np.array(list(marks))[rows]], np.int64)


def _below_loud_moments_db(power: Floats, usable: Flags, transform: PatchTransform) -> Floats:
    cells = power[: transform.bands].reshape(transform.bands, -1, transform.stride).mean(axis=2)
    # Against each band's floor, so that wind and rumble do not pass for the call.
    floor = np.percentile(cells[:, usable], _FLOOR_PERCENTILE, axis=1) + 1e-4 * cells.mean()
    level_db = 10 * np.log10((1 / floor) @ cells + 1e-30)
    return np.asarray(np.percentile(level_db[usable], _LOUD_PERCENTILE, method="lower") - level_db)


def _subsample(classes: Classes, limit: int, rng: np.random.Generator) -> NDArray[np.intp]:
    if len(classes) <= limit:
        return np.arange(len(classes))
    counts = np.bincount(classes)
    reserved = np.minimum(counts, max(1, int(_RARE_SHARE * limit / len(counts))))
    share = max(0, limit - reserved.sum()) / (counts - reserved).sum()
    chosen = [
        rng.choice(np.flatnonzero(classes == index), int(size), replace=False)
        for index, size in enumerate(reserved + share * (counts - reserved))
    ]
    return np.sort(np.concatenate(chosen))


def _cut_patches(example: Example, transform: PatchTransform, steps: Classes, out: Floats) -> None:
    tile = tile_steps(transform)
    for first, power, kept in stored_tiles(example, transform, tile, network_steps=0):
        in_tile = (steps >= first) & (steps < first + tile)
        if in_tile.any():
            out[in_tile] = transform.features(power[None])[kept][steps[in_tile] - first]
