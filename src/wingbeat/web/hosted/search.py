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
_LARGE_MODEL_FIELDS = ("stored_info", "stored_rule", "stored_retraining", "description")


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


def fetch_detections(row_ids: list[int]) -> list[Detection]:
    """Give whole rows, in this order, for the ids that a search took from an index."""
    rows = Detection.objects.select_related("recording__model", "site")
    rows = rows.defer(*(f"recording__model__{name}" for name in _LARGE_MODEL_FIELDS))
    by_id = rows.in_bulk(row_ids)
    return [by_id[row_id] for row_id in row_ids if row_id in by_id]
