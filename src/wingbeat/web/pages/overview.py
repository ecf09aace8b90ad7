"""The review's first page, calibration, retraining, and what can be downloaded."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.exceptions import BadRequest, PermissionDenied
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from wingbeat.batch.export_files import ExportFiles
from wingbeat.batch.histories import Occasions, histories
from wingbeat.core.events import BACKGROUND
from wingbeat.formats import verdict_table
from wingbeat.formats.results import Row, csv_rows
from wingbeat.inference.species import match_labels, split_name
from wingbeat.reports.survey.page import write_report
from wingbeat.review.audit import calibration
from wingbeat.web.pages.desk import Outcome
from wingbeat.web.pages.request import DeskRequest, collection_of, number_in, page

_FEW_LABELS = 100


def home(request: DeskRequest) -> HttpResponse:
    queues = request.desk.queues(fresh=True)
    collection, found = queues.collection, queues.detections
    given, thresholds = collection.verdicts(), collection.rule.thresholds
    heard = Counter(each.heard for each in given if each.heard)
    rejected = Counter(each.label for each in given if each.rejects and each.label != BACKGROUND)
    audited = Counter(
        v.label for v in given if v.stratum and v.stratum.model == collection.model_key
    )
    labels = {*found, *heard, *audited, *(thresholds if len(thresholds) <= _FEW_LABELS else ())}
    rows = [
        {
            "label": label, "name": split_name(label)[1], "found": len(found.get(label, ())),
            "heard": heard[label], "rejected": rejected[label], "audited": audited[label],
            "threshold": thresholds.get(label),
        }
        for label in sorted(labels, key=lambda label: (-len(found.get(label, ())), label))
    ]  # fmt: skip
    return page(request, "home", collection=collection, rows=rows, verdicts=len(given))


def calibrate(request: DeskRequest) -> HttpResponse:
    queues = request.desk.queues()
    collection, facts = queues.collection, queues.collection.facts
    (label,) = match_labels([request.GET.get("label", "")], facts.labels, facts.name)
    if request.method == "POST":
        if not request.can_manage:
            raise PermissionDenied("Thresholds are for the project's owners to choose.")
        if not 0 < (threshold := number_in(request.POST, "threshold")) <= 1:
            raise BadRequest
        collection.choose_thresholds(collection.chosen | {label: threshold})
        return redirect(request.get_full_path())
    percent = (
        min(99, max(1, round(number_in(request.GET, "percent"))))
        if "percent" in request.GET
        else 90
    )
    result = calibration(queues.clips(label), collection.verdicts(), percent / 100)
    in_use = collection.rule.thresholds[label]
    return page(
        request,
        "calibration",
        result=result,
        name=split_name(label)[1],
        percent=percent,
        in_use=in_use,
    )


@require_POST
def change_model(request: DeskRequest, step: str) -> HttpResponse:
    desk, data = request.desk, request.POST.get("data", "").strip(' "')
    steps: dict[str, tuple[str, Callable[[], Outcome]]] = {
        "retrain": ("Training a new model", partial(desk.retrain, data)),
        "adopt": ("Scoring the recordings with the new model", desk.adopt),
        "rollback": ("Going back", desk.roll_back),
    }
    if step not in steps:
        raise BadRequest
    if not request.can_manage:
        raise PermissionDenied("The model is for the project's owners to change.")
    desk.start(*steps[step])
    return redirect(request.review_url)


def report(request: DeskRequest) -> HttpResponseBase:
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "report.html")
        collection = request.desk.queues(fresh=True).collection
        write_report(collection, ExportFiles(path.parent, path, "report"), path, None, [])
        return FileResponse(io.BytesIO(path.read_bytes()), as_attachment=True, filename=path.name)


def history(request: DeskRequest) -> HttpResponseBase:
    collection = request.desk.queues(fresh=True).collection
    labels = match_labels(
        [request.GET.get("label", "")], collection.facts.labels, collection.facts.name
    )
    occasions = Occasions(*(round(number_in(request.GET, name)) for name in ("days", "hour")))
    _, (columns, rows), _ = next(histories(collection.found(), labels, occasions, []))
    return _table("unmarked.csv", columns, rows)


def verdicts(request: DeskRequest) -> HttpResponseBase:
    rows = map(verdict_table.verdict_row, collection_of(request).verdicts())
    return _table("verdicts.csv", verdict_table.COLUMNS, rows)


def _table(name: str, columns: Sequence[str], rows: Iterable[Row]) -> HttpResponseBase:
    csv_rows(file := io.BytesIO(), columns).write(rows)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)
