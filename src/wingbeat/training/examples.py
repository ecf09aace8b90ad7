"""Recordings as the trainer sees them: front-end power, with a target for every step."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wingbeat.audio.source import open_audio
from wingbeat.core.errors import AudioError, LabelError
from wingbeat.core.signals import Floats
from wingbeat.features.front_end import FrontEnd
from wingbeat.inference.pipeline import own_power, stream_tiles, tile_steps
from wingbeat.training.corpus import UNNAMED, LabelledRecording

# Decoders and labelling programs disagree a little about where a compressed file ends.
_OVERRUN_S = 0.25

Flags = NDArray[np.bool_]


@dataclass(eq=False)
class Example:
    """``power`` is ``[band, frame]``. ``timed`` marks the steps of each label that has times."""

    recording: LabelledRecording
    power: Floats
    duration_s: float
    timed: dict[str, Flags]
    untimed: set[str]
    known: Flags
    notes: list[str] = field(default_factory=list)

    @property
    def steps(self) -> int:
        return len(self.known)

    @property
    def labels(self) -> set[str]:
        return self.untimed | set(self.timed)

    @property
    def fingerprint(self) -> str:
        """Equal for copies of one recording."""
        return hashlib.sha1(self.power[::8].tobytes(), usedforsecurity=False).hexdigest()


def load_example(
    recording: LabelledRecording, front_end: FrontEnd, *, longest_s: float = np.inf
) -> Example:
    """Cut a recording with the code that detection uses. Raises AudioError or LabelError."""
    pieces = []
    with open_audio(recording.path) as source:
        for tile in stream_tiles(source, front_end, tile_steps(front_end), network_steps=0):
            pieces.append(own_power(tile, front_end.power(tile.samples), front_end))
            if (duration_s := tile.end_sample / front_end.rate_hz) >= longest_s:
                break
    _check_ends(recording, duration_s)
    power = np.concatenate(pieces, axis=1)
    if not power.any():
        raise AudioError(f"{recording.path} is digital silence. Check the recorder.")
    power /= power.mean(dtype=np.float64)
    steps = power.shape[1] // front_end.stride
    untimed = recording.untimed_labels

    def marks(label: str) -> Flags:
        return mark_steps(recording.spans_s(label), steps, front_end.step_s)

    timed = {label: marks(label) for label in sorted(recording.labels - untimed)}
    notes = [f"{recording.path} {note}." for note in source.notes]
    return Example(recording, power, duration_s, timed, untimed, ~marks(UNNAMED), notes)


def mark_steps(spans_s: list[tuple[float, float]], steps: int, step_s: float) -> Flags:
    """Mark the steps whose centres lie in a span; a shorter span marks the step it falls in."""
    marks = np.zeros(steps, bool)
    for start_s, end_s in spans_s:
        marks[round(start_s / step_s) : round(end_s / step_s)] = True
        marks[min(int((start_s + end_s) / 2 / step_s), steps - 1)] = True
    return marks


def _check_ends(recording: LabelledRecording, duration_s: float) -> None:
    for each in recording.annotations:
        if each.span_s and (
            each.span_s[0] > duration_s or each.span_s[1] > duration_s + _OVERRUN_S
        ):
            raise LabelError(
                f"{each.origin or 'A label'}: {each.label!r} runs to {each.end_s:g} s, past the "
                f"end of {recording.path} at {duration_s:.2f} s. Correct its times, which are in "
                "seconds, or check that the labels belong to this recording."
            )
