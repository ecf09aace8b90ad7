"""Recordings as the trainer sees them: front-end power, with a target for every step."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wingbeat.audio.source import open_audio
from wingbeat.core.errors import AudioError
from wingbeat.core.signals import Floats, Scores
from wingbeat.features.front_end import FrontEnd
from wingbeat.features.transform import ContrastTransform
from wingbeat.inference.pipeline import kept_power, stream_tiles, tile_steps
from wingbeat.metrics.frames import Flags, mark_steps
from wingbeat.models.model import Model
from wingbeat.training.datasets.corpus import UNNAMED, LabelledRecording
from wingbeat.training.datasets.disk_arrays import release_pages


@dataclass(eq=False)
class Example:
    """``power`` is ``[row, frame]``. ``timed`` marks the steps of each label that has times."""

    recording: LabelledRecording
    fingerprint: bytes
    power: Floats
    duration_s: float
    timed: dict[str, Flags]
    untimed: set[str]
    known: Flags

    @property
    def steps(self) -> int:
        return len(self.known)

    @property
    def labels(self) -> set[str]:
        return self.untimed | set(self.timed)


def read_power(path: Path, front_end: FrontEnd, *, longest_s: float = np.inf) -> Floats:
    """Cut a recording with the code that detection uses. Raises AudioError."""
    pieces = []
    with open_audio(path) as source:
        for tile in stream_tiles(source, front_end, tile_steps(front_end), network_steps=0):
            pieces.append(kept_power(tile, front_end.power(tile.samples), front_end))
            if tile.end_sample >= longest_s * front_end.rate_hz:
                break
    power = np.concatenate(pieces, axis=1)
    if not power.any():
        raise AudioError(f"{path} is digital silence. Check the recorder.")
    if isinstance(front_end, ContrastTransform):  # its training mixes recordings
        power /= power.mean(dtype=np.float64)
    return power


def label_power(
    recording: LabelledRecording,
    fingerprint: bytes,
    power: Floats,
    duration_s: float,
    front_end: FrontEnd,
) -> Example:
    steps, untimed = -(-power.shape[1] // front_end.stride), recording.weak_labels

    def marks(label: str) -> Flags:
        return mark_steps(recording.spans_s(label), steps, front_end.step_s)

    timed = {label: marks(label) for label in sorted(recording.labels - untimed)}
    return Example(recording, fingerprint, power, duration_s, timed, untimed, ~marks(UNNAMED))


def stored_tiles(
    example: Example, front_end: FrontEnd, steps: int, network_steps: int
) -> Iterator[tuple[int, Floats, slice]]:
    """Yield each tile's first step, its power with context, and its own steps within that."""
    context, stride = max(1, front_end.floor_steps + network_steps), front_end.stride
    for first in range(0, example.steps, steps):
        start, stop = max(0, first - context), first + steps + context
        power = front_end.whole_steps(example.power[:, start * stride : stop * stride])
        release_pages()
        yield first, power, slice(first - start, first - start + steps)


def score_example(example: Example, model: Model) -> Scores:
    """Score stored power tile by tile, as detection does."""
    front, manifest = model.front_end, model.manifest
    tiles = stored_tiles(example, front, manifest.tile_steps, manifest.network_steps)
    values = np.concatenate([model.score_power(power)[own] for _, power, own in tiles])
    end_sample = min(round(example.duration_s * front.rate_hz), example.steps * front.step)
    return Scores(values, model.labels, front.step, front.rate_hz, end_sample)
