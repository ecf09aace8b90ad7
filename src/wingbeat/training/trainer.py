"""Training from start to end: measure, load, fit, validate, refit, export."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from wingbeat.core.errors import TrainingError, WingbeatWarning
from wingbeat.models.model import Model
from wingbeat.runtime import single_threaded_blas
from wingbeat.training.corpus import Corpus, Data, read_corpus
from wingbeat.training.loading import list_jobs, load_examples
from wingbeat.training.profile import profile_classes
from wingbeat.training.recipes import Plan, find_recipe

StartStage = Callable[[str, int], Callable[[], None]]
"""Is told a stage's name and size, and gives the function to call after each of its parts."""

MOST_CLASSES = 1000
_PROBLEMS_SHOWN = 20


@dataclass(frozen=True)
class Trained:
    """``problems`` name the inputs that were left out; ``notes`` lose nothing."""

    model: Model
    problems: list[str]
    notes: list[str]


def train(
    data: Data,
    recipe: str = "wavelet",
    *,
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
        "wavelet", or "mel" for the same network on mel bands.
    background
        A folder of recordings with no target in them, to learn from and to mix in.
    seed
        The same data and seed give the same model on the same machine.
    steps
        How many batches to learn from. The default grows with the number of classes.

    A recording that cannot be used is left out, with a `WingbeatWarning` that says why.
    """
    trained = run_training(data, recipe, background=background, seed=seed, steps=steps)
    for message in trained.problems + trained.notes:
        warnings.warn(message, WingbeatWarning, stacklevel=2)
    return trained.model


def run_training(
    data: Data,
    recipe: str,
    *,
    background: str | PathLike[str] | None = None,
    seed: int = 0,
    steps: int | None = None,
    plan: Plan | None = None,
    start_stage: StartStage = lambda name, size: lambda: None,
) -> Trained:
    """`train`, with progress and with what went wrong. ``plan`` replaces the recipe's settings."""
    make_plan = find_recipe(recipe)
    if not (find_spec("torch") and find_spec("onnx")):
        raise TrainingError(
            "Training needs PyTorch, which detecting does not. In Wingbeat's folder, use "
            "'uv run --extra train wingbeat train ...', or add it with: pip install \".[train]\""
        )
    if not 0 <= seed < 2**63 or (steps is not None and steps < 2):
        raise TrainingError("The seed must be 0 or more, and the steps 2 or more.")
    corpus = read_corpus(data)
    jobs = list_jobs(corpus, None if background is None else Path(background))
    named = {label for recording in corpus.recordings for label in recording.labels}
    if len(named) > MOST_CLASSES:
        raise TrainingError(
            f"The labels name {len(named)} classes, over the limit of {MOST_CLASSES}. "
            "Check that the label column holds species, not notes or numbers."
        )
    with single_threaded_blas():
        advance = start_stage("Reading recordings", len(jobs))
        plan = plan or make_plan(profile_classes(corpus.recordings))
        examples = load_examples(jobs, plan.front_end, corpus, advance)
        usable = {label for example in examples for label in example.labels}
        if not usable:
            raise _nothing_to_learn(corpus)
        corpus.problems += [
            f"The class {label!r} has no usable recording, so the model lacks it."
            for label in sorted(named - usable)
        ]
        from wingbeat.training.learning import learn  # PyTorch takes seconds to load

        model = learn(examples, plan, recipe, seed=seed, steps=steps, start_stage=start_stage)
    return Trained(model, corpus.problems, corpus.notes)


def _nothing_to_learn(corpus: Corpus) -> TrainingError:
    if not corpus.problems:
        return TrainingError("No recording has a label but 'background'. Label some of the target.")
    lines = ["No labelled recording could be used:", *corpus.problems[:_PROBLEMS_SHOWN]]
    if (more := len(corpus.problems) - _PROBLEMS_SHOWN) > 0:
        lines.append(f"... and {more} more.")
    return TrainingError("\n".join(lines))
