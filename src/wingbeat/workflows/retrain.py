"""A new model from verdicts, set against the one in use on others that neither learnt from."""

import tempfile
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import numpy as np

from wingbeat.audio.clips import wav_bytes
from wingbeat.core.errors import TrainingError
from wingbeat.core.events import BACKGROUND
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.verdicts import Verdict
from wingbeat.core.wording import counted
from wingbeat.formats.column_choices import ColumnChoices, using_columns
from wingbeat.inference.api import score_without_warnings
from wingbeat.inference.species import Species
from wingbeat.metrics.scoring import TestMetrics, score_predictions
from wingbeat.models.model import Model
from wingbeat.project.detection_set import DetectionSet, Retraining
from wingbeat.project.folder.store import open_project
from wingbeat.project.project import Project
from wingbeat.project.training_split import split_verdicts
from wingbeat.survey.training_audio import TrainingAudio
from wingbeat.survey.training_clips import excerpts, withheld_note
from wingbeat.training.datasets.corpus import Corpus, Data, read_corpus
from wingbeat.training.recipes.registry import find_recipe
from wingbeat.workflows.train import run_training

_MIN_TEST_VERDICTS = 10
_FROM_VERDICTS_ALONE = (
    "The new model learnt from the verdicts alone, and knows only their classes. To keep what the "
    "first one knew, give its labelled recordings to 'wingbeat retrain' or 'wingbeat train'."
)


@dataclass(frozen=True)
class Retrained:
    """``old`` and ``new`` are each model at its thresholds, or None if nothing could test them."""

    model: Model
    trained_on: int
    tested_on: int
    old: TestMetrics | None
    new: TestMetrics | None
    notes: list[str] = field(default_factory=list)

    @property
    def table(self) -> list[tuple[str, ...]]:
        if not (self.old and self.new):
            return []
        header = ("model", "found", "missed", "false", "average precision")
        return [header, _table_row("in use", self.old), _table_row("new", self.new)]

    @property
    def account(self) -> str:
        return (
            f"It learnt from {counted(self.trained_on, 'verdict')}, and was tested on "
            f"{self.tested_on:,} that neither model learnt from."
        )

    @property
    def advice(self) -> str:
        if not (self.old and self.new) or self.tested_on < _MIN_TEST_VERDICTS:
            return "There are too few test verdicts to tell which is better. Audit some clips."
        old = self.old.mistakes
        new = self.new.mistakes
        # Roughly two standard errors of a difference of counts.
        if abs(old - new) <= 2 * (old + new) ** 0.5:
            return f"The new model makes {new} mistakes and the old {old}: no clear difference."
        verdict = "better" if new < old else "worse"
        return f"The new model is {verdict}: {new} mistakes against {old}."


def retrain(
    run: str | PathLike[str],
    *,
    data: Data | None = None,
    recipe: str | None = None,
    seed: int = 0,
    columns: ColumnChoices = None,
    progress: Progress = no_progress,
) -> Retrained:
    """Train on a run's verdicts, and save the model in its ``models`` folder, for `adopt`.

    ``data`` are the first model's labelled recordings. A head on a backbone does not need them,
    since it carries their embeddings.
    """
    with using_columns(columns), open_project(run) as project:
        return retrain_project(project, data=data, recipe=recipe, seed=seed, progress=progress)


def retrain_project(
    project: Project,
    *,
    data: Data | None = None,
    recipe: str | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Retrained:
    """Train on a project's verdicts, and keep the model as its candidate."""
    in_use = project.require_set()
    first = [item for item in project.now.history if not item.retraining][-1]
    split = split_verdicts(project.verdicts_on_sound())
    unreadable: dict[str, str] = {}
    model, notes = _train(project, first, split.training, data, recipe, seed, progress, unreadable)
    training = [verdict for verdict in split.training if verdict.recording not in unreadable]
    learnt_from = frozenset(verdict.recording for verdict in training)
    known = model.training_fingerprints
    learnt = [
        TrainingAudio.of_set_in_use(project),
        TrainingAudio(project, learnt_from, known.fingerprints if known else []),
    ]
    test = [
        verdict
        for verdict in split.test
        if not any(audio.includes(project.now.by_key[verdict.recording]) for audio in learnt)
    ]
    old = _test(project, project.store.model(in_use), project.now.thresholds, test, unreadable)
    new = _test(project, model, model.rule.thresholds, test, unreadable)
    if split.withheld:
        notes.append(withheld_note(split.withheld))
    tested_on = sum(verdict.recording not in unreadable for verdict in test)
    model = replace(model, name=_next_name(project))
    done = Retrained(model, len(training), tested_on, old, new, [*notes, *unreadable.values()])
    summary = f"{done.account} {done.advice}"
    retraining = Retraining(learnt_from, summary, done.table, done.notes)
    project.store.add_model(model, _species_for(model, in_use), retraining)
    project.refresh()
    return done


def _train(
    project: Project,
    first: DetectionSet,
    verdicts: list[Verdict],
    data: Data | None,
    recipe_name: str | None,
    seed: int,
    progress: Progress,
    unreadable: dict[str, str],
) -> tuple[Model, list[str]]:
    """Start from the model of before any retraining, so that no verdict is learnt twice."""
    model = project.store.model(first)
    manifest = model.manifest
    if recipe_name:
        recipe = find_recipe(recipe_name)
    else:
        recipe = find_recipe(manifest.recipe, manifest.settings)
    carries_its_data = bool(model.training_embeddings) and recipe.name == manifest.recipe
    base_model = model if carries_its_data and not data else None
    if not (data or base_model or any(verdict.heard for verdict in verdicts)):
        raise TrainingError(
            "There is nothing to learn from yet. Confirm or draw some calls, outside the audit."
        )
    if not verdicts:
        raise TrainingError(
            "There are no verdicts to learn from: audit clips are never trained on. "
            "Review another queue."
        )
    corpus = read_corpus(data) if data else Corpus()
    annotations = [annotation for item in corpus.recordings for annotation in item.annotations]
    window_s = model.embedder.window_s if model.embedder and not recipe_name else 0
    with tempfile.TemporaryDirectory() as scratch:
        for number, excerpt in enumerate(excerpts(project, verdicts, window_s, unreadable), 1):
            path = Path(scratch, f"{number:05}.wav")
            path.write_bytes(wav_bytes(excerpt.audio))
            annotations += excerpt.annotations(path)
        if all(verdict.recording in unreadable for verdict in verdicts):
            raise TrainingError(f"No judged clip can be read. {next(iter(unreadable.values()))}")
        trained = run_training(
            annotations, recipe, seed=seed, base_model=base_model, progress=progress
        )
    notes = [] if data or base_model else [_FROM_VERDICTS_ALONE]
    notes += corpus.problems + corpus.notes
    return trained.model, notes + [text.replace(scratch, "clip") for text in trained.problems]


def _test(
    project: Project,
    model: Model,
    thresholds: dict[str, float],
    verdicts: list[Verdict],
    unreadable: dict[str, str],
) -> TestMetrics | None:
    window_s = model.embedder.window_s if model.embedder else 0
    cases = []
    for excerpt in excerpts(project, verdicts, window_s, unreadable):
        verdict = excerpt.verdict
        scores = score_without_warnings(excerpt.audio, model)
        values = scores.values
        if excerpt.has_context:
            first = round((verdict.start_s - excerpt.start_s) / scores.step_s)
            stop = round((verdict.end_s - excerpt.start_s) / scores.step_s)
            values = values[first : max(stop, first + 1)]
        best = dict(zip(model.labels, values.max(axis=0, initial=0), strict=True))
        labels = {verdict.label, verdict.heard or verdict.label}
        if labels == {BACKGROUND}:
            labels = {max(best, key=best.__getitem__)}
        for label in sorted(labels):
            score = best.get(label, 0.0)
            cases.append((label == verdict.heard, score, score >= thresholds.get(label, 1)))
    return score_predictions(*map(np.array, zip(*cases, strict=True))) if cases else None


def _species_for(model: Model, in_use: DetectionSet) -> Species:
    """Keep to the user's list, with the classes that the new model adds."""
    if in_use.species.listed is None:
        return Species()
    unlisted = set(in_use.labels) - set(in_use.species.listed)
    return Species([label for label in model.labels if label not in unlisted])


def _next_name(project: Project) -> str:
    endings = [item.name.rpartition("-")[2] for item in project.now.sets if item.retraining]
    numbers = [int(ending) for ending in endings if ending.isdecimal()]
    return f"retrained-{max(numbers, default=0) + 1}"


def _table_row(name: str, metrics: TestMetrics) -> tuple[str, ...]:
    counts = (metrics.true_positives, metrics.false_negatives, metrics.false_positives)
    area = metrics.average_precision
    return (name, *map(str, counts), "-" if area is None else f"{area:.2f}")
