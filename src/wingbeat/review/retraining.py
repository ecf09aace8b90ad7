"""A new model from verdicts, set against the old one on others that neither learnt from."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import xxhash

from wingbeat.audio.clips import wav_bytes
from wingbeat.audio.fingerprint import find_copies, fingerprint
from wingbeat.batch.collection import Collection
from wingbeat.batch.lessons import excerpts, lesson_clips, teachable
from wingbeat.core.errors import AudioError, TrainingError
from wingbeat.core.events import BACKGROUND
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.verdicts import UNSURE, Verdict
from wingbeat.features.embedder import Embedder
from wingbeat.inference.api import score_without_warnings
from wingbeat.metrics.scoring import average_precision
from wingbeat.models.model import Model
from wingbeat.models.training_fingerprints import unpack_training_fingerprints
from wingbeat.training.datasets.corpus import Data, read_corpus
from wingbeat.training.recipes.registry import find_recipe
from wingbeat.workflows.train import run_training

_KEPT_APART_SHARE = 0.2
_FEWEST_TO_COMPARE = 10


@dataclass(frozen=True)
class Showing:
    """One model on the test verdicts, at its own thresholds."""

    found: int
    missed: int
    false_detections: int
    average_precision: float | None


@dataclass(frozen=True)
class Retrained:
    """``old`` and ``new`` are None if no verdict was left to test on."""

    model: Model
    trained_on: int
    tested_on: int
    old: Showing | None
    new: Showing | None
    notes: list[str] = field(default_factory=list)

    @property
    def table(self) -> list[tuple[str, ...]]:
        rows = [
            (
                name,
                *map(str, (own.found, own.missed, own.false_detections)),
                "-" if own.average_precision is None else f"{own.average_precision:.2f}",
            )
            for name, own in (("in use", self.old), ("new", self.new))
            if own
        ]
        return [("model", "found", "missed", "false", "average precision"), *rows] if rows else []

    @property
    def account(self) -> str:
        return (
            f"It learnt from {self.trained_on:,} verdict(s), and was tested on {self.tested_on:,} "
            "that neither model learnt from."
        )

    @property
    def advice(self) -> str:
        if not (self.old and self.new) or self.tested_on < _FEWEST_TO_COMPARE:
            return "There are too few test verdicts to tell which is better. Audit some clips."
        old, new = (own.missed + own.false_detections for own in (self.old, self.new))
        # Roughly two standard errors of a difference of counts.
        if abs(old - new) <= 2 * (old + new) ** 0.5:
            return f"The new model makes {new} mistakes and the old {old}: no clear difference."
        return (
            f"The new model is {'better' if new < old else 'worse'}: {new} mistakes against {old}."
        )


def split_verdicts(verdicts: Sequence[Verdict]) -> tuple[list[Verdict], list[Verdict]]:
    """Give those to learn from and those to test on. No recording has both.

    A fifth of the recordings is kept apart for good.
    """
    decided, lessons = [each for each in verdicts if each.answer != UNSURE], teachable(verdicts)
    # Someone who has just begun cannot spare a class's only recordings.
    kept = [
        each
        for each in lessons
        if xxhash.xxh32_intdigest(each.recording.encode()) > _KEPT_APART_SHARE * 2**32
    ]
    lacking = {each.heard for each in lessons} - {each.heard for each in kept}
    taught = {each.recording for each in [*kept, *(own for own in lessons if own.heard in lacking)]}
    return [v for v in lessons if v.recording in taught], [
        v for v in decided if v.recording not in taught
    ]


def retrain(
    collection: Collection,
    first: Model,
    *,
    data: Data | None = None,
    recipe: str | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Retrained:
    """``first`` is the model from before any retraining. ``data`` are its own labelled recordings,
    which a head on a backbone does not need, since it carries their embeddings.
    """
    notes: list[str] = []
    verdicts = [each for each in collection.verdicts() if each.recording in collection.by_key]
    lessons, tests = split_verdicts(verdicts)
    found = find_recipe(
        recipe or first.manifest.recipe, None if recipe else first.manifest.settings
    )
    before = first if first.lessons and not data and found.name == first.manifest.recipe else None
    if not (data or before or any(each.heard for each in lessons)):
        raise TrainingError(
            "There is nothing to learn from yet. Confirm or draw some calls, outside the audit."
        )
    if not lessons:
        raise TrainingError(
            "There are no verdicts to learn from: audit clips are never trained on. "
            "Review another queue."
        )
    if not (data or before):
        notes.append(
            "The new model learnt from the verdicts alone, and knows only their classes. "
            "To keep what the first one knew, give its labelled recordings to "
            "'wingbeat retrain' or 'wingbeat train'."
        )
    labels = (
        [own for each in read_corpus(data).recordings for own in each.annotations] if data else []
    )
    window_s = first.front_end.step_s if isinstance(first.front_end, Embedder) and not recipe else 0
    with tempfile.TemporaryDirectory() as scratch:
        for path, audio, own in lesson_clips(collection, lessons, Path(scratch), window_s, notes):
            path.write_bytes(wav_bytes(audio))
            labels += own
        trained = run_training(labels, found, seed=seed, start_stage=progress, before=before)
    notes += [text.replace(scratch, "clip") for text in trained.problems]
    tests = _new_to([collection.model, trained.model], tests, collection)
    old, new = (
        _showing(model, rule, collection, tests, notes)
        for model, rule in (
            (collection.model, collection.rule.thresholds),
            (trained.model, trained.model.rule.thresholds),
        )
    )
    return Retrained(trained.model, len(lessons), len(tests), old, new, list(dict.fromkeys(notes)))


def _new_to(models: list[Model], verdicts: list[Verdict], collection: Collection) -> list[Verdict]:
    """People scan the very recordings that they trained on."""
    known = [
        own
        for model in models
        if model.heard
        for own in unpack_training_fingerprints(model.heard).fingerprints
    ]
    prints = {}
    with tempfile.TemporaryDirectory() as scratch:
        for key in {each.recording for each in verdicts} if known else ():
            try:
                audio = next(collection.cut(collection.by_key[key], [(0, 10)]))[1]
            except AudioError:
                continue
            (path := Path(scratch, "start.wav")).write_bytes(wav_bytes(audio))
            prints[key] = fingerprint(path)
    copies = dict(zip(prints, find_copies(list(prints.values()), known), strict=True))
    return [each for each in verdicts if copies.get(each.recording) is None]


def _showing(
    model: Model,
    thresholds: dict[str, float],
    collection: Collection,
    tests: list[Verdict],
    notes: list[str],
) -> Showing | None:
    window_s = model.front_end.step_s if isinstance(model.front_end, Embedder) else 0
    cases = []
    for verdict, start_s, audio in excerpts(collection, tests, window_s, notes):
        scores = score_without_warnings(audio, model)
        first, last = (
            round((own - start_s) / scores.step_s) for own in (verdict.start_s, verdict.end_s)
        )
        best = scores.values[slice(None) if window_s else slice(first, max(last, first + 1))].max(
            axis=0, initial=0
        )
        named = {verdict.label, verdict.heard or verdict.label}
        for label in {model.labels[best.argmax()]} if named == {BACKGROUND} else named:
            score = best[model.labels.index(label)] if label in thresholds else 0.0
            cases.append((label == verdict.heard, score >= thresholds.get(label, 1), score))
    if not cases:
        return None
    truth, said, values = (np.array(own) for own in zip(*cases, strict=True))
    area = average_precision(truth, values) if 0 < truth.sum() < len(truth) else None
    return Showing(
        int((truth & said).sum()), int((truth & ~said).sum()), int((said & ~truth).sum()), area
    )
