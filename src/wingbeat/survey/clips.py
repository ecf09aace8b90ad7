"""Every recording cut into clips of about 3 s, each with one class's best score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xxhash
from numpy.typing import NDArray

from wingbeat.core.errors import WingbeatError
from wingbeat.core.recording import Recording
from wingbeat.core.signals import Floats
from wingbeat.core.verdicts import Stratum
from wingbeat.project.detection_set import ModelInfo
from wingbeat.project.project import Project
from wingbeat.survey.training_audio import TrainingAudio

_MAX_CLIP_STEPS = 30
_CLIP_S = 3.0


@dataclass(frozen=True)
class Clip:
    """One question for a reviewer: is ``label`` in this stretch?"""

    recording: Recording
    start_s: float
    end_s: float
    label: str
    score: float | None
    stratum: Stratum | None = None


class ClipScores:
    """One row a clip, of each recording in which the set in use looked for ``label``."""

    def __init__(self, project: Project, label: str) -> None:
        in_use = project.require_set()
        info = in_use.require_model_info()
        if label not in in_use.rule.thresholds:
            raise WingbeatError(
                f"The model has no class {label!r}. Draw labels of it, and retrain."
            )
        self.project = project
        self.detection_set = in_use
        self.label = label
        self.recordings: list[Recording] = []
        self._length_s = clip_length_s(info)
        parts = []
        for recording in project.now.scanned_by_set_in_use:
            allowed = project.store.allowed_labels(in_use, recording)
            if recording.recorded_s and (allowed is None or label in allowed):
                values = frame_scores(project, recording, label)
                parts.append(np.maximum.reduceat(values, np.arange(0, len(values), _steps(info))))
                self.recordings.append(recording)
        sizes = np.array([len(part) for part in parts], np.int64)
        self.scores: Floats = np.concatenate([np.empty(0, np.float32), *parts])
        self.recording_index = np.repeat(np.arange(len(parts), dtype=np.int32), sizes)
        self._first_rows = np.cumsum(sizes) - sizes
        self._index_of = {recording.key: index for index, recording in enumerate(self.recordings)}

    @cached_property
    def training_audio(self) -> TrainingAudio:
        return TrainingAudio.of_set_in_use(self.project)

    @cached_property
    def lottery(self) -> NDArray[np.uint64]:
        """A random number for each clip, which stays when other recordings come or go."""
        seeds = (
            f"audit {self.label} {recording.key}".encode(errors="replace")
            for recording in self.recordings
        )
        mixed = np.fromiter(map(xxhash.xxh3_64_intdigest, seeds), np.uint64)[self.recording_index]
        numbers = np.arange(len(self.scores)) - self._first_rows[self.recording_index]
        mixed += numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(factor)
        return mixed

    def clip(self, row: int, stratum: Stratum | None = None) -> Clip:
        index = self.recording_index[row]
        recording = self.recordings[index]
        start_s = round(int(row - self._first_rows[index]) * self._length_s, 4)
        end_s = round(min(start_s + self._length_s, recording.duration_s), 4)
        return Clip(recording, start_s, end_s, self.label, float(self.scores[row]), stratum)

    def row_at(self, recording_key: str, start_s: float) -> int | None:
        index = self._index_of.get(recording_key)
        if index is None:
            return None
        row = int(self._first_rows[index]) + round(start_s / self._length_s)
        return row if row < len(self.scores) and self.recording_index[row] == index else None


def frame_scores(project: Project, recording: Recording, label: str) -> Floats:
    pieces = [piece.values[:, 0] for piece in project.scores(recording, [label])]
    return np.concatenate([np.empty(0, np.float32), *pieces])


def clip_length_s(info: ModelInfo) -> float:
    return _steps(info) * info.hop / info.rate_hz


def _steps(info: ModelInfo) -> int:
    return min(_MAX_CLIP_STEPS, max(1, round(_CLIP_S * info.rate_hz / info.hop)))
