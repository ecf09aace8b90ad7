"""What a model listens to: Algorithm 2 of the wavelet paper, and a test for the microphone."""

from dataclasses import dataclass, field

import numpy as np

from wingbeat.core.errors import TrainingError
from wingbeat.core.events import BACKGROUND
from wingbeat.evaluation.class_spectra import Moments, mean_spectra, viewing_transforms
from wingbeat.evaluation.cross_validation import CandidateRun, CrossValidation
from wingbeat.evaluation.saved_models import scorable_labels, seen_items
from wingbeat.evaluation.spectra import Spectra, correlation, find_peaks
from wingbeat.evaluation.splitting import Split
from wingbeat.evaluation.steady_noise import share_firing_on_noise
from wingbeat.metrics.predictions import Prediction
from wingbeat.metrics.scoring import Doubles
from wingbeat.models.model import Model
from wingbeat.training.datasets.dataset import DatasetItem

_CONFIDENT_SHARE = 0.1
_MIN_PATCHES = 5
_MIN_CORRELATION = 0.4
_MAX_FIRING_SHARE = 0.5


@dataclass(frozen=True)
class ClassExplanation:
    """What one class's most confident test patches, ``patches`` in number, sound like.

    ``peaks_hz`` are where they stand out from other sound, and ``likeness`` is the correlation
    between how they stand out and how the training patches do. ``fires_on_noise`` is the share
    of their recordings whose steady noise alone sets the class off.
    """

    label: str
    patches: int
    spectra: dict[str, Spectra] = field(repr=False)
    peaks_hz: list[float] = field(default_factory=list)
    likeness: float | None = None
    fires_on_noise: float | None = None


def saved_model_split(validation: CrossValidation, model: Model) -> Split:
    """Put the recordings that the model was trained on on one side, and the rest on the other."""
    seen = seen_items(validation, model)
    train = [item for item in validation.items if item in seen]
    test = [item for item in validation.items if item not in seen]
    if not test:
        test = validation.items
        validation.notes.append(
            f"{model.name} was trained on all of these recordings, so its confident patches are "
            "not test patches. Add others, or explain its recipe, for a fair picture."
        )
    elif not any(item.recording.labels for item in train):
        train = validation.items
        validation.notes.append(
            f"These are not the recordings that {model.name} learnt from, so the 'training' "
            "spectra are those of their own labels."
        )
    return Split("all", train, test)


def explain_classes(
    validation: CrossValidation, run: CandidateRun, split: Split
) -> dict[str, ClassExplanation]:
    """Explain each class, and the background, that has examples on both sides of the split."""
    model = run.model
    assert model is not None
    labels = [label for label in scorable_labels(validation, model) if label in validation.labels]
    predictions = dict(zip(split.test, run.predictions, strict=True))
    moments = {label: _most_confident(predictions, label) for label in [*labels, BACKGROUND]}
    views = {
        name: mean_spectra(validation, transform, split.train, moments)
        for name, transform in viewing_transforms(model).items()
    }
    stft = views["STFT"]
    validation.notes += [
        f"{label!r} lacks examples on one side, so is not shown."
        for label in labels
        if label not in stft
    ]
    if not set(stft) - {BACKGROUND}:
        raise TrainingError("No class has examples to show. Label some of the model's classes.")
    classes = {}
    for label in stft:
        patches = sum(map(len, moments[label].values()))
        spectra = {name: view[label] for name, view in views.items()}
        if label == BACKGROUND:
            classes[label] = ClassExplanation(label, patches, spectra)
            continue
        other_sounds_db = _other_sounds_db(stft, label)
        confident_db = stft[label].confident_db - other_sounds_db
        training_db = stft[label].training_db - other_sounds_db
        classes[label] = ClassExplanation(
            label,
            patches,
            spectra,
            peaks_hz=find_peaks(stft[label].frequencies_hz, confident_db),
            likeness=correlation(confident_db, training_db),
            fires_on_noise=share_firing_on_noise(validation, model, label, moments[label]),
        )
    return classes


def microphone_warnings(explanation: ClassExplanation) -> list[str]:
    """Say where the model seems to have learnt the microphone in place of the class."""
    reasons = []
    if (explanation.fires_on_noise or 0) >= _MAX_FIRING_SHARE:
        reasons.append(
            f"steady noise alone sets it off in {explanation.fires_on_noise:.0%} of the recordings "
            "tried. That is right only if the sound itself never stops, like rain"
        )
    if explanation.likeness is not None and explanation.likeness < _MIN_CORRELATION:
        reasons.append(
            "what it is surest of is unlike the training examples "
            f"(correlation {explanation.likeness:.2f})"
        )
    return [
        f"The model may have learned the microphone for {explanation.label!r}: {reason}. "
        "Add recordings without it from the same recorder and place."
        for reason in reasons
    ]


def _most_confident(predictions: dict[DatasetItem, Prediction], label: str) -> Moments:
    """Take the best tenth of the patches that the model gives to the class."""
    scores = {}
    for item, prediction in predictions.items():
        if label in prediction.scores or (prediction.scores and label == BACKGROUND):
            highest = np.max(list(prediction.scores.values()), axis=0)
            confidence = 1 - highest if label == BACKGROUND else prediction.scores[label]
            # Digital silence scores exactly 0, and is no example of anything.
            scores[item] = np.where(highest > 0, confidence, -1)
    if not scores:
        return {}
    values = np.concatenate(list(scores.values()))
    count = max(_MIN_PATCHES, round(_CONFIDENT_SHARE * np.count_nonzero(values > 0.5)))
    shuffled = np.random.default_rng(0).permutation(len(values))  # ties should favour no file
    ranked = shuffled[np.argsort(-values[shuffled], kind="stable")]
    is_chosen = np.zeros(len(values), bool)
    is_chosen[ranked[:count]] = True
    ends = np.cumsum([len(item_scores) for item_scores in scores.values()])
    return {
        item: (np.flatnonzero(chosen) + 0.5) * predictions[item].step_s
        for item, chosen in zip(scores, np.split(is_chosen, ends[:-1]), strict=True)
        if chosen.any()
    }


def _other_sounds_db(spectra: dict[str, Spectra], label: str) -> Doubles:
    """Give the background's training spectrum, or else the mean of the other classes'."""
    others = [BACKGROUND] if BACKGROUND in spectra else [name for name in spectra if name != label]
    return sum((spectra[name].training_db / len(others) for name in others), np.zeros(1))
