"""Serving a local review."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from wingbeat.core.errors import WingbeatError
from wingbeat.project.project import user_name


def serve_review(run: Path, port: int, author: str | None, announce: Callable[[str], None]) -> None:
    """Serve a run folder's review until Ctrl-C. ``announce`` is given the secret link."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise WingbeatError(
            f"Port {port} cannot be used: {error.strerror}. Choose another."
        ) from error
    port = listener.getsockname()[1]
    os.environ.update(
        DJANGO_SETTINGS_MODULE="wingbeat.web.pages.local.settings",
        WINGBEAT_REVIEW_RUN=str(run.resolve()),
        WINGBEAT_REVIEW_AUTHOR=author or user_name(),
        WINGBEAT_REVIEW_PORT=str(port),
    )
    from wingbeat.web.pages.local import settings  # it reads those variables

    server = create_server(get_wsgi_application(), sockets=[listener], threads=6, ident="Wingbeat")
    announce(f"http://127.0.0.1:{port}/?key={settings.REVIEW_SECRET}")
    with suppress(KeyboardInterrupt):
        server.run()
