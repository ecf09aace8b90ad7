"""Searching for a recipe's best settings."""

from os import PathLike
from pathlib import Path

from wingbeat.core.errors import TrainingError
from wingbeat.core.progress import Progress, no_progress
from wingbeat.evaluation.cross_validation import CrossValidation
from wingbeat.evaluation.splitting import SplitOptions, SplitPlan
from wingbeat.evaluation.tuning import TUNING_METRICS, GridSearch, expand_grid
from wingbeat.evaluation.tuning_journal import TuningJournal
from wingbeat.formats.column_choices import ColumnChoices, using_columns
from wingbeat.reports.evaluation.report import Evaluation
from wingbeat.reports.evaluation.tuning import Tuning
from wingbeat.training.datasets.corpus import Data
from wingbeat.training.recipes.protocol import DEFAULT_THRESHOLD, check_can_train
from wingbeat.training.recipes.registry import find_recipe
from wingbeat.training.recipes.settings import Grid, SettingsLike, setting_name
from wingbeat.workflows.notes import warn_caller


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
    columns: ColumnChoices = None,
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
    metric = setting_name(metric)
    if metric not in TUNING_METRICS:
        choices = ", ".join(TUNING_METRICS)
        raise TrainingError(f"There is no metric {metric!r}. Choose from: {choices}.")
    recipes = expand_grid(recipe, grid or {}, settings)
    check_can_train(recipes[0], seed)
    SplitOptions(folds)  # an impossible number fails now, not after the audio is read
    test_options = SplitOptions(test_share=test_share)
    journal = TuningJournal(Path(output) if output else None)
    with using_columns(columns):
        validation = CrossValidation(
            data, background=background, seed=seed, threshold=DEFAULT_THRESHOLD, progress=progress
        )
    test_split = validation.split(test_options).splits[0] if test_share else None
    searched = test_split.train if test_split else validation.items
    search = GridSearch(validation, searched, folds, journal)
    candidates = search.rank(recipes, metric)
    winner = candidates[0]
    if winner.mean is None:
        raise TrainingError(f"No candidate could be judged. {winner.refusal or ''}".strip())
    validation.notes += [
        f"Not tried: {candidate.refusal}" for candidate in candidates if candidate.refusal
    ]
    test = None
    if test_split:
        plan = SplitPlan("the recordings that the search never saw", [test_split])
        run = validation.run_recipe(find_recipe(recipes[0].name, winner.settings), plan.splits)
        test = Evaluation.from_runs(validation, plan, [run], validation.labels)
    tuning = Tuning(
        recipe=recipes[0].name,
        protocol=search.plan.description,
        level=search.level,
        metric=metric,
        candidates=candidates,
        test=test,
        resumed=search.resumed,
        notes=validation.notes,
        problems=validation.problems,
    )
    if output:
        tuning.save(output)
    warn_caller(tuning.problems + tuning.notes)
    return tuning
