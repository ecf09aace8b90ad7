"""The workflows as a page's background job calls them. Its process starts without Django."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from wingbeat.core.progress import Progress
from wingbeat.core.wording import counted
from wingbeat.execution.choice import choose_runner
from wingbeat.project.project import Project
from wingbeat.workflows import adopt as adoption
from wingbeat.workflows.export.job import FORMATS, export_project
from wingbeat.workflows.export.outputs import Download
from wingbeat.workflows.report import report_page
from wingbeat.workflows.retrain import retrain_project


@dataclass(frozen=True)
class JobResult:
    """What to tell the user, for as long as ``model_name`` is the model in use.

    A job that wrote a file gives the ``file_name`` under which to download it.
    """

    message: str
    notes: list[str] = field(default_factory=list)
    file_name: str = ""
    model_name: str = ""
    finished_at: datetime = field(default_factory=partial(datetime.now, UTC))


ProjectWork = Callable[[Project, Progress], JobResult]


def run_on_project(
    open_project: Callable[[], Project], work: ProjectWork, progress: Progress
) -> JobResult:
    with open_project() as project:
        result = work(project, progress)
        return replace(result, model_name=project.now.set_name)


def retrain(data: str | None, project: Project, progress: Progress) -> JobResult:
    retrain_project(project, data=data, progress=progress)
    return JobResult("The new model is ready. Nothing changes until you adopt it.")


def adopt(project: Project, progress: Progress) -> JobResult:
    adopted = adoption.adopt_candidate(project, workers=choose_runner(None), progress=progress)
    return JobResult(f"The results are now those of {adopted.name}.")


def scan_waiting(project: Project, progress: Progress) -> JobResult:
    problems = adoption.scan_waiting(project, workers=choose_runner(None), progress=progress)
    return JobResult("The scan is finished.", problems)


def roll_back(project: Project, progress: Progress) -> JobResult:
    return JobResult(f"The results are again those of {project.roll_back().name}.")


def report(path: Path, project: Project, progress: Progress) -> JobResult:
    path.write_bytes(report_page(project, progress=progress))
    return JobResult("The report is ready.", file_name="report.html")


def export(format_name: str, path: Path, project: Project, progress: Progress) -> JobResult:
    suffix = FORMATS[format_name].suffix
    file_name = f"wingbeat-{format_name}{suffix or '.zip'}"
    output = Path(file_name) if suffix else Path()
    with path.open("wb") as file, Download(file, is_zip=not suffix) as files:
        exported = export_project(project, format_name, output, files, progress=progress)
    message = f"Exported {counted(exported.detections, 'detection')}."
    return JobResult(message, [*exported.notes, *exported.problems], file_name)
