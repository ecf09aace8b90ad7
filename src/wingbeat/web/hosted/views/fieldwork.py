"""Devices, their secrets, and the sites where they stand."""

from django.conf import settings
from django.db.models import RestrictedError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from wingbeat.web.hosted.access import ProjectRequest, project_view
from wingbeat.web.hosted.clocks import zone_names
from wingbeat.web.hosted.forms.projects import DeviceForm, SiteForm
from wingbeat.web.hosted.ingest.imap import mailbox_cursor
from wingbeat.web.hosted.jobs import queue
from wingbeat.web.hosted.model_library import cached_model
from wingbeat.web.hosted.models import Device, Role, Site, Token
from wingbeat.web.hosted.models.projects import new_mail_secret
from wingbeat.web.hosted.views.common import done, posted, refused, show
from wingbeat.web.hosted.views.paging import whole_number


@project_view(Role.VIEWER)
def devices(request: ProjectRequest) -> HttpResponse:
    own = request.project.devices.select_related("site")
    return show(request, "devices", devices=own, mailbox=mailbox_cursor())


@project_view(Role.OWNER)
def device(request: ProjectRequest, number: int | None = None) -> HttpResponse:
    project = request.project
    own = (
        Device(project=project) if number is None else get_object_or_404(project.devices, pk=number)
    )
    form = DeviceForm(posted(request), instance=own)
    if form.is_valid():
        return done(request, "Saved.", "device", form.save().pk)
    return _device_page(request, form)


@project_view(Role.OWNER)
@require_POST
def device_secrets(request: ProjectRequest, number: int) -> HttpResponse:
    own = get_object_or_404(request.project.devices, pk=number)
    if "revoke" in request.POST:
        own.tokens.filter(pk=whole_number(request.POST.get("revoke"))).delete()
        return done(request, "The token no longer works.", "device", number)
    if "address" in request.POST:
        own.mail_secret = new_mail_secret()
        own.save(update_fields=["mail_secret"])
        return done(request, "It has a new address. The old one is refused.", "device", number)
    token = Token.issue(device=own, name=f"Made by {request.user.username}"[:100])
    return _device_page(request, DeviceForm(instance=own), token)


@project_view(Role.OWNER)
def site(request: ProjectRequest, number: int | None = None) -> HttpResponse:
    project = request.project
    own = Site(project=project) if number is None else get_object_or_404(project.sites, pk=number)
    form = SiteForm(posted(request), instance=own)
    if form.is_valid():
        form.save()
        if "time_zone" in form.changed_data:
            queue.refresh(own.recordings.all())
        if {"latitude", "longitude"} & set(form.changed_data) and cached_model(
            request.project.model_id
        ).facts.has_range:
            queue.rescan(own.recordings.all())
        return done(request, f"{own.name} is saved.", "devices")
    return show(request, "site", form=form, zones=zone_names())


@project_view(Role.OWNER)
@require_POST
def delete_site(request: ProjectRequest, number: int) -> HttpResponse:
    try:
        get_object_or_404(request.project.sites, pk=number).delete()
    except RestrictedError:
        return refused(
            request, "A site with devices or recordings cannot be deleted.", "site", number
        )
    return done(request, "The site is deleted.", "devices")


def _device_page(request: ProjectRequest, form: DeviceForm, new_token: str = "") -> HttpResponse:
    return show(
        request,
        "device",
        form=form,
        device=form.instance,
        new_token=new_token,
        site_url=request.build_absolute_uri("/").rstrip("/"),
        largest_mb=settings.MAX_MESSAGE_BYTES // 10**6,
    )
