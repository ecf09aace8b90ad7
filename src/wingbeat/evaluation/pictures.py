"""Pictures of a user's recordings and labels."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from wingbeat.audio.source import open_audio, read_excerpt
from wingbeat.core.errors import AudioError, LabelError, WingbeatError, WingbeatWarning
from wingbeat.core.events import BACKGROUND, Annotation
from wingbeat.core.signals import Scores, join_scores
from wingbeat.evaluation.study import pass_on
from wingbeat.formats.labels import read_labels
from wingbeat.inference.pipeline import stream_scores
from wingbeat.models.model import Model
from wingbeat.models.registry import ModelLike, load_model
from wingbeat.reports.figures.canvas import check_picture_path, save_picture
from wingbeat.reports.figures.classes import draw_classes
from wingbeat.reports.figures.recording import draw_recording
from wingbeat.training.datasets.corpus import Data, read_corpus

LONGEST_S = 600.0

_USUAL_S = 30.0
_MOST_SAMPLES = 60_000_000


def plot_recording(
    path: str | PathLike[str],
    *,
    output: str | PathLike[str],
    labels: Sequence[str | PathLike[str]] = (),
    model: ModelLike | None = None,
    start_s: float = 0.0,
    end_s: float | None = None,
) -> Path:
    """Draw a recording's waveform, spectrogram and scalogram, by default its first 30 s.

    Each of ``labels``, a table or a label file, gives a track; the default is a ``.txt`` file of
    the recording's name. A ``model`` adds its scores. ``output`` is a PNG, SVG or PDF file.
    """
    file, length_s = Path(path), _USUAL_S if end_s is None else end_s - start_s
    if not (0 <= start_s < 1e9 and 0 < length_s <= LONGEST_S):
        raise WingbeatError(
            f"The start must be 0 or more, and the end up to {LONGEST_S:g} s after it."
        )
    check_picture_path(Path(output))
    loaded = None if model is None else load_model(model)
    with open_audio(file) as source:
        if length_s * source.rate_hz > _MOST_SAMPLES:
            most_s = _MOST_SAMPLES / source.rate_hz
            raise AudioError(f"At the rate of {file}, a picture holds {most_s:.0f} s. Draw less.")
    audio = read_excerpt(file, start_s, length_s)
    if not len(audio.samples):
        raise AudioError(f"{file} ends before {start_s:g} s. Give an earlier start.")
    if end_s is None and source.expected_s > start_s + length_s + 1:
        words = f"{length_s:g} s of {source.expected_s:,.0f} s are drawn. Give an end for more."
        warnings.warn(words, WingbeatWarning, stacklevel=2)
    sheets = [Path(each) for each in ([labels] if isinstance(labels, str | PathLike) else labels)]
    if not sheets and file.with_suffix(".txt").is_file():
        sheets = [file.with_suffix(".txt")]
    tracks = [(sheet.stem, _labels_of(file, sheet)) for sheet in sheets]
    end_s = start_s + audio.duration_s
    scored = (_scores(file, loaded, start_s, end_s), loaded.rule) if loaded else None
    return save_picture(Path(output), draw_recording, audio, start_s, file.name, tracks, scored)


def plot_classes(data: Data, *, output: str | PathLike[str]) -> Path:
    """Draw how many recordings each class has and, where labels have times, how many events."""
    check_picture_path(Path(output))
    corpus = read_corpus(data)
    if not corpus.recordings:
        raise LabelError("\n".join([*corpus.problems, "There are no labels to count."]))
    recordings = Counter(k for each in corpus.recordings for k in each.labels or [BACKGROUND])
    events, seconds = Counter[str](), defaultdict[str, float](float)
    for recording in corpus.recordings:
        for label in recording.labels:
            for start_s, end_s in set(recording.spans_s(label)):
                events[label] += 1
                seconds[label] += end_s - start_s
    counts: dict[str, dict[str, float]] = {"Recordings": dict(sorted(recordings.items()))}
    if events:
        counts |= {"Labelled events": dict(events), "Labelled seconds": seconds}
    pass_on(corpus.problems, corpus.notes)
    return save_picture(Path(output), draw_classes, counts)


def _labels_of(file: Path, sheet: Path) -> list[Annotation]:
    said = read_labels(sheet)
    namesakes = [
        a for a in said if a.file is None or a.file.stem.casefold() == file.stem.casefold()
    ]
    real = os.path.realpath(file)
    own = [a for a in namesakes if a.file and os.path.realpath(a.file) == real] or namesakes
    if said and (not own or len({each.file for each in own}) > 1):
        raise LabelError(f"{sheet} does not name {file}. Check the paths in its file column.")
    return [each for each in own if each.label != BACKGROUND]


def _scores(file: Path, model: Model, start_s: float, end_s: float) -> Scores:
    """Scan from the very start, so that the scores are those that `detect` has."""
    pieces: list[Scores] = []
    with open_audio(file) as source:
        for piece in stream_scores(source, model):
            pieces = [*pieces, piece] if pieces and pieces[-1].end_s > start_s else [piece]
            if piece.end_s >= end_s:
                break
    return join_scores(pieces)
