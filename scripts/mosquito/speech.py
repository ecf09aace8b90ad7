"""Generated speech, from eSpeak NG and from Piper voices built on public-domain readings."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from numpy.random import Generator
from piper import PiperVoice, SynthesisConfig

import wingbeat

from .signals import RATE_HZ, Signal, between

_PIPER_VOICES = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "en/en_US/john/medium/en_US-john-medium.onnx",
    "en/en_GB/cori/high/en_GB-cori-high.onnx",
)
_LANGUAGES = ("en", "es", "fr", "de", "sw", "hi", "pt", "it")
_WORDS = [
    "oh",
    "no",
    "yes",
    "well",
    "now",
    "maybe",
    "morning",
    "evening",
    "river",
    "window",
    "number",
    "nine",
    "one",
    "seven",
    "many",
    "moon",
    "rain",
    "we",
    "you",
    "they",
    "are",
    "were",
    "will",
    "have",
    "been",
    "going",
    "coming",
    "leaving",
    "calling",
    "over",
    "under",
    "near",
    "away",
    "home",
    "the",
    "a",
    "and",
    "or",
    "only",
    "really",
    "never",
    "always",
    "yellow",
    "green",
    "little",
    "long",
    "new",
    "old",
    "hello",
    "please",
    "ooh",
    "mmm",
    "station",
    "trap",
    "sample",
    "record",
    "village",
    "garden",
    "water",
    "light",
    "table",
    "kitchen",
    "mother",
    "brother",
    "children",
]


def speech_clips(rng: Generator, count: int, seconds: float) -> Iterator[Signal]:
    """Yield talk, played faster or slower so that the voices run from a man's to a child's."""
    voices = []
    for name in _PIPER_VOICES:
        hf_hub_download("rhasspy/piper-voices", name + ".json")
        voices.append(PiperVoice.load(hf_hub_download("rhasspy/piper-voices", name)))
    for index in range(count):
        text = " ".join(
            " ".join(rng.choice(_WORDS, rng.integers(1, 7))) + rng.choice([".", ",", "?", "!"])
            for _ in range(round(seconds * 0.8))
        )
        turn = index % (len(voices) + 1)
        if turn < len(voices):
            chunks = list(
                voices[turn].synthesize(text, SynthesisConfig(length_scale=rng.uniform(0.9, 1.6)))
            )
            samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
            audio = wingbeat.Audio(samples, chunks[0].sample_rate)
        else:
            audio = _espeak(rng, text)
        resampled = soxr.resample(audio.samples, audio.rate_hz * between(rng, 0.85, 1.6), RATE_HZ)
        yield resampled[: round(seconds * RATE_HZ)].astype(np.float64)


def _espeak(rng: Generator, text: str) -> wingbeat.Audio:
    voice = f"{rng.choice(_LANGUAGES)}+{rng.choice(['m', 'f'])}{rng.integers(1, 6)}"
    pace = str(rng.integers(100, 180))
    pitch = str(rng.integers(25, 95))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "speech.wav")
        subprocess.run(
            ["espeak-ng", "-v", voice, "-s", pace, "-p", pitch, "-w", path, text], check=True
        )
        return wingbeat.read_audio(path)
