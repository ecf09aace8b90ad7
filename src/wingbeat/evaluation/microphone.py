"""Playing a model the steady noise of a recording without the animal."""

import numpy as np

from wingbeat.core.signals import Audio, Floats
from wingbeat.evaluation.class_spectra import Moments, viewing_front_ends
from wingbeat.evaluation.study import Study
from wingbeat.inference.api import score_without_warnings
from wingbeat.models.model import Model
from wingbeat.training.datasets.examples import Example

_MOST_RECORDINGS = 8
_NOISE_S = 10
_FEWEST_FRAMES = 30
# Calls come and go, so the floor is read low down. For noise, it is this much of the mean.
_FLOOR_QUANTILE = 0.25
_FLOOR_SHARE = -np.log(1 - _FLOOR_QUANTILE)
_HANN_ENERGY = 0.375


def fires_on_steady_noise(study: Study, model: Model, label: str, moments: Moments) -> float:
    """The share of the recordings with most ``moments`` whose noise the model takes for ``label``.

    The noise is made afresh from each one's spectrum, so it keeps the microphone's colour and hum,
    but none of the sounds that come and go.
    """
    front_end = viewing_front_ends(model)["STFT"]
    entries = sorted(moments, key=lambda entry: -len(moments[entry]))[:_MOST_RECORDINGS]
    column = list(study.spelt_here(model.labels).values()).index(label)
    threshold, rng = model.rule.thresholds[model.labels[column]], np.random.default_rng(0)
    fired = []
    for example in study.library.examples(entries, front_end).values():
        floor = _floor(example, label, front_end.stride)
        noise = Audio(_noise(floor, _NOISE_S * model.rate_hz, rng), model.rate_hz)
        fired.append(np.median(score_without_warnings(noise, model).values[:, column]) >= threshold)
    return float(np.mean(fired))


def _floor(example: Example, label: str, stride: int) -> Floats:
    frames = example.power.max(axis=0) > 0
    if label in example.timed:
        free = frames & ~example.timed[label].repeat(stride)[: len(frames)]
        frames = free if free.sum() >= _FEWEST_FRAMES else frames
    return np.asarray(np.quantile(example.power[:, frames], _FLOOR_QUANTILE, axis=1) / _FLOOR_SHARE)


def _noise(power: Floats, length: int, rng: np.random.Generator) -> Floats:
    spectrum = np.fft.rfft(rng.normal(size=length))
    gains = np.sqrt(power / (_HANN_ENERGY * 2 * len(power)))
    spectrum *= np.interp(np.linspace(0, len(power), len(spectrum)), np.arange(len(power)), gains)
    return np.fft.irfft(spectrum, length).astype(np.float32)
