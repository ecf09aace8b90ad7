"""A filtered view of a project as a download, by the one export workflow."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile

from django.http import FileResponse

from wingbeat.core.errors import WingbeatError
from wingbeat.core.events import JudgedDetection
from wingbeat.core.recording import Recording
from wingbeat.core.wording import safe_name
from wingbeat.project.selection import Selection
from wingbeat.web.hosted.jobs.recounting import finish_counting
from wingbeat.web.hosted.models import Project
from wingbeat.web.hosted.search import Search
from wingbeat.web.hosted.startup import open_project
from wingbeat.workflows.export import job
from wingbeat.workflows.export.outputs import Download

FORMATS = {
    name: job.FORMATS[name]
    for name in ("csv", "raven", "audacity", "kaleidoscope", "parquet", "clips", "darwin-core")
}
MAX_DETECTIONS = 5_000_000
MAX_CLIPS = 2_000
MAX_FILES = 50_000

_FILE_PER_RECORDING = ("raven", "audacity")


@dataclass(frozen=True)
class _PageSelection(Selection):
    """Pages list a recording with no time under the day on which it arrived.

    The index has already chosen such recordings by that day.
    """

    def has_detection(self, recording: Recording, found: JudgedDetection) -> bool:
        selection = self if recording.start else replace(self, first_day=None, last_day=None)
        return Selection.has_detection(selection, recording, found)


def export_response(project: Project, search: Search, format_name: str) -> FileResponse:
    """Export the detections that the pages list for a search. Raises WingbeatError."""
    if format_name not in FORMATS:
        raise WingbeatError(f"There is no such format. Choose from: {', '.join(FORMATS)}.")
    finish_counting(project.pk)
    detections = search.apply(project.detections.all()).order_by()
    max_detections = MAX_CLIPS if format_name == "clips" else MAX_DETECTIONS
    if detections[: max_detections + 1].count() > max_detections:
        raise WingbeatError(
            f"This export takes up to {max_detections:,} detections. Narrow the filters."
        )
    recordings = project.recordings.filter(pk__in=detections.values("recording"))
    if format_name in _FILE_PER_RECORDING and recordings.count() > MAX_FILES:
        raise WingbeatError(
            f"This export takes up to {MAX_FILES:,} recordings. Narrow the filters."
        )
    selection = _PageSelection(
        labels={search.label} if search.label else None,
        first_day=search.first_day,
        last_day=search.last_day,
        min_score=search.least_score,
    )
    source = open_project(project.pk, recordings.values("pk"))
    suffix = FORMATS[format_name].suffix
    if suffix is None or format_name == "darwin-core":  # it may have to say what it left out
        suffix = ".zip"
    file = TemporaryFile()  # noqa: SIM115  the response closes it
    with Download(file, is_zip=suffix == ".zip") as download:
        options = job.ExportOptions(selection=selection)
        exported = job.export_project(source, format_name, Path(), download, options)
        remarks = exported.problems + exported.notes
        if remarks and suffix == ".zip":
            download.write(Path("problems.txt"), "\n".join(remarks).encode())
    file.seek(0)
    name = f"{safe_name(project.name)}-{format_name}{suffix}"
    return FileResponse(file, as_attachment=True, filename=name)
