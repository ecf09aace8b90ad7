"""Stretches of a recording's sound."""

import math
from collections.abc import Iterator, Sequence

from wingbeat.audio import source
from wingbeat.audio.clips import clip_span_s
from wingbeat.audio.playback import playable_wav, slowdown
from wingbeat.audio.speech import mute_speech
from wingbeat.core.errors import AudioError
from wingbeat.core.signals import Audio
from wingbeat.web.hosted.models import Detection, Recording

Span = tuple[float, float]

_MOST_SAMPLES, _LONGEST_S = 6_000_000, 300
_CONTEXT_S = 3.0


def read_spans(recording: Recording, spans_s: Sequence[Span]) -> Iterator[tuple[int, Audio]]:
    """Yield each span's place and its audio. Raises AudioError."""
    gapless = recording.recorded_s > recording.duration_s - 1e-5
    return source.read_spans(recording.location, spans_s, name=recording.name, gapless=gapless)


def playable_clip(recording: Recording, span_s: Span, *, is_public: bool) -> bytes:
    [(_, audio)] = read_spans(recording, [span_s])
    if not len(audio.samples):
        raise AudioError(f"{recording.name} holds no sound there.")
    return playable_wav(mute_speech(audio)[0] if is_public else audio)[0]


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
