"""What a model listens to: Algorithm 2 of the wavelet paper, and a test for the microphone."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np

from wingbeat.core.atomic import write_atomically
from wingbeat.core.errors import TrainingError
from wingbeat.core.events import BACKGROUND
from wingbeat.core.progress import Progress, no_progress
from wingbeat.evaluation.class_spectra import Moments, mean_spectra, viewing_front_ends
from wingbeat.evaluation.json_form import write_json
from wingbeat.evaluation.microphone import fires_on_steady_noise
from wingbeat.evaluation.protocol import Protocol, Split
from wingbeat.evaluation.study import Attempt, Study, pass_on
from wingbeat.metrics.predictions import Prediction
from wingbeat.metrics.scoring import Doubles
from wingbeat.metrics.spectra import Spectra, find_peaks, likeness
from wingbeat.models.model import Model
from wingbeat.models.registry import ModelLike, load_model
from wingbeat.training.datasets.corpus import Data
from wingbeat.training.datasets.dataset import Entry
from wingbeat.training.recipes.protocol import check_can_train
from wingbeat.training.recipes.registry import DEFAULT_RECIPE, find_recipe
from wingbeat.training.recipes.settings import SettingsLike

_CONFIDENT_SHARE, _FEWEST_PATCHES = 0.1, 5
_LEAST_LIKENESS = 0.4
_MOST_FIRING = 0.5


@dataclass(frozen=True)
class ClassExplanation:
    """``peaks_hz`` are where the ``patches`` most confident ones stand out from other sound.

    ``likeness`` is the correlation between how they stand out and how the training patches do.
    ``fires_on_noise`` is the share of their recordings whose steady noise alone sets the class off.
    """

    label: str
    patches: int
    spectra: dict[str, Spectra] = field(repr=False)
    peaks_hz: list[float] = field(default_factory=list)
    likeness: float | None = None
    fires_on_noise: float | None = None


@dataclass(frozen=True)
class Explanation:
    """``warnings`` say where the model seems to have learned the microphone."""

    model: str
    classes: dict[str, ClassExplanation]
    warnings: list[str]
    notes: list[str]
    problems: list[str]

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the JSON and the picture, and give the latter's path."""
        from wingbeat.reports.figures.spectra import draw_spectra  # Matplotlib is slow to load

        write_json(Path(folder, "explanation.json"), self)
        rows = {label: (own.spectra, own.peaks_hz) for label, own in self.classes.items()}
        with write_atomically(path := Path(folder, "explanation.png")) as file:
            file.write(draw_spectra(rows, f"What {self.model} is most sure of"))
        return path


def explain(
    data: Data,
    model: ModelLike | None = None,
    *,
    recipe: str | None = None,
    settings: SettingsLike = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Explanation:
    """Set the mean spectrum of each class's most confident test patches beside its training's.

    A recipe is trained on half of ``data`` and tested on the rest. For a saved model, the
    recordings that it was trained on are one side and the others are the other.
    """
    if model is None:
        found = find_recipe(recipe or DEFAULT_RECIPE, settings)
        check_can_train(found, seed)
        study, attempt = Study(data, seed=seed, start_stage=progress), Attempt(found.title)
        split = study.split(Protocol(test_share=0.5))[1][0]
        loaded = study.try_design(study.design(found, split), split, 0, attempt, curves=False)
    elif recipe or settings:
        raise TrainingError("Give either a saved model, or a recipe with its settings.")
    else:
        loaded, study = load_model(model), Study(data, seed=seed, start_stage=progress)
        split = _sides_of(loaded, study)
        attempt = study.try_model(loaded, [split])

    labels = [label for label in study.shared_labels(loaded) if label in study.labels]
    tested = dict(zip(split.test, attempt.predictions, strict=True))
    moments = {label: _most_confident(tested, label) for label in [*labels, BACKGROUND]}
    views = {
        name: mean_spectra(study, front_end, split.train, moments)
        for name, front_end in viewing_front_ends(loaded).items()
    }
    classes, warnings = {}, []
    for label in moments:
        if label not in views["STFT"]:
            if label != BACKGROUND:
                study.notes.append(f"{label!r} lacks examples on one side, so is not shown.")
            continue
        spectra = {name: view[label] for name, view in views.items()}
        classes[label] = ClassExplanation(label, sum(map(len, moments[label].values())), spectra)
        if label != BACKGROUND:
            firing = fires_on_steady_noise(study, loaded, label, moments[label])
            classes[label] = _read(classes[label], views["STFT"], firing)
            warnings += _doubts(classes[label])
    if not set(classes) - {BACKGROUND}:
        raise TrainingError("No class has examples to show. Label some of the model's classes.")
    pass_on(study.problems, study.notes + warnings)
    return Explanation(attempt.name, classes, warnings, study.notes, study.problems)


def _sides_of(model: Model, study: Study) -> Split:
    heard = study.heard_by(model)
    train, test = ([e for e in study.entries if (e in heard) == side] for side in (True, False))
    if not test:
        study.notes.append(
            f"{model.name} was trained on all of these recordings, so its confident patches are "
            "not test patches. Add others, or explain its recipe, for a fair picture."
        )
    elif not any(entry.recording.labels for entry in train):
        train = []
        study.notes.append(
            f"These are not the recordings that {model.name} learnt from, so the 'training' "
            "spectra are those of their own labels."
        )
    return Split("all", train or study.entries, test or study.entries)


def _most_confident(tested: dict[Entry, Prediction], label: str) -> Moments:
    """Take the best tenth of the patches that the model gives to the class."""
    scores = {
        entry: 1 - np.max(list(each.scores.values()), 0)
        if label == BACKGROUND
        else each.scores[label]
        for entry, each in tested.items()
        if label in each.scores or (each.scores and label == BACKGROUND)
    }
    if not scores:
        return {}
    # Digital silence scores exactly 0, and is no example of anything.
    sounding = [np.max(list(tested[entry].scores.values()), axis=0) > 0 for entry in scores]
    values = np.where(np.concatenate(sounding), np.concatenate(list(scores.values())), -1)
    count = max(_FEWEST_PATCHES, round(_CONFIDENT_SHARE * np.count_nonzero(values > 0.5)))
    shuffled = np.random.default_rng(0).permutation(len(values))  # ties should favour no file
    chosen = np.zeros(len(values), bool)
    chosen[shuffled[np.argsort(-values[shuffled], kind="stable")[:count]]] = True
    parts = np.split(chosen, np.cumsum([len(own) for own in scores.values()])[:-1])
    return {
        entry: (np.flatnonzero(part) + 0.5) * tested[entry].step_s
        for entry, part in zip(scores, parts, strict=True)
        if part.any()
    }


def _read(own: ClassExplanation, view: dict[str, Spectra], firing: float) -> ClassExplanation:
    others = [view[k] for k in view if k != own.label]
    others = [view[BACKGROUND]] if BACKGROUND in view else others
    spectra = view[own.label]
    usual_db: Doubles = sum((each.training_db / len(others) for each in others), np.zeros(1))
    confident, training = spectra.confident_db - usual_db, spectra.training_db - usual_db
    peaks_hz = find_peaks(spectra.frequencies_hz, confident)
    alike = likeness(confident, training)
    return ClassExplanation(own.label, own.patches, own.spectra, peaks_hz, alike, firing)


def _doubts(own: ClassExplanation) -> list[str]:
    remedy = "Add recordings without it from the same recorder and place."
    doubts = []
    if (own.fires_on_noise or 0) >= _MOST_FIRING:
        doubts.append(
            f"The model may have learned the microphone for {own.label!r}: steady noise alone sets "
            f"it off in {own.fires_on_noise:.0%} of the recordings tried. That is right only if "
            f"the sound itself never stops, like rain. {remedy}"
        )
    if own.likeness is not None and own.likeness < _LEAST_LIKENESS:
        doubts.append(
            f"The model may have learned the microphone for {own.label!r}: what it is surest of "
            f"is unlike the training examples (correlation {own.likeness:.2f}). {remedy}"
        )
    return doubts
