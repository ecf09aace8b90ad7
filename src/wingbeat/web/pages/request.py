"""What every review view is given, and what the views share."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import BadRequest, PermissionDenied
from django.http import (
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    JsonResponse,
    QueryDict,
)
from django.template.loader import render_to_string

from wingbeat.core.errors import WingbeatError
from wingbeat.core.recording import Recording
from wingbeat.core.wording import legible
from wingbeat.web.pages.session import ReviewSession

View = Callable[..., HttpResponseBase]


class ReviewRequest(HttpRequest):
    """``route_args`` go before a route's own: on a server, the project's number."""

    review: ReviewSession
    author: str
    route_args: tuple[int, ...]
    can_review: bool
    can_manage: bool


class RecordingGoneError(Http404):
    """The project no longer has a recording that a page still shows."""


def get_recording(request: ReviewRequest, key: str) -> Recording:
    recording = request.review.find_recording(key)
    if recording is None:
        raise RecordingGoneError
    return recording


def get_number(fields: QueryDict, name: str) -> float:
    try:
        number = float(str(fields.get(name)))
    except ValueError:
        raise BadRequest from None
    if not math.isfinite(number):
        raise BadRequest
    return number


def require_owner(request: ReviewRequest) -> None:
    if not request.can_manage:
        raise PermissionDenied("The model and its thresholds are for the project's owners.")


def wants_json(request: HttpRequest) -> bool:
    return request.headers.get("Accept") == "application/json"


def render_page(
    request: HttpRequest, template: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    """Render like Django's ``render``, but allow file names in another encoding."""
    return HttpResponse(legible(render_to_string(template, context, request)), status=status)


def explain_errors(view: View) -> View:
    """Answer with the words of an error that the user can put right."""

    @wraps(view)
    def wrapper(request: ReviewRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, **kwargs)
        except RecordingGoneError:
            return _refusal(request, "The recording is no longer in the project.", 404)
        except WingbeatError as error:
            return _refusal(request, str(error), 409)

    return wrapper


def _refusal(request: ReviewRequest, problem: str, status: int) -> HttpResponse:
    if wants_json(request):
        return JsonResponse({"detail": problem}, status=status)
    return render_page(request, "wingbeat/review/problem.html", {"problem": problem}, status)
