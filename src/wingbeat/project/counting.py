"""Rule 4: the one query that says what counts in a recording."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from wingbeat.core.events import Detection, JudgedDetection, Status
from wingbeat.core.recording import Recording
from wingbeat.core.signals import Scores
from wingbeat.inference.events import EDGE_SCORE, find_events
from wingbeat.inference.packed_scores import unpack_scores
from wingbeat.inference.species import keep_allowed
from wingbeat.project.detection_set import DetectionSet
from wingbeat.project.judging import RecordingVerdicts, with_status
from wingbeat.project.store import ResultStore


class DetectionQuery:
    """Applies thresholds, the species filter and verdicts to a set's stored results.

    ``thresholds`` replace the set's own for the classes that they name.
    """

    def __init__(
        self, store: ResultStore, detection_set: DetectionSet, thresholds: dict[str, float]
    ) -> None:
        self._store = store
        self._set = detection_set
        scanned_at = detection_set.rule.thresholds
        changed = {
            label: threshold
            for label, threshold in thresholds.items()
            if scanned_at.get(label, threshold) != threshold
        }
        self.rule = replace(detection_set.rule, thresholds=scanned_at | changed)
        self._has_changes = bool(changed)
        self._lowered = {label for label in changed if changed[label] < scanned_at[label]}
        # Under the edge score, a threshold also decides where an event begins and ends.
        self._reshaped = {label for label in changed if scanned_at[label] < EDGE_SCORE}
        self._columns = {label: index for index, label in enumerate(detection_set.labels)}

    def judged(
        self, recording: Recording, verdicts: RecordingVerdicts | None
    ) -> list[JudgedDetection]:
        """Give the detections in a recording that the set has scanned, the rejected ones too."""
        stored = self._store.stored_detections(self._set, recording)
        detections = self._at_thresholds(recording, stored)
        if detections:
            detections = keep_allowed(detections, self._store.allowed_labels(self._set, recording))
        if verdicts is None:
            return [with_status(detection) for detection in detections]
        return verdicts.judge(detections, stored)

    def scores(
        self, recording: Recording, labels: Collection[str] | None = None
    ) -> Iterator[Scores]:
        """Yield the scores of ``labels``, or else of every class that has any."""
        info = self._set.require_model_info()
        columns = None if labels is None else [self._columns[label] for label in labels]
        packed = self._store.packed_scores(self._set, recording)
        return unpack_scores(packed, info.labels, info.hop, info.rate_hz, columns)

    def _at_thresholds(self, recording: Recording, stored: list[Detection]) -> list[Detection]:
        if not self._has_changes:
            return stored
        thresholds = self.rule.thresholds
        kept = [found for found in stored if found.score >= thresholds[found.label]]
        # Scores are read only for the classes whose events the new threshold can change.
        to_find = self._lowered | (self._reshaped & {found.label for found in kept})
        if not (to_find and self._set.model_info):
            return kept
        is_every_class = len(to_find) == len(self._columns)
        fresh = find_events(self.scores(recording, None if is_every_class else to_find), self.rule)
        return sorted([*(found for found in kept if found.label not in to_find), *fresh])


def without_rejected(detections: list[JudgedDetection]) -> list[JudgedDetection]:
    return [found for found in detections if found.status is not Status.REJECTED]
