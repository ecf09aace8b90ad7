"""Filtering detections, for the pages, the API and the exports alike."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from django.db.models import QuerySet

from wingbeat.web.hosted.models import Detection

_ORDERS = {
    "newest": ("-wall_time", "-id"),
    "oldest": ("wall_time", "id"),
    "best": ("-score", "-id"),
    "worst": ("score", "id"),
}


@dataclass(frozen=True)
class Search:
    """Days are on each site's clock, and both ends count."""

    label: str | None = None
    site: int | None = None
    first_day: date | None = None
    last_day: date | None = None
    least_score: float | None = None
    order: str = "newest"

    def apply(self, detections: QuerySet[Detection]) -> QuerySet[Detection]:
        conditions = {
            "label": self.label or None,
            "site": self.site,
            "wall_time__gte": self.first_day and datetime.combine(self.first_day, time.min, UTC),
            "wall_time__lte": self.last_day and datetime.combine(self.last_day, time.max, UTC),
            "score__gte": self.least_score or None,
        }
        given = {name: value for name, value in conditions.items() if value is not None}
        return detections.filter(**given).order_by(*_ORDERS[self.order])


def fetch_detections(numbers: list[int]) -> list[Detection]:
    """Searching gives only numbers, from an index. This gives their rows, in that order."""
    rows = Detection.objects.select_related("recording__model", "site").defer(
        *(f"recording__model__{name}" for name in ("stored_facts", "stored_rule", "description"))
    )
    found = rows.in_bulk(numbers)
    return [found[number] for number in numbers if number in found]
