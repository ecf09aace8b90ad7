"""Comparing people's labels with a reference and with each other, beside a model."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from wingbeat.core.errors import LabelError, TrainingError
from wingbeat.core.progress import Progress, no_progress
from wingbeat.evaluation.agreement import measure_agreement, read_person, run_person
from wingbeat.evaluation.cross_validation import CrossValidation
from wingbeat.evaluation.saved_models import scorable_items, scorable_labels
from wingbeat.evaluation.splitting import SplitOptions, SplitPlan
from wingbeat.formats.column_choices import ColumnChoices, using_columns
from wingbeat.models.registry import ModelLike, load_model
from wingbeat.reports.evaluation.report import Agreement
from wingbeat.training.datasets.corpus import Data
from wingbeat.training.recipes.registry import find_recipe
from wingbeat.training.recipes.settings import SettingsLike
from wingbeat.workflows.notes import warn_caller

People = Sequence[str | PathLike[str]] | Mapping[str, Data]


def agreement(
    reference: Data,
    people: People,
    *,
    model: ModelLike | None = None,
    recipe: str | None = None,
    settings: SettingsLike = None,
    folds: int | None = None,
    repeats: int | None = None,
    test_share: float | None = None,
    splits: str | PathLike[str] | None = None,
    threshold: float | None = None,
    seed: int = 0,
    include_seen: bool = False,
    columns: ColumnChoices = None,
    progress: Progress = no_progress,
) -> Agreement:
    """Score people's labels against a reference and against each other.

    Parameters
    ----------
    reference
        The labels taken as true, as for `train`.
    people
        Each person's table or folder of label files, listed or by name. Their recordings are
        found among the reference's by path, or else by name. Only those that all labelled count.
    model, recipe
        A saved model, or a recipe trained on splits of the reference, to stand beside them.

    The other options are those of `evaluate`.
    """
    split_options = SplitOptions(folds, repeats, test_share, splits)
    if (model and recipe) or (settings and not recipe):
        raise TrainingError("Give either a saved model, or a recipe with its settings.")
    found_recipe = find_recipe(recipe, settings) if recipe else None
    model = None if model is None else load_model(model)
    people = _by_name(people)
    with using_columns(columns):
        validation = CrossValidation(reference, seed=seed, threshold=threshold, progress=progress)
        if not validation.labels:
            raise validation.dataset.nothing_usable()
        labelled = {name: read_person(validation, name, data) for name, data in people.items()}
    items = validation.items
    if model:
        items = scorable_items(validation, model, include_seen=include_seen)
    items = [item for item in items if all(item in labels for labels in labelled.values())]
    if not items:
        raise LabelError("No recording was labelled by everyone. Leave out a person.")

    plan = SplitPlan.test_only("the recordings that everyone labelled", items)
    if found_recipe or split_options != SplitOptions():
        plan = validation.split(split_options, items)
    reference_run = run_person(validation, "reference", validation.truths, plan.splits)
    people_runs = [run_person(validation, name, labelled[name], plan.splits) for name in people]
    model_runs = []
    if model:
        scorable_labels(validation, model)  # refuses a model that knows none of the classes
        model_runs.append(validation.run_model(model, plan.splits))
    if found_recipe:
        model_runs.append(validation.run_recipe(found_recipe, plan.splits))
    measured = measure_agreement([reference_run, *people_runs], model_runs, validation.labels)
    runs = people_runs + model_runs
    report = Agreement.from_runs(validation, plan, runs, validation.labels, **vars(measured))
    warn_caller(report.problems + report.notes)
    return report


def _by_name(people: People) -> Mapping[str, Data]:
    """Name each person after their file, or by its whole path if two files share a name."""
    if isinstance(people, str | PathLike):
        people = [people]
    if not people:
        raise LabelError("Give the labels of at least one person besides the reference.")
    if isinstance(people, Mapping):
        return people
    stems = [Path(path).stem for path in people]
    named = {}
    for stem, path in zip(stems, people, strict=True):
        name = stem if stems.count(stem) == 1 else str(path)
        named[name] = path
    return named
