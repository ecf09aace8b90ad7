"""The review pages on a run folder, for the one person who holds their secret link."""

import getpass
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import path
from waitress.server import create_server

from wingbeat.core.errors import WingbeatError
from wingbeat.web.pages.desk import RunDesk
from wingbeat.web.pages.request import DeskRequest, View
from wingbeat.web.pages.routes import review_patterns
from wingbeat.web.templating import STATIC_FOLDER, templates

urlpatterns: list[Any] = []


def serve_review(run: Path, port: int, author: str | None, announce: Callable[[str], None]) -> None:
    """``announce`` is given the link. Other users of this machine cannot do without it."""
    (desk := RunDesk(run.resolve())).queues()
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise WingbeatError(
            f"Port {port} cannot be used: {error.strerror}. Choose another."
        ) from error
    port, secret = listener.getsockname()[1], secrets.token_urlsafe(24)
    cookie, name = f"wingbeat_review_{port}", author or _user_name()

    def with_desk(view: View) -> View:
        @wraps(view)
        def checked(request: DeskRequest, **named: Any) -> HttpResponseBase:
            given = request.GET.get("key") or request.COOKIES.get(cookie, "")
            if not secrets.compare_digest(given.encode(errors="replace"), secret.encode()):
                return HttpResponse("Open the link that 'wingbeat review' printed.", status=403)
            if "key" in request.GET:
                (response := redirect("/")).set_cookie(
                    cookie, secret, httponly=True, samesite="Lax"
                )
                return response
            request.desk, request.author, request.review_url, request.can_manage = (
                desk,
                name,
                "/",
                True,
            )
            return view(request, **named)

        return checked

    urlpatterns[:] = [
        *review_patterns(with_desk),
        path("", lambda request: HttpResponse(), name="home"),
    ]
    _configure(port)
    server = create_server(get_wsgi_application(), sockets=[listener], threads=6, ident="Wingbeat")
    announce(f"http://127.0.0.1:{port}/?key={secret}")
    with suppress(KeyboardInterrupt):
        server.run()


def _configure(port: int) -> None:
    settings.configure(
        SECRET_KEY=secrets.token_urlsafe(50),
        ROOT_URLCONF=__name__,
        ALLOWED_HOSTS=["127.0.0.1", "localhost"],
        CSRF_COOKIE_NAME=f"wingbeat_csrf_{port}",
        INSTALLED_APPS=["django.contrib.staticfiles"],
        MIDDLEWARE=[
            "django.middleware.security.SecurityMiddleware",
            "whitenoise.middleware.WhiteNoiseMiddleware",
            "wingbeat.web.middleware.protective_headers",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
        ],
        TEMPLATES=[templates()],
        STATIC_URL="/static/",
        STATICFILES_DIRS=[STATIC_FOLDER],
        WHITENOISE_USE_FINDERS=True,
        TIME_ZONE=None,
        USE_I18N=False,
        LOGGING={
            "version": 1,
            "handlers": {"console": {"class": "logging.StreamHandler"}},
            "loggers": {
                name: {"handlers": ["console"], "level": "ERROR"} for name in ("django", "waitress")
            },
        },
    )


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):
        return "reviewer"
