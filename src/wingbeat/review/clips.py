"""Every recording cut into clips of about 3 s, each with one label's best score."""

from dataclasses import dataclass

import numpy as np
import xxhash
from numpy.typing import NDArray

from wingbeat.batch.collection import Collection
from wingbeat.batch.run_tables import Counted
from wingbeat.core.signals import Floats
from wingbeat.core.verdicts import Stratum

_CLIP_STEPS, _CLIP_S = 30, 3.0


@dataclass(frozen=True)
class Item:
    """One question for a reviewer: is ``label`` in this stretch?"""

    recording: Counted
    start_s: float
    end_s: float
    label: str
    score: float
    stratum: Stratum | None = None


@dataclass(frozen=True, eq=False)
class ClipScores:
    """One row a clip. ``recording`` is a place in the collection, and ``clip`` one in that."""

    collection: Collection
    label: str
    recording: NDArray[np.int32]
    clip: NDArray[np.int32]
    scores: Floats

    def item(self, row: int, stratum: Stratum | None = None) -> Item:
        own, length_s = self.collection.recordings[self.recording[row]], clip_s(self.collection)
        start_s = round(int(self.clip[row]) * length_s, 4)
        end_s = round(min(start_s + length_s, own.duration_s), 4)
        return Item(own, start_s, end_s, self.label, float(self.scores[row]), stratum)

    def lottery(self, salt: str) -> NDArray[np.uint64]:
        """A random number for each clip, which stays when other recordings come or go."""
        keys = (
            f"{salt} {self.label} {own.key}".encode(errors="replace")
            for own in self.collection.recordings
        )
        mixed = np.fromiter(map(xxhash.xxh3_64_intdigest, keys), np.uint64)[self.recording]
        mixed += self.clip.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(factor)
        return mixed


def clip_steps(collection: Collection) -> int:
    return min(
        _CLIP_STEPS, max(1, round(_CLIP_S * collection.facts.rate_hz / collection.facts.hop))
    )


def clip_s(collection: Collection) -> float:
    return clip_steps(collection) * collection.facts.hop / collection.facts.rate_hz


def clip_scores(collection: Collection, label: str) -> ClipScores:
    """Leaves out dead microphones, and recordings in which the label is not looked for."""
    column, steps, parts = [collection.facts.labels.index(label)], clip_steps(collection), []
    for recording in collection.recordings:
        allowed, best = collection.allowed(recording), np.empty(0, np.float32)
        if recording.recorded_s and (allowed is None or label in allowed):
            pieces = collection.scores(recording, column)
            values = np.concatenate([best, *(own.values[:, 0] for own in pieces)])
            best = np.maximum.reduceat(values, np.arange(0, len(values), steps))
        parts.append(best)
    sizes = np.array([len(own) for own in parts], np.int64)
    places = np.repeat(np.arange(len(parts), dtype=np.int32), sizes)
    clips = (np.arange(len(places)) - (np.cumsum(sizes) - sizes)[places]).astype(np.int32)
    return ClipScores(collection, label, places, clips, np.concatenate([np.empty(0, "f4"), *parts]))
