"""Keeping the machine's other users out of a local review."""

import secrets
from collections.abc import Callable
from functools import partial

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from wingbeat.project.folder.store import open_project
from wingbeat.web.pages.local import settings
from wingbeat.web.pages.request import ReviewRequest
from wingbeat.web.pages.session import ReviewSession

Handler = Callable[[ReviewRequest], HttpResponseBase]


def require_secret_link(get_response: Handler) -> Handler:
    """Let in whoever opened the printed link, with every right."""
    session = ReviewSession(partial(open_project, settings.REVIEW_RUN), reads_local_files=True)

    def middleware(request: ReviewRequest) -> HttpResponseBase:
        secret = request.GET.get("key") or request.COOKIES.get(settings.REVIEW_COOKIE_NAME, "")
        expected = settings.REVIEW_SECRET
        if not secrets.compare_digest(secret.encode(errors="replace"), expected.encode()):
            return HttpResponse("Open the link that 'wingbeat review' printed.", status=403)
        if "key" in request.GET:
            response = redirect("review")
            response.set_cookie(settings.REVIEW_COOKIE_NAME, secret, httponly=True, samesite="Lax")
            return response
        request.review = session
        request.author = settings.REVIEW_AUTHOR
        request.route_args = ()
        request.can_review = True
        request.can_manage = True
        return get_response(request)

    return middleware
