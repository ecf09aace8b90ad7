"""Muting people's voices, with Silero's voice activity detector (6.3, MIT licence)."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wingbeat.audio.resample import resample
from wingbeat.core.runtime import Network
from wingbeat.core.signals import Audio, Floats

_RATE_HZ, _FRAME, _CONTEXT = 16000, 512, 64
_LEVEL = 0.1
_SURE, _LIKELY = 0.5, 0.15
_PAD_S, _FADE_S = 0.35, 0.01


def mute_speech(audio: Audio) -> tuple[Audio, float]:
    """Give the audio with silence wherever someone seems to speak, and how many seconds that is."""
    frames = speech_frames(audio)
    if not frames.any():
        return audio, 0.0
    times_s = np.arange(len(audio.samples)) / audio.rate_hz
    edges = np.flatnonzero(np.diff(frames, prepend=False, append=False)) * _FRAME / _RATE_HZ
    corners = edges.reshape(-1, 2).repeat(2, axis=1) + np.array([-_FADE_S, 0, 0, _FADE_S])
    gains = np.interp(times_s, corners.ravel(), np.tile([1, 0, 0, 1], len(corners)))
    muted = Audio((audio.samples * gains).astype(np.float32), audio.rate_hz)
    return muted, float(np.count_nonzero(gains == 0) / audio.rate_hz)


def speech_frames(audio: Audio) -> NDArray[np.bool_]:
    """Mark each 32 ms. A stretch that is likely speech counts if some of it surely is."""
    if len(audio.samples) < 2:
        return np.zeros(1, bool)
    chances = _chances(
        np.concatenate([*resample([audio.samples], from_hz=audio.rate_hz, to_hz=_RATE_HZ)])
    )
    marks, pad = np.zeros(len(chances), bool), round(_PAD_S * _RATE_HZ / _FRAME)
    for start, stop in np.flatnonzero(
        np.diff(chances > _LIKELY, prepend=False, append=False)
    ).reshape(-1, 2):
        if chances[start:stop].max() > _SURE:
            marks[max(0, start - pad) : stop + pad] = True
    return marks


def _chances(samples: Floats) -> Floats:
    """The detector hears it turned up: once whole, and once in the band of a voice alone."""
    padded = np.pad(
        samples - samples.mean(), (_CONTEXT, -len(samples) % _FRAME or _FRAME * (not len(samples)))
    )
    hz, spectrum = np.fft.rfftfreq(len(padded), 1 / _RATE_HZ), np.fft.rfft(padded)
    state, chances = np.zeros((1, 1, 128), np.float32), []
    for gains in (hz > 60, np.clip(hz / 100 - 1, 0, 1) * np.clip(9 - hz / 400, 0, 1)):
        heard = np.fft.irfft(spectrum * gains, len(padded))
        heard = (heard * _LEVEL / max(heard.std(), 1e-9)).clip(-1, 1)
        frames = np.array(sliding_window_view(heard, _CONTEXT + _FRAME)[::_FRAME], np.float32)
        chances.append(_detector()(frames, h=state, c=state))
    return np.asarray(np.max(chances, axis=0))


@cache
def _detector() -> Network:
    return Network((Path(__file__).parent / "silero" / "silero_vad_16k_sequence.onnx").read_bytes())
