"""A project's read-only page, for anyone who has its link."""

import math
from collections import Counter

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from wingbeat.core.recording import Position
from wingbeat.core.wording import counted
from wingbeat.reports.figures import sonogram
from wingbeat.web.hosted.backlog import backlog_of
from wingbeat.web.hosted.media import clip_response, detection_span_s, picture_response
from wingbeat.web.hosted.models import Detection, Project
from wingbeat.web.hosted.summary import latest_detections, summarise
from wingbeat.web.hosted.views.cards import Card

_LATEST_COUNT = 12
_RECORDINGS_SERVED = 100
_CELLS_PER_DEGREE = 10


def blurred(position: Position) -> Position:
    """Give the middle of its cell in a fixed grid. Random noise could be averaged away.

    >>> blurred((51.5074, -0.1278))
    (51.55, -0.15)
    """
    latitude, longitude = position
    return _cell_middle(latitude), _cell_middle(longitude)


def _cell_middle(degrees: float) -> float:
    return round((math.floor(degrees * _CELLS_PER_DEGREE) + 0.5) / _CELLS_PER_DEGREE, 2)


@login_not_required
@require_safe
def page(request: HttpRequest, key: str) -> HttpResponse:
    project = _published(key)
    latest = latest_detections(project, _LATEST_COUNT)
    sites = [(site.name, site.position) for site in project.sites.all() if site.position]
    if not project.public_positions:
        cells = sorted(Counter(blurred(position) for _, position in sites).items())
        sites = [(f"{counted(count, 'site')} near", cell) for cell, count in cells]
    context = {
        "name": project.name,
        "description": project.description,
        "is_blurred": not project.public_positions,
        "summary": summarise(project),
        "backlog": backlog_of(project),
        "cards": [_card(project, detection) for detection in latest],
        "sites": sites,
    }
    return render(request, "wingbeat/public.html", context)


def _card(project: Project, detection: Detection) -> Card:
    address = [project.public_key, detection.pk]
    return Card(
        detection,
        picture_url=reverse("public-picture", args=address),
        clip_url=reverse("public-clip", args=address) if project.public_audio else None,
        page_url=None,
        site=detection.site.name if project.public_positions else None,
    )


@login_not_required
@require_safe
def picture(request: HttpRequest, key: str, number: int) -> HttpResponse:
    detection = _shown(_published(key), number)
    return picture_response(detection.recording, detection_span_s(detection), sonogram.SMALL)


@login_not_required
@require_safe
def clip(request: HttpRequest, key: str, number: int) -> HttpResponse:
    project = _published(key)
    if not project.public_audio:
        raise Http404
    detection = _shown(project, number)
    return clip_response(request, detection.recording, detection_span_s(detection), is_public=True)


def _published(key: str) -> Project:
    return get_object_or_404(Project, public_key=key, is_public=True)


def _shown(project: Project, number: int) -> Detection:
    """Find a detection that the page has lately shown. Else counting up would fetch them all."""
    detection = get_object_or_404(project.detections, pk=number)
    newer = project.recordings.filter(pk__gt=detection.recording_id, detection_count__gt=0)
    if newer[:_RECORDINGS_SERVED].count() == _RECORDINGS_SERVED:
        raise Http404
    return detection
