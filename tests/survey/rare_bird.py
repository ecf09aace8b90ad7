"""A real bird, far from home."""

from pathlib import Path

from synth import chunk, wav_with

import wingbeat

THICK_KNEE = "Burhinus oedicnemus_Eurasian Thick-knee"


def thick_knee_in_peru(data, folder=Path("cards")):
    """Write 3 s of its call, with a header that puts it in Peru, and give the folder."""
    audio = wingbeat.read_audio(data / "night-birds/Burhinus_oedicnemus_XC878639.ogg")
    guano = b"GUANO|Version: 1.0\nTimestamp: 2024-05-20T22:00:00Z\nLoc Position: -12 -72\n"
    samples = audio.samples[: 3 * audio.rate_hz].clip(-1, 1)
    wav_with(folder / "peru.wav", samples, audio.rate_hz, after=chunk(b"guan", guano))
    return folder
