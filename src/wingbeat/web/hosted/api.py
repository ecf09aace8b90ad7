"""The REST API."""

from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, NinjaAPI, Query, Schema, Swagger
from ninja import Status as Answer
from ninja.errors import HttpError
from ninja.files import UploadedFile
from ninja.security import HttpBearer

from wingbeat.batch.run_tables import clock_time
from wingbeat.core.errors import OutputError, WingbeatError
from wingbeat.web.hosted import access, clips, search
from wingbeat.web.hosted.exports import export_response
from wingbeat.web.hosted.ingest import quota
from wingbeat.web.hosted.ingest.intake import Origin, take_upload
from wingbeat.web.hosted.models import Detection, Project, Recording, Role, Status, Token
from wingbeat.web.hosted.responses import clip_response
from wingbeat.web.hosted.views.paging import LAST_OFFSET

Number = Annotated[int, Field(ge=0, lt=2**63)]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]

_AUDIO = (Status.QUEUED, Status.DONE, Status.REFUSED, Status.FAILED)


class _Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        return Token.find(token)


class _Request(HttpRequest):
    auth: Token


api = NinjaAPI(
    title="Wingbeat API",
    version="1",
    description="A device's token reaches what that device sent; a person's, their projects.",
    urls_namespace="api",
    auth=_Bearer(),
    docs=Swagger(settings={"validatorUrl": None}),
)


class Paging(Schema):
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=LAST_OFFSET)


class Filters(Schema):
    label: str | None = Field(None, pattern=r"^[^\x00]*$")
    site: Number | None = None
    first_day: date | None = None
    last_day: date | None = None
    least_score: float | None = Field(None, ge=0, le=1)
    order: Literal["newest", "oldest", "best", "worst"] = "newest"


class Problem(Schema):
    detail: str


class SiteOut(Schema):
    id: int
    name: str
    latitude: float | None
    longitude: float | None


class DeviceOut(Schema):
    id: int
    name: str
    site_id: int
    is_retired: bool
    last_contact_at: datetime | None


class ProjectOut(Schema):
    id: int
    name: str
    sites: list[SiteOut]
    devices: list[DeviceOut]


class RecordingOut(Schema):
    id: int
    project_id: int
    name: str
    status: Status
    cause: str | None
    site: str | None
    device: str | None
    received_at: datetime
    start_local: str | None
    start_utc: datetime | None
    duration_s: float | None
    sample_rate: int | None
    channels: int | None
    recorder_id: str | None
    size_bytes: int
    sha256: str | None
    detection_count: int


class DetectionOut(Schema):
    recording_id: int
    file: str
    start_s: float
    end_s: float
    label: str
    score: float
    site: str
    time: str | None
    model: str


class Recordings(Schema):
    count: int
    items: list[RecordingOut]


class Detections(Schema):
    count: int
    items: list[DetectionOut]


class Received(Recordings):
    repeats: int


@api.get("/recordings", response=Recordings, tags=["Recordings"])
def list_recordings(
    request: _Request,
    paging: Query[Paging],
    project: Number | None = None,
    status: Status | None = None,
) -> dict[str, Any]:
    """Newest first. What held no audio is listed only if its status is asked for."""
    found = _recordings(request).filter(status__in=[status] if status else _AUDIO)
    found = found if project is None else found.filter(project=project)
    page = found.order_by("-pk")[paging.offset : paging.offset + paging.limit]
    return {"count": found.count(), "items": [_recording_out(each) for each in page]}


@api.post("/recordings", response={200: Received, 201: Received, 422: Problem}, tags=["Recordings"])
def send_recording(
    request: _Request,
    file: File[UploadedFile],
    start: Form[datetime | None] = None,
    project: Form[Number | None] = None,
    site: Form[Number | None] = None,
) -> Any:
    """Send a recording, or a zip of them. The answer comes once it is safely stored.

    `start` is when it began, for a file whose header does not say. A person's token also needs
    `project`. Sending a file again gives 200 and adds nothing.
    """
    if device := request.auth.device:
        if quota.is_spent(device.pk):
            raise HttpError(429, f"{quota.REFUSAL}.")
        origin = Origin.of(device, "api", start=start)
    elif project is None:
        raise HttpError(400, "Give the number of the project.")
    else:
        chosen = _project(request, project, Role.REVIEWER)
        site_id = None if site is None else get_object_or_404(chosen.sites, pk=site).pk
        origin = Origin(chosen.pk, "api", site_id=site_id, start=start)
    files = request.FILES.getlist("file")
    taken = [each for own in files for each in take_upload(own, origin)]
    if not any(each.recording.is_audio for each in taken):
        causes = " ".join(each.recording.cause for each in taken[:5])
        return Answer(422, {"detail": causes or "The zip is empty."})
    items = [_recording_out(each.recording) for each in taken]
    repeats = sum(each.is_repeat for each in taken)
    answer = {"count": len(items), "items": items, "repeats": repeats}
    return Answer(200 if repeats == len(items) else 201, answer)


@api.get("/recordings/{int:number}", response=RecordingOut, tags=["Recordings"])
def get_recording(request: _Request, number: int) -> dict[str, Any]:
    return _recording_out(get_object_or_404(_recordings(request), pk=number))


@api.get("/recordings/{int:number}/detections", response=Detections, tags=["Recordings"])
def recording_detections(request: _Request, number: int, paging: Query[Paging]) -> dict[str, Any]:
    recording = get_object_or_404(_recordings(request), pk=number)
    return _detections_out(recording.detections.order_by("pk"), paging)


@api.get("/recordings/{int:number}/clip", tags=["Recordings"])
def recording_clip(
    request: _Request, number: int, start_s: Seconds = 0, length_s: Seconds = 15
) -> HttpResponseBase:
    """A stretch as WAV, for listening: at a comfortable level, with ultrasound slowed down."""
    if request.auth.device:  # a device can be stolen from the field
        raise PermissionDenied("A device may send audio, but not fetch it.")
    recording = get_object_or_404(_recordings(request), pk=number, status=Status.DONE)
    return clip_response(request, recording, clips.bounded_span_s(recording, start_s, length_s))


@api.post("/heartbeat", response={204: None}, tags=["Devices"])
def heartbeat(request: _Request) -> Any:
    """Tell the server that a device with nothing to send is alive."""
    if (device := request.auth.device) is None:
        raise PermissionDenied("This is for devices' tokens.")
    device.note_contact()
    return Answer(204, None)


@api.get("/projects", response=list[ProjectOut], tags=["Projects"])
def list_projects(request: _Request) -> QuerySet[Project]:
    if (user := request.auth.user) is None:
        raise PermissionDenied("This needs a person's token.")
    return access.projects_of(user).prefetch_related("sites", "devices").order_by("pk")


@api.get("/projects/{int:project_id}/detections", response=Detections, tags=["Projects"])
def list_detections(
    request: _Request, project_id: int, filters: Query[Filters], paging: Query[Paging]
) -> dict[str, Any]:
    found = _project(request, project_id, Role.VIEWER).detections.all()
    return _detections_out(search.Search(**filters.dict()).apply(found), paging)


@api.get("/projects/{int:project_id}/export", tags=["Projects"])
def export_detections(
    request: _Request, project_id: int, filters: Query[Filters], format: str = "csv"
) -> HttpResponseBase:
    """As csv, raven, audacity, kaleidoscope, parquet or clips."""
    project = _project(request, project_id, Role.VIEWER)
    found = search.Search(**filters.dict()).apply(project.detections.all())
    return export_response(project, found, format)


def _refuse(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, OutputError | OSError):
        detail = "Nothing was stored. Try again later."
        return api.create_response(request, {"detail": detail}, status=503)
    status = 403 if isinstance(error, PermissionDenied) else 400
    return api.create_response(request, {"detail": str(error)}, status=status)


for _kind in (WingbeatError, PermissionDenied, OSError):
    api.add_exception_handler(_kind, _refuse)


def _project(request: _Request, number: int, needed: Role) -> Project:
    if (user := request.auth.user) is None:
        raise PermissionDenied("This needs a person's token.")
    return access.enter(user, number, needed)[0]


def _recordings(request: _Request) -> QuerySet[Recording]:
    token, found = request.auth, Recording.objects.select_related("site", "device")
    if token.user:
        return found.filter(project__in=access.projects_of(token.user))
    return found.filter(device=token.device)


def _recording_out(recording: Recording) -> dict[str, Any]:
    start = recording.start
    as_stored = (
        "id",
        "project_id",
        "name",
        "status",
        "received_at",
        "size_bytes",
        "detection_count",
    )
    return {name: getattr(recording, name) for name in as_stored} | {
        "cause": recording.cause or None,
        "site": recording.site and recording.site.name,
        "device": recording.device and recording.device.name,
        "start_local": recording.local_start or None,
        "start_utc": start.astimezone(UTC) if start and start.tzinfo else None,
        "duration_s": recording.duration_s or None,
        "sample_rate": recording.rate_hz or None,
        "channels": recording.channels or None,
        "recorder_id": recording.recorder_id or None,
        "sha256": recording.sha256 if recording.key else None,
    }


def _detections_out(found: QuerySet[Detection], paging: Paging) -> dict[str, Any]:
    numbers = found.values_list("pk", flat=True)[paging.offset : paging.offset + paging.limit]
    items = [
        {
            name: getattr(each, name)
            for name in ("recording_id", "start_s", "end_s", "label", "score")
        }
        | {
            "file": each.recording.name,
            "site": each.site.name,
            "time": clock_time(each.recording.start, each.start_s),
            "model": str(each.recording.model),
        }
        for each in search.fetch(list(numbers))
    ]
    return {"count": found.count(), "items": items}
