"""Saving what a scan found. Call these in a transaction that holds the recording's job."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import PurePosixPath

from django.db import transaction

from wingbeat.audio.provenance import from_name
from wingbeat.batch.catalogue import CLOCK_UNSET
from wingbeat.batch.job import FileResult
from wingbeat.core import events
from wingbeat.formats.deployments import Deployment
from wingbeat.inference.events import find_events
from wingbeat.inference.packed_scores import unpack_scores
from wingbeat.project.clock import later_by
from wingbeat.project.placing import Placement, Unplaced, place_all
from wingbeat.web.hosted import storage
from wingbeat.web.hosted.alerts.triggers import note_sounds
from wingbeat.web.hosted.clocks import as_wall_time
from wingbeat.web.hosted.jobs import tallies
from wingbeat.web.hosted.model_library import cached_model
from wingbeat.web.hosted.models import (
    Detection,
    Recording,
    RecordingScores,
    ScanJob,
    ScanModel,
    Site,
    Status,
)
from wingbeat.web.hosted.models.projects import MAX_NAME_LENGTH
from wingbeat.web.hosted.texts import one_line

UNNAMED_SITE = "Uploads"
_PLAUSIBLE_YEARS = range(1900, 2200)


def save(recording: Recording, model: ScanModel, result: FileResult) -> None:
    if result.problem:
        save_problem(recording, Status.REFUSED, result.problem)
        return
    is_new, before = recording.status != Status.DONE, tallies.of_stored(recording)
    # The stored file has lost its name, and with it what the name says.
    named = from_name(PurePosixPath(recording.name).stem)
    if recording.named_start:
        named = replace(named, start=datetime.fromisoformat(recording.named_start))
    facts = result.provenance.filled_from(named)
    is_dated = facts.start and facts.start.year in _PLAUSIBLE_YEARS
    recording.stated_start = facts.start.isoformat() if facts.start and is_dated else ""
    recording.recorder_id = one_line(facts.device_id or "", MAX_NAME_LENGTH)
    recording.stated_position = facts.position
    recording.status, recording.model = Status.DONE, model
    recording.rate_hz, recording.channels = result.rate_hz or 0, result.channels or 0
    recording.sample_count = round((result.duration_s or 0) * recording.rate_hz)
    recording.recorded_s = result.recorded_s or 0
    notes = [*result.notes, *[CLOCK_UNSET] * facts.clock_unset, *_placement(recording).conflicts]
    recording.cause = one_line(" ".join(f"It {note}." for note in notes), 2000)
    RecordingScores(
        recording=recording, packed=result.packed_scores, embeddings=result.embeddings
    ).save(force_insert=is_new)
    _replace(recording, result.detections, before)
    if is_new:
        note_sounds(recording, result.detections)


def save_problem(recording: Recording, status: Status, cause: str) -> None:
    """A rescan that fails leaves the earlier model's results standing."""
    if recording.status == Status.DONE:
        status, cause = Status.DONE, f"It was not rescanned, and keeps its results. {cause}"
    recording.status, recording.cause = status, one_line(cause, 2000)
    recording.save(update_fields=["status", "cause"])


def from_stored_scores(recording: Recording) -> list[events.Detection]:
    model = cached_model(recording.model_id)
    facts, packed = model.facts, bytes(recording.scores.packed)
    scores = unpack_scores(packed, facts.labels, facts.hop, facts.rate_hz)
    return sorted(find_events(scores, model.rule()))


def replace_detections(recording: Recording, found: Sequence[events.Detection]) -> None:
    _replace(recording, found, tallies.of_stored(recording))


@transaction.atomic
def delete(recording: Recording) -> None:
    ScanJob.objects.filter(pk=recording.pk).delete()  # waits for a worker that is saving
    if current := Recording.objects.select_for_update().filter(pk=recording.pk).first():
        tallies.change(current, tallies.of_stored(current), {})
        current.delete()
        if current.key:
            transaction.on_commit(lambda: storage.remove(current.key))


def _replace(recording: Recording, found: Sequence[events.Detection], before: tallies.Sums) -> None:
    start, site = _placement(recording).start, _site(recording)
    recording.local_start = start.isoformat() if start else ""
    recording.local_zone = getattr(start and start.tzinfo, "key", "")
    if recording.detection_count:
        recording.detections.all().delete()
    recording.detection_count = len(found)
    recording.save()
    arrival = recording.received_at.astimezone(site.zone or UTC)
    rows = [
        Detection(
            recording=recording,
            project_id=recording.project_id,
            site=site,
            label=each.label,
            score=each.score,
            start_s=each.start_s,
            end_s=each.end_s,
            wall_time=as_wall_time(later_by(start, each.start_s) if start else arrival),
        )
        for each in found
    ]
    Detection.objects.bulk_create(rows, batch_size=2000)
    tallies.change(recording, before, tallies.of(recording, [(e.label, e.wall_time) for e in rows]))


def _site(recording: Recording) -> Site:
    """As on the command line: the one given, else the recorder's id, else the first folder."""
    if recording.site is None:
        folders = [
            own for own in recording.name.split("/")[:-1] if not own.lower().endswith(".zip")
        ]
        name = recording.recorder_id or (folders[0][:MAX_NAME_LENGTH] if folders else UNNAMED_SITE)
        recording.site = recording.project.sites.get_or_create(name=name)[0]
    recording.site.project = recording.project  # saves a query for its zone
    return recording.site


def _placement(recording: Recording) -> Placement:
    site = _site(recording)
    row = Deployment("its site", site.name, ("site",), None, site.position, site.zone, None, None)
    return place_all([Unplaced("site/recording", "site", recording.provenance)], [row])[0]
