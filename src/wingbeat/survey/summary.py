"""Counts of a project's detections, by class and status."""

from collections import Counter, defaultdict

from wingbeat.core.events import Status
from wingbeat.project.project import Project


def status_counts(project: Project) -> dict[str, Counter[Status]]:
    """Count the rejected ones too."""
    counts: dict[str, Counter[Status]] = defaultdict(Counter)
    for _, detections in project.count(with_rejected=True):
        for found in detections:
            counts[found.label][found.status] += 1
    return dict(counts)
