"""The review's first page, and the buttons on it that change the model."""

from collections import Counter, defaultdict
from functools import partial
from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from wingbeat.core.events import Status
from wingbeat.core.wording import some
from wingbeat.inference.species_names import split_name
from wingbeat.project.project import Project
from wingbeat.survey.audit import audit_counts
from wingbeat.survey.queues import Queues
from wingbeat.web.pages import jobs
from wingbeat.web.pages.downloads import download_slot
from wingbeat.web.pages.request import ReviewRequest, render_page, require_owner
from wingbeat.web.pages.session import MODEL_SLOT
from wingbeat.workflows.export.job import FORMATS

# A model with no more classes than this has them all listed, detected or not.
_FEW_CLASSES = 100


def page(request: ReviewRequest) -> HttpResponse:
    session = request.review
    # A job is looked at first, so that one that has ended is never shown beside older results.
    model_job = session.job_state(MODEL_SLOT)
    download_job = session.job_state(download_slot(request))
    project = session.project(with_new_recordings=True)
    sound_recordings = [item for item in project.now.recordings if not item.is_camera]
    context = {
        "name": project.name,
        "now": project.now,
        "has_sound": bool(sound_recordings),
        "caveats": project.caveats(),
        "offline_count": sum(recording.is_offline for recording in sound_recordings),
        "rows": _class_rows(project, session.status_counts()),
        "unexpected_rows": _unexpected_rows(session.queues()),
        "verdict_count": len(project.verdicts()),
        "model_job": model_job,
        "download_job": download_job,
        "formats": FORMATS,
    }
    return render_page(request, "wingbeat/review/home.html", context)


@require_POST
def change_model(request: ReviewRequest, step: str) -> HttpResponse:
    require_owner(request)
    session = request.review
    if step == "retrain":
        data = request.POST.get("data", "").strip(' "') if session.reads_local_files else ""
        session.start_job(MODEL_SLOT, "Training a new model", partial(jobs.retrain, data or None))
    elif step == "adopt":
        session.start_job(MODEL_SLOT, "Scanning with the new model", jobs.adopt)
    elif step == "rollback":
        session.start_job(MODEL_SLOT, "Going back to the model before", jobs.roll_back)
    elif step == "scan":
        session.start_job(MODEL_SLOT, "Scanning the waiting recordings", jobs.scan_waiting)
    elif step == "cancel":
        session.cancel_job(MODEL_SLOT)
    else:
        raise BadRequest
    return redirect("review", *request.route_args)


def _unexpected_rows(queues: Queues) -> list[dict[str, Any]]:
    by_label = defaultdict(list)
    for recording, found in queues.unexpected_detections():
        by_label[found.label].append((recording, found))
    return [
        {
            "label": label,
            "name": split_name(label)[1],
            "count": len(pairs),
            "unsure": sum(found.status is Status.UNSURE for _, found in pairs),
            "best_score": max(found.score or 0 for _, found in pairs),
            "sites": some(sorted({recording.site for recording, _ in pairs})),
        }
        for label, pairs in by_label.items()
    ]


def _class_rows(project: Project, counts: dict[str, Counter[Status]]) -> list[dict[str, Any]]:
    thresholds = project.now.thresholds
    audited = audit_counts(project)
    in_use = project.now.in_use
    scored_labels = set(in_use.labels if in_use and in_use.model_info else ())
    labels = {*counts, *audited}
    if len(thresholds) <= _FEW_CLASSES:
        labels.update(thresholds)
    rows: list[dict[str, Any]] = []
    for label in sorted(labels):
        by_status = counts.get(label, Counter())
        row = {
            "label": label,
            "name": split_name(label)[1],
            "found": by_status.total() - by_status[Status.REJECTED],
            "audited": audited[label],
            "is_looked_for": label in thresholds,
            "has_frame_scores": label in scored_labels,
            "threshold": project.now.shown_threshold(label),
        }
        rows.append(row | {status.value: by_status[status] for status in Status})
    return sorted(rows, key=lambda row: row["found"], reverse=True)
