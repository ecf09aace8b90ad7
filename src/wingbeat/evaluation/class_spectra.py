"""Averaging the spectra of chosen moments, and of each class's training patches."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from wingbeat.core.events import BACKGROUND
from wingbeat.core.runtime import single_threaded_blas
from wingbeat.evaluation.study import Study
from wingbeat.features.patches import PatchTransform
from wingbeat.inference.pipeline import tile_steps
from wingbeat.metrics.scoring import Doubles
from wingbeat.metrics.spectra import Spectra
from wingbeat.models.model import Model
from wingbeat.training.datasets.dataset import Entry
from wingbeat.training.datasets.examples import stored_tiles
from wingbeat.training.recipes.papers.front_ends import plan_patches
from wingbeat.training.recipes.papers.sampling import list_patches
from wingbeat.training.recipes.registry import find_recipe

Moments = dict[Entry, Doubles]
"""Times, in seconds, in each recording."""


def viewing_front_ends(model: Model) -> dict[str, PatchTransform]:
    """The paper's two pictures of sound, in patches as long as the model's steps."""
    views = {}
    for name in ("wavelet", "STFT"):
        recipe = find_recipe(f"nb-{name}", {"rate_hz": model.rate_hz, "average": True})
        width = max(1, round(model.front_end.step / recipe.settings["hop"]))
        front_end = plan_patches(recipe.front_end, [], {**recipe.settings, "width": width})
        views[name] = replace(front_end, floor_steps=0)
    return views


def mean_spectra(
    study: Study, front_end: PatchTransform, train: list[Entry], moments: dict[str, Moments]
) -> dict[str, Spectra]:
    """Give the classes that have both training patches and moments."""
    names = [*study.labels, BACKGROUND]
    places = {label: place for place, label in enumerate(study.labels)}
    entries = list(dict.fromkeys([*train, *(e for own in moments.values() for e in own)]))
    trained, training, confident = set(train), _Means(), _Means()
    with single_threaded_blas():
        for entry, example in study.library.examples(entries, front_end).items():
            tiles = stored_tiles(example, front_end, tile_steps(front_end), network_steps=0)
            levels = np.vstack([front_end.features(p[None])[own, :, 0] for _, p, own in tiles])
            if entry in trained:
                steps, classes = list_patches(example, places, front_end, first_s=0)
                for place in np.unique(classes).tolist():
                    training.add(names[place], levels[steps[classes == place]])
            for label, own in moments.items():
                if entry in own:
                    steps = (own[entry] / front_end.step_s).astype(int)
                    confident.add(label, levels.take(steps, axis=0, mode="clip"))
    hz = front_end.frequencies_hz
    band = (hz > 0) & (hz < 0.45 * front_end.rate_hz + 1)  # above it, resampling rolls off
    return {
        label: Spectra(hz[band], confident.mean(label)[band], training.mean(label)[band])
        for label in moments
        if confident.counts[label] and training.counts[label]
    }


class _Means:
    def __init__(self) -> None:
        self.counts: dict[str, int] = defaultdict(int)
        self._sums: dict[str, Doubles] = defaultdict(lambda: np.zeros(1))

    def add(self, label: str, rows: np.ndarray) -> None:
        self.counts[label] += len(rows)
        self._sums[label] = self._sums[label] + rows.sum(axis=0, dtype=np.float64)

    def mean(self, label: str) -> Doubles:
        return self._sums[label] / self.counts[label]
