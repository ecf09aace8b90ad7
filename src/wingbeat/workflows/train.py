"""Training from start to end: check, measure, load, fit, validate, refit, export."""

import warnings
from dataclasses import dataclass, replace
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from wingbeat.core.errors import TrainingError, WingbeatWarning
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.runtime import single_threaded_blas
from wingbeat.models.model import Model
from wingbeat.models.registry import list_backbones, load_backbone
from wingbeat.training.datasets.corpus import Corpus, Data, read_corpus
from wingbeat.training.datasets.dataset import Library
from wingbeat.training.fit import design, learn
from wingbeat.training.recipes.auto import PULL_ADVICE, Choice, choose
from wingbeat.training.recipes.convnet.plan import Plan
from wingbeat.training.recipes.registry import DEFAULT_RECIPE, Recipe, SettingsLike, find_recipe

MOST_CLASSES = 1000


@dataclass(frozen=True)
class Trained:
    """``problems`` name the inputs that were left out; ``notes`` lose nothing."""

    model: Model
    problems: list[str]
    notes: list[str]


def train(
    data: Data,
    recipe: str = DEFAULT_RECIPE,
    *,
    settings: SettingsLike = None,
    background: str | PathLike[str] | None = None,
    seed: int = 0,
    steps: int | None = None,
) -> Model:
    """Train a detector.

    Parameters
    ----------
    data
        A labels table, a folder of class folders, a folder of audio with Audacity or Raven
        files, or `Annotation`s that name their files.
    recipe
        One of `list_recipes`. The default, "auto", tries those that are installed and picks one.
    settings
        Changes to its `recipe_settings`, by name or as a TOML file.
    background
        A folder of recordings with no target in them, to learn from and to mix in.
    seed
        The same data and seed give the same model on the same machine.
    steps
        Short for the setting of that name: how many batches "wavelet" or "mel" learns from.

    A recording that cannot be used is left out, with a `WingbeatWarning` that says why.
    """
    found = find_recipe(recipe, settings).with_settings({} if steps is None else {"steps": steps})
    trained = run_training(data, found, background=background, seed=seed)
    for message in trained.problems + trained.notes:
        warnings.warn(message, WingbeatWarning, stacklevel=2)
    return trained.model


def run_training(
    data: Data,
    recipe: Recipe,
    *,
    background: str | PathLike[str] | None = None,
    seed: int = 0,
    plan: Plan | None = None,
    before: Model | None = None,
    start_stage: Progress = no_progress,
) -> Trained:
    """`train`, with progress and with what went wrong. ``plan`` replaces the recipe's settings.

    A head also learns the lessons of the one ``before``.
    """
    check_can_train(recipe, seed)
    corpus = read_corpus(data)
    named = check_classes(corpus)
    with single_threaded_blas():
        library = Library(corpus, None if background is None else Path(background), start_stage)
        if plan:
            choice = Choice(design(recipe, [], plan))
        else:
            choice = choose(recipe, library, library.entries, seed, start_stage)
        designed = choice.design
        if before:
            designed = replace(designed, before=before, front_end=before.front_end)
        loaded = library.examples(library.entries + library.background, designed.front_end)
        usable = {label for example in loaded.values() for label in example.labels}
        if not (usable or before):
            raise library.nothing_usable()
        library.problems += [
            f"The class {label!r} has no usable recording, so the model lacks it."
            for label in sorted(named - usable)
        ]
        learnt = learn(list(loaded.values()), designed, seed=seed, start_stage=start_stage)
    manifest = learnt.model.manifest
    manifest = replace(manifest, card=replace(manifest.card, choice=choice.account))
    return Trained(replace(learnt.model, manifest=manifest), library.problems, library.notes)


def check_can_train(recipe: Recipe, seed: int) -> None:
    if recipe.classifier == "head" and recipe.name not in list_backbones():
        load_backbone(recipe.name)  # says how to get it
    needed = {} if recipe.classifier in (None, "head") else {"sklearn": "scikit-learn"}
    needed = {"torch": "PyTorch", **needed} if recipe.needs_torch else needed
    if lacking := [name for module, name in needed.items() if not find_spec(module)]:
        raise TrainingError(
            f"Training needs {' and '.join(lacking)}, which detecting does not. In Wingbeat's "
            "folder, use 'uv run --extra train wingbeat ...', or install with: "
            'pip install ".[train]"'
            + (f". Or do without: {PULL_ADVICE}" if recipe.name == "auto" else "")
        )
    if not 0 <= seed < 2**63:
        raise TrainingError("The seed must be 0 or more.")


def check_classes(corpus: Corpus) -> set[str]:
    named = {label for recording in corpus.recordings for label in recording.labels}
    if len(named) > MOST_CLASSES:
        raise TrainingError(
            f"The labels name {len(named)} classes, over the limit of {MOST_CLASSES}. "
            "Check that the label column holds species, not notes or numbers."
        )
    return named
