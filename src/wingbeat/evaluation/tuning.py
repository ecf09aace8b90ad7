"""Searching a grid of settings by grouped cross-validation."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from wingbeat.core.errors import TrainingError
from wingbeat.core.progress import Progress, no_progress
from wingbeat.evaluation.outcomes import Evaluation, gather
from wingbeat.evaluation.protocol import Protocol, Split
from wingbeat.evaluation.study import Attempt, Study, pass_on
from wingbeat.evaluation.tuning_folder import Candidate, Journal, write_ranking
from wingbeat.metrics.levels import judge_level, levels_for
from wingbeat.metrics.resampling import Resampler
from wingbeat.training.datasets.corpus import Data
from wingbeat.training.recipes.protocol import DEFAULT_THRESHOLD, Design, Recipe, check_can_train
from wingbeat.training.recipes.registry import find_recipe
from wingbeat.training.recipes.settings import SettingsLike, read_settings, setting_name

MOST_CANDIDATES = 10_000

Grid = Mapping[str, Sequence[Any]]

_METRICS = ("f1", "average_precision")
_USUAL_GRIDS: dict[str | None, Grid] = {
    None: {"bands": [64, 128], "median_s": [0, 1]},
    "cnn": {"width": [1, 10], "kernel": [3, 5], "filters": [16, 32], "dense": [64, 128]},
    "head": {"c": [0.3, 1, 3], "gamma": [0.5, 1, 2]},
    "mlp": {"dense": [128, 256, 512], "layers": [2, 3]},
}
_CLASSICAL_GRID = {"width": [1, 10]}
_USUAL_DIMENSIONS = {"pca": [21, 51, 100, 195], "rfe": [24, 56, 88, 152]}


@dataclass(frozen=True)
class Tuning:
    """``candidates`` are ranked, best first, by ``metric`` at ``level``.

    ``test`` judges the best on the recordings that the search never saw, if any were set aside.
    ``resumed`` counts the fits that an earlier run had done.
    """

    recipe: str
    protocol: str
    level: str
    metric: str
    candidates: list[Candidate]
    test: Evaluation | None
    resumed: int
    notes: list[str]
    problems: list[str]

    @property
    def best(self) -> dict[str, Any]:
        """Ready to be `train`'s ``settings``."""
        return self.candidates[0].settings


def tune(
    data: Data,
    recipe: str,
    grid: Grid | None = None,
    *,
    settings: SettingsLike = None,
    output: str | PathLike[str] | None = None,
    folds: int | None = None,
    test_share: float | None = None,
    metric: str = "f1",
    background: str | PathLike[str] | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Tuning:
    """Try every combination of settings on the same folds, at a threshold of 0.5.

    Parameters
    ----------
    grid
        The values to try for each setting. Lists in ``settings`` are searched too. With neither,
        a small grid that suits the recipe is used.
    output
        A folder for the ranking and for ``best.toml``. Each fit is recorded there as it ends, so
        a search that is run again, or with a wider grid, does only what is left.
    folds
        The default is ten, or as many as there are groups.
    test_share
        The share of recordings to keep out of the search, and to test its winner on.
    metric
        "f1" or "average_precision".

    The other options are those of `train`.
    """
    if (metric := setting_name(metric)) not in _METRICS:
        raise TrainingError(f"There is no metric {metric!r}. Choose from: {', '.join(_METRICS)}.")
    recipes = _expand(recipe, grid or {}, settings)
    check_can_train(recipes[0], seed)
    protocols = Protocol(folds), Protocol(test_share=test_share)
    journal = Journal(Path(output) if output else None)
    study = Study(
        data, background=background, seed=seed, threshold=DEFAULT_THRESHOLD, start_stage=progress
    )
    outer = study.split(protocols[1])[1][0] if test_share else None
    searched = outer.train if outer else study.entries
    groups = len({study.truths[entry].group for entry in searched})
    words, splits = study.split(Protocol(folds or max(2, min(10, groups))), searched)
    level, labels = next(
        iter(levels_for([study.truths[e] for e in searched], study.labels).items())
    )

    search = _Search(study, splits, level, labels, journal)
    candidates = search.run(recipes, metric)
    if candidates[0].mean is None:
        raise TrainingError(f"No candidate could be judged. {candidates[0].refusal or ''}".strip())
    study.notes += [f"Not tried: {each.refusal}" for each in candidates if each.refusal]
    test = None
    if outer:
        attempt = study.try_recipe(find_recipe(recipes[0].name, candidates[0].settings), [outer])
        apart = "the recordings that the search never saw"
        test = Evaluation(**vars(gather(study, apart, [outer], [attempt], study.labels)))
    if output:
        write_ranking(Path(output), recipes[0].name, metric, candidates)
        if test:
            test.save(output)
    pass_on(study.problems, study.notes)
    return Tuning(
        *(recipes[0].name, words, level, metric, candidates, test, search.resumed),
        *(study.notes, study.problems),
    )


def _expand(name: str, grid: Grid, settings: SettingsLike) -> list[Recipe]:
    plain, typed = find_recipe(name), read_settings(settings)
    if plain.name == "auto":
        raise TrainingError("auto is itself a search. Name a recipe to tune, such as wavelet.")
    typed = {**typed, **typed.get(plain.name, {})} if plain.name in typed else typed
    lists = {k: own for k, own in typed.items() if isinstance(own, list | tuple)}
    fixed = {k: own for k, own in typed.items() if k not in lists and k != plain.name}
    if plain.name in typed:
        fixed = {k: own for k, own in fixed.items() if not isinstance(own, dict)}
    base = find_recipe(name, fixed)
    if not (grid := {**lists, **grid}):
        usual = dict(_USUAL_GRIDS.get(base.classifier, _CLASSICAL_GRID))
        if sizes := _USUAL_DIMENSIONS.get(base.settings.get("reduction", "")):
            usual["dimensions"] = sizes
        grid = {key: own for key, own in usual.items() if key not in base.changed}
    grid = {k: own if isinstance(own, list | tuple | range) else [own] for k, own in grid.items()}
    if not 0 < (count := math.prod(map(len, grid.values()))) <= MOST_CANDIDATES:
        raise TrainingError(
            f"The grid has {count:,} combinations. Give from 1 to {MOST_CANDIDATES:,}."
        )
    recipes = [base.with_settings(dict(zip(grid, v, strict=True))) for v in product(*grid.values())]
    return list({recipe.title: recipe for recipe in recipes}.values())


class _Search:
    def __init__(
        self, study: Study, splits: list[Split], level: str, labels: list[str], journal: Journal
    ) -> None:
        self._study, self._splits, self._journal = study, splits, journal
        self._level, self._labels = level, labels
        self._digests = [_digest(study, split) for split in splits]
        self.resumed = 0

    def run(self, recipes: list[Recipe], metric: str) -> list[Candidate]:
        refusals: dict[str, str] = {}
        waiting: dict[object, list[tuple[Design, int]]] = {}
        for recipe, fold in product(recipes, range(len(self._splits))):
            if self._key(recipe, fold) in self._journal.done:
                self.resumed += 1
                continue
            try:
                designed = self._study.design(recipe, self._splits[fold])
                waiting.setdefault(designed.front_end.transform, []).append((designed, fold))
            except TrainingError as error:
                refusals[recipe.title] = str(error)
        # Fits on one transform take their turns together, so that it is computed once.
        fits = [fit for same in waiting.values() for fit in same]
        advance = self._study.start_stage("Searching", len(fits))
        for designed, fold in fits:
            try:
                if designed.recipe.title not in refusals:
                    self._fit(designed, fold)
            except TrainingError as error:
                refusals[designed.recipe.title] = str(error)
            advance()
        candidates = [self._candidate(each, metric, refusals.get(each.title)) for each in recipes]
        return sorted(candidates, key=lambda each: np.inf if each.mean is None else -each.mean)

    def _fit(self, designed: Design, fold: int) -> None:
        attempt = Attempt(designed.recipe.title)
        self._study.try_design(designed, self._splits[fold], 0, attempt, curves=False)
        truths = [each.truth for each in attempt.predictions]
        present = {k for t in truths for k in (t.spans if self._level == "frames" else t.labels)}
        figures = {"seconds": attempt.seconds["training"][0]}
        if labels := [label for label in self._labels if label in present]:
            resampler = Resampler(attempt.predictions, splits=1, draws=0)
            overall = judge_level(self._level, attempt.predictions, labels, resampler).overall
            figures |= {name: overall[name].value for name in _METRICS if name in overall}
        self._journal.add(self._key(designed.recipe, fold), figures)

    def _candidate(self, recipe: Recipe, metric: str, refusal: str | None) -> Candidate:
        folds = range(0 if refusal else len(self._splits))
        done = [self._journal.done[self._key(recipe, fold)] for fold in folds]
        seconds = sum(own["seconds"] for own in done)
        return Candidate(dict(recipe.changed), [own.get(metric) for own in done], seconds, refusal)

    def _key(self, recipe: Recipe, fold: int) -> str:
        what = [self._digests[fold], self._level, recipe.name, sorted(recipe.settings.items())]
        return hashlib.sha256(json.dumps(what).encode()).hexdigest()[:32]


def _digest(study: Study, split: Split) -> str:
    """Changes with the audio, the labels, the sides and the seed, but not with file names."""
    sides = [
        [
            (
                *(entry.fingerprint.hex(), entry.duration_s, entry.recording.path.stat().st_size),
                [(a.start_s, a.end_s, a.label, a.group) for a in entry.recording.annotations],
            )
            for entry in side
        ]
        for side in (split.train, split.test, study.library.background)
    ]
    return hashlib.sha256(json.dumps([study.seed, sides]).encode()).hexdigest()
