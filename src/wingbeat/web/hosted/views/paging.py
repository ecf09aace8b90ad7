"""Pages of a long list, without counting all of it."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

MAX_OFFSET = 10**9
_COUNTED_AHEAD = 1000


@dataclass(frozen=True)
class Page:
    """``total`` is exact unless ``has_uncounted``."""

    number: int
    row_ids: list[int]
    total: int
    has_uncounted: bool
    has_next: bool


def page_of(request: HttpRequest, rows: QuerySet[Any], size: int) -> Page:
    number = max(1, whole_number(request.GET.get("page")))
    offset = min((number - 1) * size, MAX_OFFSET)
    ahead = list(rows.values_list("pk", flat=True)[offset : offset + _COUNTED_AHEAD + 1])
    total = offset + min(len(ahead), _COUNTED_AHEAD) if ahead else 0
    return Page(number, ahead[:size], total, len(ahead) > _COUNTED_AHEAD, len(ahead) > size)


def whole_number(text: str | None) -> int:
    """Read a whole number, and give 0 for any other text."""
    return int(text) if text and text.isdecimal() and len(text) < 19 else 0
