"""Threads that outlive a lost database connection."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connection

log = logging.getLogger("wingbeat")

_RETRY_S = 5


@contextmanager
def closing_on_error() -> Iterator[None]:
    """Close the database connection after an error. Outside a request, nothing else does."""
    try:
        yield
    except Exception:
        connection.close()
        raise


def repeat(step: Callable[[], object], pause_s: float, stop: threading.Event) -> None:
    """Call ``step`` again and again in a new thread, until ``stop`` is set."""

    def run() -> None:
        while not stop.is_set():
            try:
                with closing_on_error():
                    step()
            except Exception:
                if stop.is_set():
                    return
                log.exception("Work in the background failed, and will be tried again.")
                stop.wait(_RETRY_S)
            stop.wait(pause_s)

    threading.Thread(target=run, daemon=True).start()
