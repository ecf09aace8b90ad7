"""What the built-in model learns from: the sets that may be shipped, and generated audio."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator

import wingbeat
from wingbeat import Annotation, Model
from wingbeat.core.events import UNKNOWN

from .others import OTHER_SOUNDS
from .places import FRAME_S, filtered, placed, through_a_codec
from .signals import RATE_HZ, Signal, add, between, times_s, write_wav
from .wingbeats import FLIGHTS

_CLIP_S = 10.0
_VOICED = {"baby_cry", "chainsaw", "dog_bark", "rooster"}
_OTHER_CLIPS = 180
_FLIGHT_CLIPS = 400
_SPEECH_CLIPS = 140
_REPLAYS = 3
_CANDIDATES = 600
_CANDIDATE_S = 5.0
_CONFUSING_SCORE = 0.5
_CODED_SHARE = 0.5
_FILTERED_SHARE = 0.4
# A fainter flight is left out of training: its label would teach firing on nothing.
_AUDIBLE_DB = 8
_AUDIBLE_CODED_DB = 11

Row = tuple[str, float | None, float | None, str]
Generate = Callable[[Generator, Path], Iterator[Row]]


def real_labels(data: Path) -> list[Annotation]:
    """Every species is "mosquito", and all of ESC-10 is background."""
    with (data / "mosquito/splits.csv").open(encoding="utf-8") as file:
        # Their labels probably miss mosquitoes, which would be taught as background.
        unusable = {
            data / "mosquito" / r["file"] for r in csv.DictReader(file) if r["gold_doubtful"] == "1"
        }
    with (data / "esc10/credits.csv").open(encoding="utf-8") as file:
        unusable |= {
            data / "esc10" / r["file"] for r in csv.DictReader(file) if "Sampling" in r["licence"]
        }
    labels = wingbeat.read_labels(data / "mosquito/labels.csv")
    for row in wingbeat.read_labels(data / "mosquito-phones/labels.csv"):
        label = "background" if row.label == "background" else "mosquito"
        labels.append(replace(row, label=label))
    for row in wingbeat.read_labels(data / "esc10/labels.csv"):
        labels.append(replace(row, label="background", fold=None))
    return [row for row in labels if row.file not in unusable]


def generated_labels(data: Path, folder: Path, mapper: Callable = map) -> list[Annotation]:
    """Generate each kind of audio into ``folder``, unless it is there already, and label it."""
    kinds: dict[str, Generate] = {
        **{make.__name__: partial(_other_sounds, make) for make in OTHER_SOUNDS},
        **{make.__name__: partial(_flights, make) for make in FLIGHTS},
        "replayed": partial(_replayed, data),
        "speech": _speech,
    }
    return [*chain(*mapper(_labels_of, [folder / name for name in kinds], kinds.values()))]


def confusing_labels(scout: Model, folder: Path, mapper: Callable = map) -> list[Annotation]:
    """More of the other sounds, keeping only those that ``scout`` takes for a mosquito."""
    folders = [folder / f"confusing-{make.__name__}" for make in OTHER_SOUNDS]
    kinds = [partial(_confusing, make, scout) for make in OTHER_SOUNDS]
    return [*chain(*mapper(_labels_of, folders, kinds))]


def _labels_of(folder: Path, generate: Generate) -> list[Annotation]:
    table = folder / "labels.csv"
    if not table.exists():
        rows = list(generate(np.random.default_rng(list(folder.name.encode())), folder))
        with table.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("file", "start_s", "end_s", "label"), *rows])
    return wingbeat.read_labels(table)


def _confusing(
    make: Callable[[Generator, float], Signal], scout: Model, rng: Generator, folder: Path
) -> Iterator[Row]:
    for index in range(_CANDIDATES):
        path = folder / f"{index}.wav"
        row = _background(rng, path, make(rng, _CANDIDATE_S))
        if wingbeat.score(path, scout).values.max() > _CONFUSING_SCORE:
            yield row
        else:
            path.unlink()


def _other_sounds(
    make: Callable[[Generator, float], Signal], rng: Generator, folder: Path
) -> Iterator[Row]:
    for index in range(_OTHER_CLIPS):
        yield _background(rng, folder / f"{index}.wav", make(rng, _CLIP_S))


def _speech(rng: Generator, folder: Path) -> Iterator[Row]:
    from .speech import speech_clips  # only generating needs the voices

    for index, samples in enumerate(speech_clips(rng, _SPEECH_CLIPS, _CLIP_S)):
        yield _background(rng, folder / f"{index}.wav", samples)


def _replayed(data: Path, rng: Generator, folder: Path) -> Iterator[Row]:
    """Real voices at other pitches stand in for the animals and machines that ESC-10 lacks."""
    voiced = [row.file for row in real_labels(data) if row.file.parent.name in _VOICED]
    for index, file in enumerate(voiced * _REPLAYS):
        audio = wingbeat.read_audio(file)
        speed = between(rng, 0.4, 0.85) if rng.random() < 0.6 else between(rng, 1.2, 2.5)
        samples = soxr.resample(audio.samples, audio.rate_hz * speed, RATE_HZ)
        yield _background(rng, folder / f"{index}.wav", samples)


def _flights(
    make: Callable[[Generator, float, float], Signal], rng: Generator, folder: Path
) -> Iterator[Row]:
    """Three kinds of microphone are too few to learn what stays the same across them."""
    for index in range(_FLIGHT_CLIPS):
        track = np.zeros(len(times_s(_CLIP_S)))
        flying = np.zeros(int(_CLIP_S / FRAME_S), bool)
        now_s = max(0, rng.uniform(-1, 1.5))
        pitch_hz = between(rng, 250, 900)
        while now_s < _CLIP_S - 1:
            flight_s = min(between(rng, 0.7, 16), _CLIP_S - now_s)
            add(track, now_s, make(rng, flight_s, pitch_hz))
            flying[round(now_s / FRAME_S) : round((now_s + flight_s) / FRAME_S)] = True
            now_s += flight_s + rng.uniform(1, 2.5)
        path = folder / f"{index}.wav"
        is_coded = rng.random() < _CODED_SHARE
        min_db = _AUDIBLE_CODED_DB if is_coded else _AUDIBLE_DB
        clarity_db = between(rng, min_db + 2, 36)
        frames_db = _record(rng, path, track, clarity_db, is_coded, highest_cut_hz=1.3 * pitch_hz)
        nearby_db = np.convolve(frames_db.clip(0), np.ones(5) / 5, "same")
        audible = flying & (nearby_db > min_db)
        doubtful = (flying | (frames_db > 3)) & ~audible  # an echo outlasts its flight
        for label, marks in (("mosquito", audible), (UNKNOWN, doubtful)):
            edges_s = np.flatnonzero(np.diff(marks, prepend=False, append=False)) * FRAME_S
            for start_s, end_s in edges_s.round(3).reshape(-1, 2):
                yield path.name, start_s, end_s, label


def _background(rng: Generator, path: Path, samples: Signal) -> Row:
    is_coded = rng.random() < _CODED_SHARE
    _record(rng, path, samples, between(rng, 8, 45), is_coded, highest_cut_hz=1200)
    return path.name, None, None, "background"


def _record(
    rng: Generator,
    path: Path,
    samples: Signal,
    clarity_db: float,
    is_coded: bool,
    *,
    highest_cut_hz: float,
) -> Signal:
    """Write the clip, and give how far the sound stands above the noise in each frame."""
    mixed, frames_db = placed(rng, samples, clarity_db=clarity_db)
    if rng.random() < _FILTERED_SHARE:
        mixed = filtered(rng, mixed, highest_cut_hz=highest_cut_hz)
    write_wav(path, mixed)
    if is_coded:
        through_a_codec(rng, path)
    return frames_db
