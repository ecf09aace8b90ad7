"""Playing a model the steady noise of a recording, to see whether it has learnt the microphone."""

import numpy as np

from wingbeat.core.signals import Audio, Floats
from wingbeat.evaluation.class_spectra import Moments, viewing_transforms
from wingbeat.evaluation.cross_validation import CrossValidation
from wingbeat.inference.api import score_without_warnings
from wingbeat.models.model import Model
from wingbeat.training.datasets.examples import Example

_MAX_RECORDINGS = 8
_NOISE_S = 10
_MIN_FRAMES = 30
# Calls come and go, so the floor is read low down. For noise, it is this much of the mean.
_FLOOR_QUANTILE = 0.25
_FLOOR_SHARE = -np.log(1 - _FLOOR_QUANTILE)
_HANN_ENERGY = 0.375


def share_firing_on_noise(
    validation: CrossValidation, model: Model, label: str, moments: Moments
) -> float:
    """Give the share of recordings whose steady noise the model takes for ``label``.

    It tries those with the most ``moments``. The noise is made afresh from each one's spectrum, so
    it keeps the microphone's colour and hum, but none of the sounds that come and go.
    """
    transform = viewing_transforms(model)["STFT"]
    items = sorted(moments, key=lambda item: -len(moments[item]))[:_MAX_RECORDINGS]
    column = list(validation.spellings(model.labels).values()).index(label)
    threshold = model.rule.thresholds[model.labels[column]]
    rng = np.random.default_rng(0)
    fired = []
    for example in validation.dataset.examples(items, transform).values():
        floor = _noise_floor(example, label, transform.stride)
        noise = Audio(_shaped_noise(floor, _NOISE_S * model.rate_hz, rng), model.rate_hz)
        scores = score_without_warnings(noise, model).values[:, column]
        fired.append(np.median(scores) >= threshold)
    return float(np.mean(fired))


def _noise_floor(example: Example, label: str, stride: int) -> Floats:
    usable = example.power.max(axis=0) > 0
    if label in example.strong_labels:
        between_calls = usable & ~example.strong_labels[label].repeat(stride)[: len(usable)]
        if between_calls.sum() >= _MIN_FRAMES:
            usable = between_calls
    return np.asarray(np.quantile(example.power[:, usable], _FLOOR_QUANTILE, axis=1) / _FLOOR_SHARE)


def _shaped_noise(power: Floats, length: int, rng: np.random.Generator) -> Floats:
    spectrum = np.fft.rfft(rng.normal(size=length))
    gains = np.sqrt(power / (_HANN_ENERGY * 2 * len(power)))
    spectrum *= np.interp(np.linspace(0, len(power), len(spectrum)), np.arange(len(power)), gains)
    return np.fft.irfft(spectrum, length).astype(np.float32)
