"""Testing one saved model, one recipe, or several recipes on the same splits."""

from collections.abc import Sequence
from os import PathLike

from wingbeat.core.errors import TrainingError
from wingbeat.core.progress import Progress, no_progress
from wingbeat.evaluation.cross_validation import CrossValidation
from wingbeat.evaluation.saved_models import scorable_items, scorable_labels
from wingbeat.evaluation.splitting import SplitOptions, SplitPlan
from wingbeat.formats.column_choices import ColumnChoices, using_columns
from wingbeat.models.registry import ModelLike, load_model
from wingbeat.reports.evaluation.report import Comparison, Evaluation
from wingbeat.training.datasets.corpus import Data
from wingbeat.training.recipes.protocol import check_can_train
from wingbeat.training.recipes.registry import DEFAULT_RECIPE, find_recipe, find_recipes
from wingbeat.training.recipes.settings import SettingsLike
from wingbeat.workflows.notes import warn_caller

_MAX_RECIPES = 40


def evaluate(
    data: Data,
    model: ModelLike | None = None,
    *,
    recipe: str | None = None,
    settings: SettingsLike = None,
    folds: int | None = None,
    repeats: int | None = None,
    test_share: float | None = None,
    splits: str | PathLike[str] | None = None,
    threshold: float | None = None,
    background: str | PathLike[str] | None = None,
    seed: int = 0,
    include_seen: bool = False,
    columns: ColumnChoices = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Test a saved model on labelled audio, or train and test a recipe on splits of it.

    Parameters
    ----------
    data
        Labelled recordings, as for `train`.
    model
        A `Model`, its file or its name. Recordings that it was trained on are left out, unless
        ``include_seen`` is set.
    recipe, settings, background, seed, columns
        As for `train`. With neither a model nor a recipe, the default recipe is tested.
    folds
        So many folds by group. The default is the table's own folds, or else five.
    repeats, test_share
        So many random hold-outs in place of folds, each of this share (by default a half).
    splits
        A table with a ``file`` column, and a column of ``train`` and ``test`` for each split.
    threshold
        Replaces the models' own thresholds.
    progress
        Is told how far the work is, and can cancel it. See `wingbeat.core.progress`.
    """
    split_options = SplitOptions(folds, repeats, test_share, splits)
    with using_columns(columns):
        if model is None:
            found_recipe = find_recipe(recipe or DEFAULT_RECIPE, settings)
            check_can_train(found_recipe, seed)
            validation = CrossValidation(
                data, background=background, seed=seed, threshold=threshold, progress=progress
            )
            labels = validation.labels
            plan = validation.split(split_options)
            run = validation.run_recipe(found_recipe, plan.splits)
        elif recipe or settings or background or split_options != SplitOptions():
            raise TrainingError(
                "A saved model is tested as it is, so it takes no recipe, settings, background or "
                "splits. Give either the model or those."
            )
        else:
            model = load_model(model)
            validation = CrossValidation(data, seed=seed, threshold=threshold, progress=progress)
            labels = scorable_labels(validation, model)
            items = scorable_items(validation, model, include_seen=include_seen)
            plan = SplitPlan.test_only("a saved model", items)
            run = validation.run_model(model, plan.splits)
    report = Evaluation.from_runs(validation, plan, [run], labels)
    warn_caller(report.problems + report.notes)
    return report


def compare(
    data: Data,
    recipes: Sequence[str],
    *,
    settings: SettingsLike = None,
    folds: int | None = None,
    repeats: int | None = None,
    test_share: float | None = None,
    splits: str | PathLike[str] | None = None,
    threshold: float | None = None,
    background: str | PathLike[str] | None = None,
    seed: int = 0,
    columns: ColumnChoices = None,
    progress: Progress = no_progress,
) -> Comparison:
    """Train and test several recipes on the same splits. The options are those of `evaluate`.

    ``"svm-mfcc:median_s=1:c=10"`` is a recipe with settings of its own.
    """
    split_options = SplitOptions(folds, repeats, test_share, splits)
    if isinstance(recipes, str) or not 2 <= len(recipes) <= _MAX_RECIPES:
        raise TrainingError(f"Give from 2 to {_MAX_RECIPES} recipes, or use evaluate for one.")
    found_recipes = find_recipes(recipes, settings)
    titles = [recipe.title for recipe in found_recipes]
    for recipe in found_recipes:
        check_can_train(recipe, seed)
        if titles.count(recipe.title) > 1:
            raise TrainingError(f"{recipe.title} is given twice. Change a setting, or drop one.")
    with using_columns(columns):
        validation = CrossValidation(
            data, background=background, seed=seed, threshold=threshold, progress=progress
        )
        plan = validation.split(split_options)
    runs = validation.run_recipes(found_recipes, plan.splits)
    report = Comparison.from_runs(validation, plan, runs, validation.labels)
    warn_caller(report.problems + report.notes)
    return report
