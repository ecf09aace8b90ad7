"""A project's read-only page, for anyone who has its link."""

import math
from collections import Counter

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_safe

from wingbeat.core.recording import Position
from wingbeat.reports.figures import sonogram
from wingbeat.web.hosted import summary
from wingbeat.web.hosted.clips import detection_span_s
from wingbeat.web.hosted.models import Detection, Project
from wingbeat.web.hosted.responses import clip_response, picture_response
from wingbeat.web.hosted.views.cards import Card
from wingbeat.web.hosted.views.common import show

_LATEST = 12
_STILL_SERVED = 100
_CELLS_A_DEGREE = 10


def blurred(position: Position) -> Position:
    """The middle of its cell in a fixed grid. Random noise could be averaged away.

    >>> blurred((51.5074, -0.1278))
    (51.55, -0.15)
    """
    north, east = (
        round((math.floor(d * _CELLS_A_DEGREE) + 0.5) / _CELLS_A_DEGREE, 2) for d in position
    )
    return north, east


@login_not_required
@require_safe
def page(request: HttpRequest, key: str) -> HttpResponse:
    project = _published(key)
    cards = [
        Card(
            each,
            reverse("public-picture", args=[key, each.pk]),
            reverse("public-clip", args=[key, each.pk]) if project.public_audio else None,
            None,
            each.site.name if project.public_positions else None,
        )
        for each in summary.latest_detections(project, _LATEST)
    ]
    placed = [(site.name, site.position) for site in project.sites.all() if site.position]
    if not project.public_positions:
        cells = sorted(Counter(blurred(position) for _, position in placed).items())
        placed = [(f"{count} site{'s' * (count > 1)} near", cell) for cell, count in cells]
    return show(
        request,
        "public",
        name=project.name,
        description=project.description,
        is_blurred=not project.public_positions,
        summary=summary.summarise(project),
        cards=cards,
        places=placed,
    )


@login_not_required
@require_safe
def picture(request: HttpRequest, key: str, number: int) -> HttpResponse:
    detection = _shown(_published(key), number)
    return picture_response(detection.recording, detection_span_s(detection), sonogram.SMALL)


@login_not_required
@require_safe
def clip(request: HttpRequest, key: str, number: int) -> HttpResponse:
    if not (project := _published(key)).public_audio:
        raise Http404
    detection = _shown(project, number)
    return clip_response(request, detection.recording, detection_span_s(detection), is_public=True)


def _published(key: str) -> Project:
    return get_object_or_404(Project, public_key=key, is_public=True)


def _shown(project: Project, number: int) -> Detection:
    """Only from recordings that the page has lately shown, or counting up would fetch them all."""
    detection = get_object_or_404(project.detections, pk=number)
    newer = project.recordings.filter(pk__gt=detection.recording_id, detection_count__gt=0)
    if newer[:_STILL_SERVED].count() == _STILL_SERVED:
        raise Http404
    return detection
