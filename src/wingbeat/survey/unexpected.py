"""Strong detections of species that the range model does not expect. They count once confirmed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from wingbeat.core.events import Detection, JudgedDetection, Status
from wingbeat.core.recording import Recording
from wingbeat.inference.species import STRONG_SCORE
from wingbeat.project.judging import with_status
from wingbeat.project.project import Project

OutOfRange = tuple[Recording, list[Detection]]
_UNDECIDED = (Status.UNREVIEWED, Status.UNSURE)


def unexpected_detections(project: Project) -> Iterator[tuple[Recording, JudgedDetection]]:
    """Yield the strong detections outside the range filter that nobody confirmed or rejected."""
    return undecided(project, out_of_range(project))


def out_of_range(project: Project) -> Iterator[OutOfRange]:
    """Yield each recording that has strong detections outside the range filter, with those."""
    now = project.now
    in_use = now.in_use
    if not (in_use and in_use.species.range_threshold):
        return
    for recording in now.scanned_by_set_in_use:
        if not recording.position:
            continue
        strong = [
            found
            for found in project.store.stored_detections(in_use, recording)
            if found.score >= max(STRONG_SCORE, now.thresholds[found.label])
        ]
        if strong:
            allowed = project.store.allowed_labels(in_use, recording)
            if unexpected := in_use.species.unexpected(strong, allowed):
                yield recording, unexpected


def undecided(
    project: Project, found: Iterable[OutOfRange]
) -> Iterator[tuple[Recording, JudgedDetection]]:
    """Leave out what people have since confirmed, rejected or disputed."""
    verdicts = project.verdicts_by_recording()
    for recording, detections in found:
        said = verdicts.get(recording.key)
        for judged in said.judge(detections) if said else map(with_status, detections):
            if judged.status in _UNDECIDED:
                yield recording, replace(judged, set_id=project.require_set().id)
