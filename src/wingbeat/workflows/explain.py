"""Showing which frequencies a model listens to."""

from wingbeat.core.errors import TrainingError
from wingbeat.core.progress import Progress, no_progress
from wingbeat.evaluation.cross_validation import CrossValidation
from wingbeat.evaluation.explanation import explain_classes, microphone_warnings, saved_model_split
from wingbeat.evaluation.splitting import SplitOptions
from wingbeat.formats.column_choices import ColumnChoices, using_columns
from wingbeat.models.registry import ModelLike, load_model
from wingbeat.reports.evaluation.explanation import Explanation
from wingbeat.training.datasets.corpus import Data
from wingbeat.training.recipes.protocol import check_can_train
from wingbeat.training.recipes.registry import DEFAULT_RECIPE, find_recipe
from wingbeat.training.recipes.settings import SettingsLike
from wingbeat.workflows.notes import warn_caller


def explain(
    data: Data,
    model: ModelLike | None = None,
    *,
    recipe: str | None = None,
    settings: SettingsLike = None,
    seed: int = 0,
    columns: ColumnChoices = None,
    progress: Progress = no_progress,
) -> Explanation:
    """Set the mean spectrum of each class's most confident test patches beside its training's.

    A recipe is trained on half of ``data`` and tested on the rest. For a saved model, the
    recordings that it was trained on are one side and the others are the other.
    """
    with using_columns(columns):
        if model is None:
            found_recipe = find_recipe(recipe or DEFAULT_RECIPE, settings)
            check_can_train(found_recipe, seed)
            validation = CrossValidation(data, seed=seed, progress=progress)
            [split] = validation.split(SplitOptions(test_share=0.5)).splits
            run = validation.run_recipe(found_recipe, [split], curves=False)
        elif recipe or settings:
            raise TrainingError("Give either a saved model, or a recipe with its settings.")
        else:
            model = load_model(model)
            validation = CrossValidation(data, seed=seed, progress=progress)
            split = saved_model_split(validation, model)
            run = validation.run_model(model, [split])
    classes = explain_classes(validation, run, split)
    warnings = [text for explained in classes.values() for text in microphone_warnings(explained)]
    warn_caller(validation.problems + validation.notes + warnings)
    return Explanation(run.name, classes, warnings, validation.notes, validation.problems)
