"""Telling the user how a file was read, where nothing is wrong with it.

Notices go to the logger ``wingbeat.tables``, which Python prints on standard error unless the
program has set up its own logging.
"""

import logging
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_log = logging.getLogger("wingbeat.tables")
_said: set[Hashable] = set()
_aliases: ContextVar[tuple[str, str]] = ContextVar("aliases", default=("", ""))
_is_quiet = ContextVar("is_quiet", default=False)


def notify(message: str, topic: Hashable = None) -> None:
    """Say something once. Of the messages on one topic, only the first is said."""
    if _is_quiet.get() or (topic or message) in _said:
        return
    _said.add(topic or message)
    message = message.replace(*_aliases.get())
    _log.warning("%s", "".join(letter if letter.isprintable() else "?" for letter in message))


@contextmanager
def reading_a_copy(copy: str, original: str, *, quietly: bool) -> Iterator[None]:
    """Name the user's file in notices, and not our copy of it."""
    aliases = _aliases.set((copy, original))
    is_quiet = _is_quiet.set(quietly)
    try:
        yield
    finally:
        _is_quiet.reset(is_quiet)
        _aliases.reset(aliases)
