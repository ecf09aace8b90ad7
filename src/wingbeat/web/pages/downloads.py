"""The report, exports and tables that the review offers."""

import io
from functools import partial
from pathlib import Path

from django.core.exceptions import BadRequest
from django.http import FileResponse, Http404, HttpResponseBase
from django.shortcuts import redirect

from wingbeat.formats import verdict_table
from wingbeat.formats.results import csv_rows
from wingbeat.inference.species_names import match_labels
from wingbeat.project.selection import Selection
from wingbeat.survey.histories import Occasions
from wingbeat.web.pages import jobs
from wingbeat.web.pages.request import ReviewRequest, get_number
from wingbeat.workflows.export.job import FORMATS, ExportOptions, export_project
from wingbeat.workflows.export.outputs import Download
from wingbeat.workflows.report import report_page


def download_slot(request: ReviewRequest) -> str:
    return f"download for {request.author}"


def prepared_file(request: ReviewRequest) -> HttpResponseBase:
    """Start or cancel the writing of a file in the background, or on GET, give that file."""
    session = request.review
    slot = download_slot(request)
    path = session.download_path(slot)
    if request.method != "POST":
        job = session.job_state(slot)
        if not (job and job.outcome and job.outcome.result and path.exists()):
            raise Http404
        name = job.outcome.result.file_name
        return FileResponse(path.open("rb"), as_attachment=True, filename=name)
    step = request.POST.get("step")
    format_name = request.POST.get("format", "")
    if step == "report":
        session.start_job(slot, "Writing the report", partial(jobs.report, path))
    elif step == "export" and format_name in FORMATS:
        session.start_job(slot, "Exporting", partial(jobs.export, format_name, path))
    elif step == "cancel":
        session.cancel_job(slot)
    else:
        raise BadRequest
    return redirect("review", *request.route_args)


def report(request: ReviewRequest) -> HttpResponseBase:
    project = request.review.project(with_new_recordings=True)
    return _attachment(io.BytesIO(report_page(project)), "report.html")


def detection_history(request: ReviewRequest) -> HttpResponseBase:
    project = request.review.project(with_new_recordings=True)
    labels = match_labels([request.GET.get("label", "")], project.labels(), project.now.set_name)
    days = round(get_number(request.GET, "days"))
    start_hour = round(get_number(request.GET, "hour"))
    options = ExportOptions(Selection(labels=set(labels)), occasions=Occasions(days, start_hour))
    file = io.BytesIO()
    with Download(file, is_zip=False) as files:
        export_project(project, "unmarked", Path("unmarked.csv"), files, options)
    return _attachment(file, "unmarked.csv")


def verdicts(request: ReviewRequest) -> HttpResponseBase:
    project = request.review.project(with_new_recordings=True)
    file = io.BytesIO()
    csv_rows(file, verdict_table.COLUMNS).write(map(verdict_table.verdict_row, project.verdicts()))
    return _attachment(file, "verdicts.csv")


def _attachment(file: io.BytesIO, name: str) -> FileResponse:
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)
