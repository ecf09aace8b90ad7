"""The dashboard, the list of detections, and its export."""

from django.http import HttpResponse, HttpResponseBase

from wingbeat.core.errors import WingbeatError
from wingbeat.web.hosted import exports, search, summary
from wingbeat.web.hosted.access import ProjectRequest, project_view
from wingbeat.web.hosted.forms.searching import SearchForm
from wingbeat.web.hosted.models import Role, ScanJob, Status
from wingbeat.web.hosted.views.cards import member_cards
from wingbeat.web.hosted.views.common import refused, show
from wingbeat.web.hosted.views.paging import page_of

PAGE_SIZE = 24
_LATEST = 8


def waiting_count(request: ProjectRequest) -> int:
    project = request.project
    return (
        ScanJob.objects.filter(recording__project=project).count()
        if ScanJob.objects.exists()
        else 0
    )


@project_view(Role.VIEWER)
def dashboard(request: ProjectRequest) -> HttpResponse:
    project, form = request.project, SearchForm(request.project, request.GET)
    wanted = form.search() or search.Search()
    figures = summary.summarise(project, wanted.site, wanted.label)
    form.offer_labels(sorted((bar.name for bar in figures.species), key=str.casefold))
    troubled = project.recordings.filter(
        status__in=(Status.REFUSED, Status.FAILED, Status.NO_AUDIO)
    )
    return show(
        request,
        "dashboard",
        form=form,
        wanted=wanted,
        summary=figures,
        cards=member_cards(summary.latest_detections(project, _LATEST, wanted.site)),
        devices=project.devices.filter(is_retired=False).select_related("site"),
        has_recordings=project.recordings.exists(),
        waiting=waiting_count(request),
        problems=troubled.count(),
    )


@project_view(Role.VIEWER)
def detections(request: ProjectRequest) -> HttpResponse:
    project, form = request.project, SearchForm(request.project, request.GET)
    form.offer_labels(labels := summary.labels_heard(project))
    wanted, everything = form.search(), project.detections.all()
    page = page_of(request, wanted.apply(everything) if wanted else everything.none(), PAGE_SIZE)
    return show(
        request,
        "detections",
        form=form,
        page=page,
        cards=member_cards(search.fetch_detections(page.row_ids)),
        has_any=bool(labels),
        formats=exports.FORMATS,
        waiting=waiting_count(request),
    )


@project_view(Role.VIEWER)
def export(request: ProjectRequest) -> HttpResponseBase:
    project = request.project
    try:
        if (wanted := SearchForm(project, request.GET).search()) is None:
            raise WingbeatError("A filter is not valid, so nothing was exported.")
        found = wanted.apply(project.detections.all())
        return exports.export_response(project, found, request.GET.get("format", "csv"))
    except WingbeatError as error:
        response = refused(request, str(error), "detections")
        response["Location"] += f"?{request.GET.urlencode()}"
        return response
