"""What the built-in model learns from: the sets that may be shipped, and generated audio."""

import csv
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr

import wingbeat
from wingbeat import Annotation

from . import sounds

_CLIP_S = 10.0
_VOICED = {"baby_cry", "chainsaw", "dog_bark", "rooster"}
_CLIPS = {"other": 70, "music": 140, "drone": 260, "speech": 140, "mosquito": 320}
_PHONE_SHARE = 0.5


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
    for each in wingbeat.read_labels(data / "mosquito-phones/labels.csv"):
        labels.append(each if each.label == "background" else replace(each, label="mosquito"))
    for each in wingbeat.read_labels(data / "esc10/labels.csv"):
        labels.append(replace(each, label="background", fold=None))
    return [each for each in labels if each.file not in unusable]


def generated_labels(data: Path, folder: Path) -> list[Annotation]:
    """Generate audio into ``folder``, unless it is there already, and give its labels."""
    table = folder / "labels.csv"
    if not table.exists():
        rows = _generate(data, folder)
        with table.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("file", "start_s", "end_s", "label"), *rows])
    return wingbeat.read_labels(table)


def _generate(data: Path, folder: Path) -> list[tuple[str, float | None, float | None, str]]:
    from .speech import speech_clips  # only generating needs the voices

    rng = np.random.default_rng(0)
    rows: list[tuple[str, float | None, float | None, str]] = []

    def save(name: str, samples: sounds.Signal, clarity_db: float) -> None:
        sounds.write_wav(folder / name, sounds.in_a_place(rng, samples, clarity_db=clarity_db))
        # The codec erases a faint tone, and its label would then teach firing on nothing.
        if clarity_db > 17 and rng.random() < _PHONE_SHARE:
            _through_a_phone(folder / name, mode=int(rng.choice([2, 5, 7])))

    def keep(name: str, samples: sounds.Signal) -> None:
        save(name, samples, sounds.between(rng, 8, 45))
        rows.append((name, None, None, "background"))

    for make in sounds.OTHER_SOUNDS:
        for index in range(_CLIPS.get(make.__name__, _CLIPS["other"])):
            keep(f"{make.__name__}/{index}.wav", make(rng, _CLIP_S))
    for index, samples in enumerate(speech_clips(rng, _CLIPS["speech"], _CLIP_S)):
        keep(f"speech/{index}.wav", samples)
    # Real voices at other pitches stand in for the animals and machines that ESC-10 lacks.
    voiced = [each.file for each in real_labels(data) if each.file.parent.name in _VOICED]
    for index, file in enumerate(voiced):
        audio = wingbeat.read_audio(file)
        speed = sounds.between(rng, 0.4, 0.85) if index % 3 else sounds.between(rng, 1.2, 2)
        keep(
            f"replayed/{index}.wav",
            soxr.resample(audio.samples, audio.rate_hz * speed, sounds.RATE_HZ),
        )
    # Three kinds of microphone are too few to learn what stays the same across them.
    for index in range(_CLIPS["mosquito"]):
        name, track = f"mosquito/{index}.wav", np.zeros(len(sounds.times_s(_CLIP_S)))
        now_s, pitch_hz = round(rng.uniform(0, 1.5), 1), sounds.between(rng, 250, 900)
        while now_s < _CLIP_S - 1:
            flight_s = round(min(sounds.between(rng, 0.8, 9), _CLIP_S - now_s), 1)
            sounds.add(track, now_s, sounds.mosquitoes(rng, flight_s, pitch_hz))
            rows.append((name, now_s, round(now_s + flight_s, 1), "mosquito"))
            now_s = round(now_s + flight_s + rng.uniform(1, 2.5), 1)
        save(name, track, sounds.between(rng, 12.5, 36))
    return rows


def _through_a_phone(path: Path, *, mode: int) -> None:
    """Cheap phones store AMR, a speech codec that smears tones."""
    coded = path.with_suffix(".amr-nb")
    subprocess.run(["sox", "-R", path, "-C", str(mode), coded], check=True)
    subprocess.run(["sox", "-R", coded, "-b", "16", path], check=True)
    coded.unlink()
