"""Uploading recordings, listing them, and looking at and listening to one."""

from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.core.exceptions import BadRequest
from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from wingbeat.audio.locations import open_location
from wingbeat.audio.playback import slowdown
from wingbeat.core.errors import OutputError
from wingbeat.reports.figures import sonogram
from wingbeat.web.hosted import clips, pictures
from wingbeat.web.hosted.access import ProjectRequest, project_view
from wingbeat.web.hosted.background import log
from wingbeat.web.hosted.forms.searching import SpanForm
from wingbeat.web.hosted.ingest.intake import Origin, take_upload
from wingbeat.web.hosted.jobs import queue, results
from wingbeat.web.hosted.models import Recording, Role, Status
from wingbeat.web.hosted.responses import clip_response, picture_response
from wingbeat.web.hosted.views.common import done, show
from wingbeat.web.hosted.views.paging import page_of, whole_number

_PAGE_SIZE = 50
_MOST_EVENTS = 20_000
_TABS = {
    "": ("All", []),
    "waiting": ("Waiting", [Status.QUEUED]),
    "problems": ("Problems", [Status.REFUSED, Status.FAILED, Status.NO_AUDIO]),
    "skipped": ("Skipped", [Status.SKIPPED]),
}


@project_view(Role.REVIEWER)
def upload(request: ProjectRequest) -> HttpResponse:
    project = request.project
    if request.method != "POST":
        return show(request, "upload", largest_bytes=settings.MAX_UPLOAD_BYTES)
    kind, _, number = request.POST.get("source", "").partition(":")
    origin = Origin(project.pk, "browser")
    if kind == "device":
        origin = Origin.of(get_object_or_404(project.devices, pk=whole_number(number)), "browser")
    elif kind == "site":
        site = get_object_or_404(project.sites, pk=whole_number(number))
        origin = Origin(project.pk, "browser", site_id=site.pk)
    if not (files := request.FILES.getlist("file")):
        raise BadRequest
    # Django strips the folders from a file's name, and they may name its site.
    path = request.POST.get("path", "") if len(files) == 1 else ""
    try:
        taken = [each for file in files for each in take_upload(file, origin, path)]
    except (OutputError, OSError) as error:
        log.error("An upload could not be stored: %s", error)
        return JsonResponse({"detail": "The server cannot store it. Try again later."}, status=503)
    items = [
        {"status": e.recording.status, "cause": e.recording.cause, "repeat": e.is_repeat}
        for e in taken
    ]
    return JsonResponse({"items": items})


@project_view(Role.VIEWER)
def recordings(request: ProjectRequest) -> HttpResponse:
    tab = request.GET.get("show", "")
    found = request.project.recordings.order_by("-pk")
    statuses = _TABS.get(tab, _TABS[""])[1]
    found = found.filter(status__in=statuses) if statuses else found.exclude(status=Status.SKIPPED)
    if device := whole_number(request.GET.get("device")):
        found = found.filter(device=device)
    if text := request.GET.get("q", "").replace("\0", "").strip():
        found = found.filter(name__icontains=text)
    page = page_of(request, found, _PAGE_SIZE)
    rows = Recording.objects.filter(pk__in=page.row_ids).select_related("site", "device", "job")
    tabs = {key: name for key, (name, _) in _TABS.items()}
    return show(request, "recordings", page=page, rows=rows.order_by("-pk"), tabs=tabs, tab=tab)


@project_view(Role.VIEWER)
def recording(request: ProjectRequest, number: int) -> HttpResponse:
    own = get_object_or_404(request.project.recordings, pk=number)
    viewer: dict[str, Any] | None = None
    if own.status == Status.DONE:
        events = own.detections.order_by("pk").values("start_s", "end_s", "label", "score")
        viewer = {
            "duration_s": own.duration_s,
            "longest_s": clips.longest_span_s(own),
            "slowed": slowdown(own.rate_hz),
            "band_hz": pictures.band_hz(own),
            "events": list(events[:_MOST_EVENTS]),
        }
    return show(request, "recording", recording=own, viewer=viewer)


@project_view(Role.VIEWER)
def picture(request: ProjectRequest, number: int) -> HttpResponse:
    size = sonogram.SMALL if "small" in request.GET else sonogram.LARGE
    return picture_response(*_stretch(request, number), size)


@project_view(Role.VIEWER)
def clip(request: ProjectRequest, number: int) -> HttpResponse:
    return clip_response(request, *_stretch(request, number))


@project_view(Role.OWNER)
def original(request: ProjectRequest, number: int) -> HttpResponseBase:
    own = get_object_or_404(request.project.recordings.exclude(key=""), pk=number)
    try:
        file = open_location(own.location)
    except OSError as error:
        raise Http404 from error
    name, kind = PurePosixPath(own.name).name, "application/octet-stream"
    return FileResponse(file, as_attachment=True, filename=name, content_type=kind)


@project_view(Role.REVIEWER)
@require_POST
def retry(request: ProjectRequest, number: int) -> HttpResponse:
    own = get_object_or_404(request.project.recordings, pk=number, is_audio=True)
    queue.rescan(Recording.objects.filter(pk=own.pk), queue.UPLOADED)
    return done(request, "It will be scanned again.", "recording", number)


@project_view(Role.OWNER)
@require_POST
def delete(request: ProjectRequest, number: int) -> HttpResponse:
    results.delete(own := get_object_or_404(request.project.recordings, pk=number))
    return done(request, f"{own.name} is deleted.", "recordings")


def _stretch(request: ProjectRequest, number: int) -> tuple[Recording, clips.Span]:
    own = get_object_or_404(request.project.recordings, pk=number, status=Status.DONE)
    if not (form := SpanForm(request.GET)).is_valid():
        raise BadRequest
    return own, clips.bounded_span_s(own, form.cleaned_data["start"], form.cleaned_data["length"])
