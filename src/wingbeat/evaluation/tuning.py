"""Searching a grid of settings by grouped cross-validation."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from wingbeat.core.errors import TrainingError
from wingbeat.core.progress import Advance
from wingbeat.evaluation.cross_validation import CandidateRun, CrossValidation
from wingbeat.evaluation.splitting import Split, SplitOptions
from wingbeat.evaluation.tuning_journal import TuningJournal
from wingbeat.metrics.bootstrap import GroupBootstrap
from wingbeat.metrics.levels import labels_by_level, score_level
from wingbeat.metrics.results import deviation_of_known, mean_of_known
from wingbeat.training.datasets.dataset import DatasetItem
from wingbeat.training.recipes.protocol import Design, Recipe
from wingbeat.training.recipes.registry import find_recipe
from wingbeat.training.recipes.settings import Grid, SettingsLike, as_toml, read_settings

TUNING_METRICS = ("f1", "average_precision")

_MAX_CANDIDATES = 10_000
_DEFAULT_FOLDS = 10


@dataclass(frozen=True)
class Candidate:
    """One combination of settings, with its score in each fold that held something to find.

    ``refusal`` says why it could not be tried.
    """

    settings: dict[str, Any]
    by_fold: list[float | None]
    training_s: float
    refusal: str | None

    @property
    def mean(self) -> float | None:
        return mean_of_known(self.by_fold)

    @property
    def deviation(self) -> float | None:
        return deviation_of_known(self.by_fold)

    @property
    def title(self) -> str:
        pairs = [f"{name}={as_toml(value)}" for name, value in self.settings.items()]
        return " ".join(pairs).replace('"', "")


def expand_grid(recipe_name: str, grid: Grid, settings: SettingsLike) -> list[Recipe]:
    """Give a recipe for each combination of values in ``grid`` and of lists in ``settings``."""
    given = dict(read_settings(settings))
    recipe_table = given.get(find_recipe(recipe_name).name)
    if isinstance(recipe_table, dict):
        merged = given | recipe_table
        given = {name: value for name, value in merged.items() if not isinstance(value, dict)}
    lists = {name: value for name, value in given.items() if isinstance(value, list | tuple)}
    base = find_recipe(recipe_name, {name: given[name] for name in given if name not in lists})
    default_grid = base.tuning_grid()
    grid = {**lists, **grid}
    if not grid:
        grid = {name: values for name, values in default_grid.items() if name not in base.changed}
    choices = [_as_sequence(values) for values in grid.values()]
    count = math.prod(map(len, choices))
    if not 0 < count <= _MAX_CANDIDATES:
        raise TrainingError(
            f"The grid has {count:,} combinations. Give from 1 to {_MAX_CANDIDATES:,}."
        )
    recipes = [
        base.with_settings(dict(zip(grid, values, strict=True))) for values in product(*choices)
    ]
    return list({recipe.title: recipe for recipe in recipes}.values())


class GridSearch:
    """Fits recipes on the same folds of ``items``, and scores them at the most telling ``level``.

    ``resumed`` counts the fits that the journal already held.
    """

    def __init__(
        self,
        validation: CrossValidation,
        items: list[DatasetItem],
        folds: int | None,
        journal: TuningJournal,
    ) -> None:
        truths = [validation.truths[item] for item in items]
        group_count = len({truth.group for truth in truths})
        folds = folds or max(2, min(_DEFAULT_FOLDS, group_count))
        self.plan = validation.split(SplitOptions(folds), items)
        self.level, self._labels = next(iter(labels_by_level(truths, validation.labels).items()))
        self.resumed = 0
        self._validation = validation
        self._journal = journal
        self._split_digests = [_split_digest(validation, split) for split in self.plan.splits]
        self._refusals: dict[str, str] = {}

    def rank(self, recipes: list[Recipe], metric: str) -> list[Candidate]:
        """Do the fits that are left, and give the candidates, best first."""
        fits = self._remaining_fits(recipes)
        advance = self._validation.progress("Searching", len(fits))
        for design, fold in fits:
            try:
                if design.recipe.title not in self._refusals:
                    self._fit(design, fold, advance)
            except TrainingError as error:
                self._refusals[design.recipe.title] = str(error)
            advance()
        candidates = [self._candidate(recipe, metric) for recipe in recipes]
        return sorted(candidates, key=_rank_key)

    def _remaining_fits(self, recipes: list[Recipe]) -> list[tuple[Design, int]]:
        """List the fits that share a front end together, so that it is computed only once."""
        by_front_end = defaultdict(list)
        for recipe, (fold, split) in product(recipes, enumerate(self.plan.splits)):
            if self._key(recipe, fold) in self._journal.fits:
                self.resumed += 1
                continue
            try:
                design = self._validation.design(recipe, split)
                by_front_end[design.front_end.canonical].append((design, fold))
            except TrainingError as error:
                self._refusals[recipe.title] = str(error)
        return [fit for alike in by_front_end.values() for fit in alike]

    def _fit(self, design: Design, fold: int, advance: Advance) -> None:
        run = CandidateRun(design.recipe.title)
        self._validation.run_split(design, self.plan.splits[fold], 0, run, advance, curves=False)
        present: set[str] = set()
        for prediction in run.predictions:
            truth = prediction.truth
            present.update(truth.strong_labels if self.level == "frames" else truth.labels)
        figures = {"seconds": run.seconds["training"][0]}
        if labels := [label for label in self._labels if label in present]:
            bootstrap = GroupBootstrap(run.predictions, splits=1, draws=0)
            overall = score_level(self.level, run.predictions, labels, bootstrap).overall
            figures |= {name: overall[name].value for name in TUNING_METRICS if name in overall}
        self._journal.add(self._key(design.recipe, fold), figures)

    def _candidate(self, recipe: Recipe, metric: str) -> Candidate:
        if refusal := self._refusals.get(recipe.title):
            return Candidate(dict(recipe.changed), [], 0, refusal)
        folds = range(len(self.plan.splits))
        fits = [self._journal.fits[self._key(recipe, fold)] for fold in folds]
        by_fold = [figures.get(metric) for figures in fits]
        training_s = sum(figures["seconds"] for figures in fits)
        return Candidate(dict(recipe.changed), by_fold, training_s, None)

    def _key(self, recipe: Recipe, fold: int) -> str:
        settings = sorted(recipe.settings.items())
        return _digest([self._split_digests[fold], self.level, recipe.name, settings])[:32]


def _as_sequence(values: Any) -> Sequence[Any]:
    return values if isinstance(values, list | tuple | range) else [values]


def _rank_key(candidate: Candidate) -> float:
    return math.inf if candidate.mean is None else -candidate.mean


def _split_digest(validation: CrossValidation, split: Split) -> str:
    """Digest the audio, the labels, the sides and the seed, but not the file names."""

    def describe(item: DatasetItem) -> list[object]:
        labels = [(a.start_s, a.end_s, a.label, a.group) for a in item.recording.annotations]
        return [item.fingerprint.hex(), item.duration_s, item.recording.path.stat().st_size, labels]

    sides = (split.train, split.test, validation.dataset.background)
    return _digest([validation.seed, [list(map(describe, side)) for side in sides]])


def _digest(value: object) -> str:
    # Journals on disk hold digests of exactly this text.
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
