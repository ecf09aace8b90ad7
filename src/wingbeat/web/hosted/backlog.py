"""What a project's counts do not yet include, for every page that shows them."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Exists, Func, IntegerField, QuerySet, Subquery, When

from wingbeat.web.hosted.models import Project, ScanJob, Status


@dataclass(frozen=True)
class Backlog:
    """Counts of recordings: in the queue, to be counted again, and without the model's results."""

    queued: int
    stale: int
    unscanned: int


def backlog_of(project: Project) -> Backlog:
    recordings = project.recordings.filter(status=Status.DONE)
    jobs = ScanJob.objects.filter(recording__project=project)
    counts = Project.objects.values_list(
        # The queue is nearly always empty, and then no recording need be looked at.
        Case(When(Exists(ScanJob.objects.all()), then=_count(jobs)), default=0),
        _count(recordings.filter(is_stale=True)),
        _count(recordings.filter(model=None)),
    )
    return Backlog(*counts.get(pk=project.pk))


def _count(rows: QuerySet[Any]) -> Subquery:
    return Subquery(rows.values_list(Func("pk", function="COUNT", output_field=IntegerField())))
