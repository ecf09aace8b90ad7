"""What every review view is given, and what they share."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import BadRequest
from django.http import (
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    JsonResponse,
    QueryDict,
)
from django.template.loader import render_to_string

from wingbeat.batch.collection import Collection
from wingbeat.batch.run_tables import Counted
from wingbeat.core.errors import WingbeatError
from wingbeat.core.wording import legible
from wingbeat.web.pages.desk import Desk

View = Callable[..., HttpResponseBase]


class DeskRequest(HttpRequest):
    """``review_url`` is the address of the review's first page. Templates read these too."""

    desk: Desk
    author: str
    review_url: str
    can_manage: bool


def collection_of(request: DeskRequest) -> Collection:
    return request.desk.queues().collection


def recording_of(request: DeskRequest, key: str) -> Counted:
    if (recording := collection_of(request).by_key.get(key)) is None:
        raise Http404
    return recording


def number_in(given: QueryDict, name: str) -> float:
    try:
        if math.isfinite(number := float(given.get(name, ""))):  # type: ignore[arg-type, unused-ignore]
            return number
    except ValueError:
        pass
    raise BadRequest


def page(request: DeskRequest, template: str, status: int = 200, **context: Any) -> HttpResponse:
    text = render_to_string(f"wingbeat/review/{template}.html", context, request)
    return HttpResponse(legible(text), status=status)


def explaining_errors(view: View) -> View:
    @wraps(view)
    def answer(request: DeskRequest, **named: Any) -> HttpResponseBase:
        try:
            return view(request, **named)
        except WingbeatError as error:
            if request.headers.get("Accept") == "application/json":
                return JsonResponse({"detail": str(error)}, status=409)
            return page(request, "problem", 409, problem=str(error))

    return answer
