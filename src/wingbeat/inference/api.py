"""Scoring, detecting and classifying one recording from Python."""

from collections.abc import Iterator

from wingbeat.audio.source import AudioLike, open_audio
from wingbeat.core.events import Detection
from wingbeat.core.signals import Scores, join_scores
from wingbeat.inference.best_label import Classification, best_label
from wingbeat.inference.events import find_events
from wingbeat.inference.pipeline import stream_scores
from wingbeat.models.model import Model
from wingbeat.models.registry import ModelLike, load_model
from wingbeat.runtime import available_cores


def score(path: AudioLike, model: ModelLike | None = None) -> Scores:
    """Score every frame of a recording, a file or an `Audio`, for each of the model's labels."""
    return join_scores(list(_scores(path, load_model(model))))


def detect(
    path: AudioLike, model: ModelLike | None = None, *, threshold: float | None = None
) -> list[Detection]:
    """Find the events in a recording, in order of time.

    Parameters
    ----------
    path
        An audio file, or an `Audio`.
    model
        A `Model`, its file or its name. The default is the built-in mosquito model.
    threshold
        Replaces the model's own threshold for every label.

    Examples
    --------
    >>> import numpy as np, wingbeat
    >>> hiss = np.random.default_rng(0).normal(0, 0.1, 80000).astype("float32")
    >>> wingbeat.detect(wingbeat.Audio(hiss, 8000))
    []
    """
    loaded = load_model(model)
    return sorted(find_events(_scores(path, loaded), loaded.rule.with_threshold(threshold)))


def classify(path: AudioLike, model: ModelLike) -> Classification:
    """Give a recording's best label, however low its score."""
    return best_label(_scores(path, load_model(model)))


def score_quietly(path: AudioLike, model: Model, *, threads: int = 1) -> Scores:
    """`score`, for callers that already know of the recording's notes."""
    with open_audio(path) as source:
        return join_scores(list(stream_scores(source, model, threads=threads)))


def _scores(path: AudioLike, model: Model) -> Iterator[Scores]:
    with open_audio(path) as source:
        yield from stream_scores(source, model, threads=available_cores())
    source.warn()
