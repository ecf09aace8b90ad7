"""Judging one saved model, one recipe, or several recipes on the same splits."""

from collections.abc import Sequence
from os import PathLike

from wingbeat.core.errors import TrainingError
from wingbeat.core.progress import Progress, no_progress
from wingbeat.evaluation.outcomes import Comparison, Evaluation, gather
from wingbeat.evaluation.protocol import Protocol, Split
from wingbeat.evaluation.study import Study, pass_on
from wingbeat.models.registry import ModelLike, load_model
from wingbeat.training.datasets.corpus import Data
from wingbeat.training.recipes.protocol import check_can_train
from wingbeat.training.recipes.registry import DEFAULT_RECIPE, find_recipe, find_recipes
from wingbeat.training.recipes.settings import SettingsLike

MOST_RECIPES = 40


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
    recipe, settings, background, seed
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
        Is called with each stage's name and size, and gives a function to call after each part.
    """
    protocol = Protocol(folds, repeats, test_share, splits)
    if model is None:
        found = find_recipe(recipe or DEFAULT_RECIPE, settings)
        check_can_train(found, seed)
    elif recipe or settings or background or protocol != Protocol():
        raise TrainingError(
            "A saved model is tested as it is, so it takes no recipe, settings, background or "
            "splits. Give either the model or those."
        )
    loaded = None if model is None else load_model(model)
    study = Study(data, background=background, seed=seed, threshold=threshold, start_stage=progress)
    if loaded:
        labels = study.shared_labels(loaded)
        parts = [Split("all", [], study.new_to(loaded, include_seen=include_seen))]
        words, attempt = "a saved model", study.try_model(loaded, parts)
    else:
        labels, (words, parts) = study.labels, study.split(protocol)
        attempt = study.try_recipe(found, parts)
    report = Evaluation(**vars(gather(study, words, parts, [attempt], labels)))
    pass_on(report.problems, report.notes)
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
    progress: Progress = no_progress,
) -> Comparison:
    """Train and test several recipes on the same splits. The options are those of `evaluate`.

    ``"svm-mfcc:median_s=1:c=10"`` is a recipe with settings of its own.
    """
    protocol = Protocol(folds, repeats, test_share, splits)
    if isinstance(recipes, str) or not 2 <= len(recipes) <= MOST_RECIPES:
        raise TrainingError(f"Give from 2 to {MOST_RECIPES} recipes, or use evaluate for one.")
    found = find_recipes(recipes, settings)
    titles = [recipe.title for recipe in found]
    for recipe in found:
        check_can_train(recipe, seed)
        if titles.count(recipe.title) > 1:
            raise TrainingError(f"{recipe.title} is given twice. Change a setting, or drop one.")
    study = Study(data, background=background, seed=seed, threshold=threshold, start_stage=progress)
    words, parts = study.split(protocol)
    # Recipes on one transform take their turns together, so that it is computed once.
    transforms = [r.name == "auto" or study.design(r, parts[0]).front_end.transform for r in found]
    order = sorted(range(len(found)), key=lambda i: transforms.index(transforms[i]))
    tried = {i: study.try_recipe(found[i], parts) for i in order}
    attempts = [tried[i] for i in sorted(tried)]
    report = Comparison(**vars(gather(study, words, parts, attempts, study.labels)))
    pass_on(report.problems, report.notes)
    return report
