"""Scoring, detecting and classifying one recording from Python."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from wingbeat.audio.source import AudioLike, open_audio
from wingbeat.core.errors import WingbeatWarning
from wingbeat.core.events import Detection
from wingbeat.core.runtime import available_cores
from wingbeat.core.signals import Scores, join_scores
from wingbeat.core.wording import some
from wingbeat.inference.best_label import Classification, LabelTally
from wingbeat.inference.events import EventFinder, find_events
from wingbeat.inference.pipeline import stream_scores
from wingbeat.inference.species import Allowed, Species, SpeciesLike, choose_species, keep_allowed
from wingbeat.models.model import Model
from wingbeat.models.registry import ModelLike, load_model


def score(path: AudioLike, model: ModelLike | None = None) -> Scores:
    """Score every frame of a recording, a file or an `Audio`, for each of the model's labels."""
    with _scanning(path, load_model(model), Species()) as (scores, _):
        # A long recording's embeddings would fill the memory.
        return join_scores([replace(piece, embeddings=None) for piece in scores])


def detect(
    path: AudioLike,
    model: ModelLike | None = None,
    *,
    threshold: float | None = None,
    species: SpeciesLike = None,
    range_threshold: float | None = None,
    expect: SpeciesLike = None,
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
    species
        Only these classes: names, or a text file of them.
    range_threshold
        How likely BirdNET's range model must find a bird, at the position and date in the file's
        header, for it to be reported. The default is 0.03, and 0 reports all. A warning names
        the other birds that score high.
    expect
        Species to report although the range model does not expect them: names, or a file.

    Examples
    --------
    >>> import numpy as np, wingbeat
    >>> hiss = np.random.default_rng(0).normal(0, 0.1, 80000).astype("float32")
    >>> wingbeat.detect(wingbeat.Audio(hiss, 8000))
    []
    """
    loaded = load_model(model)
    rule = loaded.rule.with_threshold(threshold)
    chosen = choose_species(loaded, species, range_threshold, expect)
    with _scanning(path, loaded, chosen) as (scores, allowed):
        detections = sorted(find_events(scores, rule))
    _warn_of(chosen.unexpected(detections, allowed))
    return keep_allowed(detections, allowed)


def classify(path: AudioLike, model: ModelLike, *, expect: SpeciesLike = None) -> Classification:
    """Give a recording's best label, however low its score. ``expect`` is as in `detect`."""
    loaded = load_model(model)
    chosen = choose_species(loaded, expect=expect)
    tally = LabelTally()
    finder = EventFinder(loaded.rule)
    detections: list[Detection] = []
    with _scanning(path, loaded, chosen) as (scores, allowed):
        for piece in scores:
            tally.add(piece)
            detections += finder.add(piece)
    _warn_of(chosen.unexpected([*detections, *finder.finish()], allowed))
    return tally.best(allowed)


def score_without_warnings(path: AudioLike, model: Model, *, threads: int = 1) -> Scores:
    """Do as `score` does, for callers that already know of the recording's notes."""
    with open_audio(path) as source:
        return join_scores(list(stream_scores(source, model, threads=threads)))


def _warn_of(unexpected: Iterable[Detection]) -> None:
    if labels := sorted({found.label for found in unexpected}):
        message = (
            f"{some(labels)} scored high, but was left out as unexpected at that place and week. "
            "If it does live there, add it with expect=."
        )
        warnings.warn(message, WingbeatWarning, stacklevel=3)


@contextmanager
def _scanning(
    path: AudioLike, model: Model, species: Species
) -> Iterator[tuple[Iterator[Scores], Allowed]]:
    with open_audio(path) as source:
        allowed = species.allowed(
            lambda: model, source.provenance.position, source.provenance.start
        )
        yield stream_scores(source, model, threads=available_cores()), allowed
    source.warn()
