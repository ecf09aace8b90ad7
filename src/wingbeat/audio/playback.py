"""A clip as WAV that any browser plays and any person hears."""

import math

import numpy as np

from wingbeat.audio.clips import wav_bytes
from wingbeat.audio.resample import resample
from wingbeat.core.signals import Audio

_MIN_RATE_HZ = 8000
_MAX_RATE_HZ = 24000
_ULTRASOUND_RATE_HZ = 100_000
_PEAK = 0.8


def slowdown(rate_hz: int) -> int:
    """Give how many times slower a clip is played, to bring ultrasound down."""
    return math.ceil(rate_hz / _MAX_RATE_HZ / 10) * 10 if rate_hz > _ULTRASOUND_RATE_HZ else 1


def playable_wav(audio: Audio) -> tuple[bytes, int]:
    """Give a clip as WAV at a comfortable level, and its `slowdown`."""
    slowed = slowdown(audio.rate_hz)
    from_hz = round(audio.rate_hz / slowed)
    to_hz = min(max(from_hz, _MIN_RATE_HZ), _MAX_RATE_HZ)
    centred = audio.samples - audio.samples.mean()
    samples = np.concatenate(list(resample([centred], from_hz=from_hz, to_hz=to_hz)))
    samples *= np.float32(_PEAK / max(float(np.abs(samples).max(initial=0)), 1e-9))
    return wav_bytes(Audio(samples, to_hz)), slowed
