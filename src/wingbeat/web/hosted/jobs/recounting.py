"""Keeping the tables of detections and sums equal to what the project counts."""

from django.db.models import QuerySet

from wingbeat.web.hosted.jobs import queue
from wingbeat.web.hosted.models import Project, Recording


def recount(project: Project, recordings: QuerySet[Recording]) -> None:
    """Count recordings again, after a change to their site, thresholds or model."""
    queue.refresh(recordings)
