"""Finding the moments of a run that sound most like a clip."""

from os import PathLike

import numpy as np

from wingbeat.audio.resample import resample
from wingbeat.audio.source import read_excerpt
from wingbeat.core.errors import AudioError, WingbeatError
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.signals import Audio, Floats
from wingbeat.features.embedder import Embedder
from wingbeat.features.embedding import unit_roots
from wingbeat.project.folder.store import open_project
from wingbeat.survey.similarity import SimilarMoment, most_similar, no_embeddings

MAX_CLIP_S = 120.0
_LOUD_SHARE = 0.25


def similar(
    clip: str | PathLike[str],
    run: str | PathLike[str],
    *,
    most: int = 20,
    start_s: float = 0.0,
    end_s: float | None = None,
    progress: Progress = no_progress,
) -> list[SimilarMoment]:
    """Give the ``most`` alike windows of a run, best first, to a recording or a stretch of it."""
    length_s = MAX_CLIP_S if end_s is None else end_s - start_s
    if most < 1 or start_s < 0 or not 0 < length_s <= MAX_CLIP_S:
        raise WingbeatError(f"Ask for one match or more, to a stretch of up to {MAX_CLIP_S:g} s.")
    with open_project(run) as project:
        embedder = project.store.model(project.require_set()).embedder
        if embedder is None:
            raise no_embeddings(run)
        audio = read_excerpt(clip, start_s, length_s)
        if not (len(audio.samples) and np.ptp(audio.samples)):
            raise AudioError(f"{clip} has no sound there. Choose another stretch.")
        return most_similar(project, _embed_loud_windows(audio, embedder), most, progress)


def _embed_loud_windows(audio: Audio, embedder: Embedder) -> Floats:
    blocks = resample([audio.samples], from_hz=audio.rate_hz, to_hz=embedder.rate_hz)
    samples = np.concatenate(list(blocks))
    # Differences weigh a call above the rumble of wind.
    changes = np.diff(samples, prepend=samples[0])
    energy = np.add.reduceat(changes**2, range(0, len(samples), embedder.step))
    loud = embedder.embed(samples)[energy >= _LOUD_SHARE * energy.max()]
    total = unit_roots(loud).sum(axis=0)
    return np.asarray(total / np.linalg.norm(total), np.float32)
