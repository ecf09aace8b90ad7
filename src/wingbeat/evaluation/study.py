"""Labelled recordings on which recipes and saved models are tried."""

import time
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from os import PathLike
from pathlib import Path

from wingbeat.audio.fingerprint import find_copies
from wingbeat.core.errors import AudioError, TrainingError, WingbeatWarning
from wingbeat.core.parallel import map_in_threads
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.runtime import available_cores, single_threaded_blas
from wingbeat.core.signals import Scores
from wingbeat.core.wording import some
from wingbeat.evaluation.protocol import Protocol, Split, make_splits
from wingbeat.formats.text import label_key
from wingbeat.inference.api import score_without_warnings
from wingbeat.inference.species import split_name
from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.metrics.predictions import Prediction, Truth, from_scores
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import Model
from wingbeat.models.training_fingerprints import unpack_training_fingerprints
from wingbeat.training.datasets.corpus import UNNAMED, Data, LabelledRecording, read_corpus
from wingbeat.training.datasets.dataset import Entry, Library, link_recordings
from wingbeat.training.datasets.examples import score_example
from wingbeat.training.fit import Learnt, learn
from wingbeat.training.recipes.auto import choose
from wingbeat.training.recipes.protocol import Design, Recipe, check_can_train
from wingbeat.workflows.train import MOST_CLASSES, check_classes


@dataclass
class Attempt:
    """One contender's predictions. ``seconds`` lists, for each stage, its time in each split."""

    name: str
    predictions: list[Prediction] = field(default_factory=list)
    curves: list[LearningCurves] = field(default_factory=list)
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    method: list[str] = field(default_factory=list)


class Study:
    def __init__(
        self,
        data: Data,
        *,
        background: str | PathLike[str] | None = None,
        seed: int = 0,
        threshold: float | None = None,
        start_stage: Progress = no_progress,
    ) -> None:
        EventRule({}).with_threshold(threshold)  # an impossible one fails now, not after training
        self.seed, self.threshold, self.start_stage = seed, threshold, start_stage
        corpus = read_corpus(data)
        check_classes(corpus)
        self.library = Library(corpus, Path(background) if background else None, start_stage)
        self.notes, self.problems = self.library.notes, self.library.problems
        self.entries = self.library.entries
        if not self.entries:
            raise self.library.nothing_usable()
        everything = self.entries + self.library.background
        prints = [entry.fingerprint for entry in everything]
        numbers = link_recordings([entry.recording for entry in everything], prints)
        self._groups = dict(zip(everything, numbers, strict=True))
        self.truths = {
            e: as_truth(e.recording, e.duration_s, self._groups[e]) for e in self.entries
        }
        self.labels = sorted({label for truth in self.truths.values() for label in truth.labels})
        pairs = zip(everything, find_copies(prints, prints), strict=True)
        self.notes += [
            f"{entry.recording.path} has the same audio as {everything[first].recording.path}, so "
            "the two are never on different sides of a split."
            for entry, first in pairs
            if first is not None and everything[first] is not entry
        ]

    def split(
        self, protocol: Protocol, among: Sequence[Entry] | None = None, usual_folds: int = 5
    ) -> tuple[str, list[Split]]:
        if not self.labels:
            raise self.library.nothing_usable()
        groups = {entry: self._groups[entry] for entry in among or self.entries}
        return make_splits(
            protocol, groups, seed=self.seed, notes=self.notes, usual_folds=usual_folds
        )

    def design(self, recipe: Recipe, split: Split) -> Design:
        """Even the band and the sample rate come from the training side alone."""
        with single_threaded_blas():
            return choose(recipe, self.library, split.train, self.seed).design

    def try_recipe(self, recipe: Recipe, splits: list[Split]) -> Attempt:
        check_can_train(recipe, self.seed)
        attempt, advance = Attempt(recipe.title), self.start_stage(recipe.title, len(splits))
        for index, split in enumerate(splits):
            self.try_design(self.design(recipe, split), split, index, attempt, curves=True)
            advance()
        return attempt

    def try_design(
        self, designed: Design, split: Split, index: int, attempt: Attempt, *, curves: bool
    ) -> Model:
        """Train on one side, and add the predictions for the other to ``attempt``."""
        tested = {self._groups[entry] for entry in split.test}
        train = split.train + [e for e in self.library.background if self._groups[e] not in tested]
        # Whichever recipe comes first should not be charged for loading its libraries.
        if not designed.backbone:
            import_module("torch._dynamo" if designed.recipe.needs_torch else "sklearn.ensemble")
        with single_threaded_blas():
            examples = self.library.examples(train + split.test, designed.front_end)
            seen = [examples[entry] for entry in train if entry in examples]
            if not any(example.labels for example in seen):
                raise self.library.nothing_usable()
            started_s = time.perf_counter()
            try:
                learnt: Learnt = learn(
                    seen, designed, seed=self.seed, threshold=self.threshold, curves=curves
                )
            except TrainingError as error:
                raise TrainingError(f"{designed.recipe.title}, {split.name}: {error}") from error
            trained_s, model = time.perf_counter(), learnt.model

            def score(entry: Entry) -> Scores | None:
                return score_example(examples[entry], model) if entry in examples else None

            scores = list(map_in_threads(score, split.test, threads=available_cores()))
        attempt.seconds["features"].append(self.library.transform_s)
        attempt.seconds["training"].append(trained_s - started_s)
        attempt.seconds["prediction"].append(time.perf_counter() - trained_s)
        attempt.curves += filter(None, [learnt.curves])
        attempt.method = attempt.method or [f"In {split.name}: {n}" for n in model.card.data[1:]]
        attempt.predictions += [
            self._prediction(entry, index, own, model)
            for entry, own in zip(split.test, scores, strict=True)
        ]
        return model

    def try_model(self, model: Model, splits: list[Split]) -> Attempt:
        """Scan each tested recording once, as `detect` would."""

        def score(entry: Entry) -> Scores | AudioError:
            try:
                return score_without_warnings(entry.recording.path, model, threads=threads)
            except AudioError as error:
                return error

        entries = list(dict.fromkeys(entry for split in splits for entry in split.test))
        threads = max(1, available_cores() // len(entries))
        attempt, advance = Attempt(model.name), self.start_stage("Scanning", len(entries))
        scores, started_s = {}, time.perf_counter()
        with single_threaded_blas():
            results = map_in_threads(score, entries, threads=available_cores())
            for entry, result in zip(entries, results, strict=True):
                if isinstance(result, AudioError):
                    self.problems.append(f"{result} It counts as having no detections.")
                else:
                    scores[entry] = result
                advance()
        attempt.seconds["scanning"].append(time.perf_counter() - started_s)
        attempt.predictions = [
            self._prediction(entry, index, scores.get(entry), model)
            for index, split in enumerate(splits)
            for entry in split.test
        ]
        return attempt

    def spelt_here(self, labels: Sequence[str]) -> dict[str, str]:
        """Give the reference's spelling of each label, or its own if the reference lacks it."""
        here = {label_key(label): label for label in self.labels}
        names = {label: map(label_key, (label, *split_name(label))) for label in labels}
        return {
            k: next((here[name] for name in own if name in here), k) for k, own in names.items()
        }

    def shared_labels(self, model: Model) -> list[str]:
        """The model's labels as the reference spells them; some must be the reference's."""
        labels = sorted(self.spelt_here(model.labels).values())
        strangers = [label for label in self.labels if label not in labels]
        if strangers and len(strangers) == len(self.labels):
            raise TrainingError(
                f"{model.name} finds {some(labels)}, but the labels name {some(strangers)}. "
                "Give the classes the model's names, or call them 'background'."
            )
        if strangers:
            self.notes.append(
                f"{model.name} does not know {some(strangers)}, which are not judged."
            )
        # Thousands of classes that nobody labelled would bury those that can be judged.
        return [k for k in labels if k in self.labels] if len(labels) > MOST_CLASSES else labels

    def heard_by(self, model: Model) -> set[Entry]:
        """The recordings that the model was trained on, and all others of their groups."""
        if not model.heard:
            self.notes.append(
                f"{model.name} does not say what it was trained on. Make sure that it was not "
                "these recordings."
            )
            return set()
        heard = unpack_training_fingerprints(model.heard)
        copies = find_copies([entry.fingerprint for entry in self.entries], heard.fingerprints)
        groups = {
            self._groups[entry]
            for entry, copy in zip(self.entries, copies, strict=True)
            if copy is not None or ((name := entry.recording.group) and heard.has_group(name))
        }
        return {entry for entry in self.entries if self._groups[entry] in groups}

    def new_to(self, model: Model, *, include_seen: bool) -> list[Entry]:
        """The recordings on which the model can be tested fairly, or all if the user insists."""
        heard = self.heard_by(model)
        what = f"{model.name} was trained on {len(heard)} of the {len(self.entries)} recordings"
        what += ", on copies of them or on their groups"
        if heard and include_seen:
            self.notes.append(f"{what}. They are included, so these figures are too good.")
        elif len(heard) == len(self.entries):
            raise TrainingError(
                f"{what}, so none is left for a fair test. Give other recordings, test its recipe "
                f"with --recipe {model.manifest.recipe}, or insist with --include-seen."
            )
        elif heard:
            self.notes.append(f"{what}. Those are left out.")
        return [entry for entry in self.entries if include_seen or entry not in heard]

    def _prediction(
        self, entry: Entry, split: int, scores: Scores | None, model: Model
    ) -> Prediction:
        if scores is None:
            return Prediction(self.truths[entry], split)
        rule, names = model.rule.with_threshold(self.threshold), self.spelt_here(model.labels)
        return from_scores(self.truths[entry], split, scores, rule, names)


def as_truth(recording: LabelledRecording, duration_s: float, group: int) -> Truth:
    untimed = recording.weak_labels
    # Raven lists a selection once for each view, and people paste rows twice.
    spans = {k: sorted(set(recording.spans_s(k))) for k in sorted(recording.labels - untimed)}
    return Truth(recording.path, duration_s, group, spans, untimed, recording.spans_s(UNNAMED))


def pass_on(problems: list[str], notes: list[str]) -> None:
    """Tell the caller of a public function what the command line would print."""
    for message in problems + notes:
        warnings.warn(message, WingbeatWarning, stacklevel=3)
