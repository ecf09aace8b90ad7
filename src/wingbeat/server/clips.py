"""Stretches of a recording's sound. All that is heard outside the server comes from `cut_clips`."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from wingbeat.audio.clips import clip_span_s, cut_spans
from wingbeat.audio.playback import playable_wav
from wingbeat.audio.source import open_audio
from wingbeat.core.errors import AudioError
from wingbeat.core.signals import Audio
from wingbeat.server.models import Detection, Recording

Span = tuple[float, float]

_MOST_SAMPLES, _LONGEST_S = 6_000_000, 300
_CONTEXT_S = 3.0


def cut_clips(recording: Recording, spans_s: Sequence[Span]) -> Iterator[tuple[int, Audio]]:
    """Yield each span's place and its audio, for players and exports. Raises AudioError."""
    return read_spans(recording, spans_s)


def read_spans(recording: Recording, spans_s: Sequence[Span]) -> Iterator[tuple[int, Audio]]:
    """For pictures, which no one can listen to."""
    with open_audio(recording.location, name=recording.name) as source:
        yield from cut_spans(source, source.rate_hz, spans_s)


def playable_clip(recording: Recording, span_s: Span) -> bytes:
    [(_, audio)] = cut_clips(recording, [span_s])
    if not len(audio.samples):
        raise AudioError(f"{recording.name} holds no sound there.")
    return playable_wav(audio)[0]


@cache
def slowdown(rate_hz: int) -> int:
    """How many times slower than life its clips play."""
    return playable_wav(Audio(np.zeros(1000, np.float32), rate_hz))[1]


def longest_span_s(recording: Recording) -> float:
    return min(_LONGEST_S, math.ceil(_MOST_SAMPLES / recording.rate_hz))


def bounded_span_s(recording: Recording, start_s: float, length_s: float) -> Span:
    length_s = min(max(length_s, 0.01), longest_span_s(recording), recording.duration_s)
    start_s = min(max(start_s, 0), recording.duration_s - length_s)
    return start_s, start_s + length_s


def detection_span_s(detection: Detection) -> Span:
    """The event, with enough around it to judge it by."""
    recording, (start_s, end_s) = (
        detection.recording,
        clip_span_s(detection.start_s, detection.end_s),
    )
    slowed = slowdown(recording.rate_hz)
    extra_s = max(0, _CONTEXT_S / slowed - (end_s - start_s))
    end_s = min(end_s, recording.duration_s)
    return bounded_span_s(recording, start_s - extra_s / 2, end_s - start_s + extra_s)
