"""The moments of a run that sound most like a clip."""

import heapq
from dataclasses import dataclass
from os import PathLike

import numpy as np
from numpy.typing import NDArray

from wingbeat.audio.resample import resample
from wingbeat.audio.source import read_excerpt
from wingbeat.batch.collection import Collection
from wingbeat.batch.results import RunResults, no_embeddings
from wingbeat.batch.run_tables import Counted
from wingbeat.core.errors import AudioError, WingbeatError
from wingbeat.core.runtime import single_threaded_blas
from wingbeat.core.signals import Floats
from wingbeat.features.embedding import directions, likeness, widen
from wingbeat.models.model import Model

MAX_CLIP_S = 120.0
_LOUD_SHARE = 0.25


@dataclass(frozen=True)
class Match:
    """``similarity`` is a cosine: 1 for the same sound."""

    recording: Counted
    start_s: float
    end_s: float
    similarity: float


def similar(
    clip: str | PathLike[str],
    run: str | PathLike[str],
    *,
    most: int = 20,
    start_s: float = 0.0,
    end_s: float | None = None,
) -> list[Match]:
    """Give the ``most`` alike windows of a run, best first, to a recording or a stretch of it."""
    length_s = MAX_CLIP_S if end_s is None else end_s - start_s
    if most < 1 or start_s < 0 or not 0 < length_s <= MAX_CLIP_S:
        raise WingbeatError(f"Ask for one match or more, to a stretch of up to {MAX_CLIP_S:g} s.")
    with RunResults(run) as results:
        if not results.facts.backbone_sha256:
            raise no_embeddings(run)
        return _search(results, _direction(clip, start_s, length_s, results.model), most)


def most_alike(
    collection: Collection, recording: Counted, span_s: tuple[float, float], most: int
) -> list[Match]:
    """`similar`, to a stretch of one of the collection's own recordings."""
    step_s, stored = collection.facts.hop / collection.facts.rate_hz, _stored(collection, recording)
    window = min(int(sum(span_s) / 2 / step_s), len(stored) - 1)
    return _search(collection, directions(widen(stored[window : window + 1]))[0], most)


def _search(collection: Collection, wanted: Floats, most: int) -> list[Match]:
    step_s, best = collection.facts.hop / collection.facts.rate_hz, list[tuple[float, int, int]]()
    with single_threaded_blas():
        for number, recording in enumerate(collection.recordings):
            alike = likeness(_stored(collection, recording), wanted)
            for window in np.flatnonzero(alike > (best[0][0] if len(best) == most else 0)).tolist():
                keep = heapq.heappushpop if len(best) == most else heapq.heappush
                keep(best, (float(alike[window]), -number, -window))
    found = [(collection.recordings[-n], -w * step_s, v) for v, n, w in sorted(best, reverse=True)]
    return [Match(own, at_s, min(at_s + step_s, own.duration_s), v) for own, at_s, v in found]


def _stored(collection: Collection, recording: Counted) -> NDArray[np.float16]:
    if (stored := collection.embeddings(recording)) is None:
        raise no_embeddings(collection.name)
    return stored


def _direction(clip: str | PathLike[str], start_s: float, length_s: float, model: Model) -> Floats:
    """The loud windows of a long clip stand for it."""
    audio, front = read_excerpt(clip, start_s, length_s), model.front_end
    if not (len(audio.samples) and np.ptp(audio.samples)):
        raise AudioError(f"{clip} has no sound there. Choose another stretch.")
    samples = np.concatenate(
        [*resample([audio.samples], from_hz=audio.rate_hz, to_hz=front.rate_hz)]
    )
    # Differences weigh a call above the rumble of wind.
    energy = np.add.reduceat(
        np.diff(samples, prepend=samples[0]) ** 2, range(0, len(samples), front.step)
    )
    loud = directions(front.power(samples).T[energy >= _LOUD_SHARE * energy.max()]).sum(axis=0)
    return np.asarray(loud / np.linalg.norm(loud), np.float32)
