"""Telling the user how a file was read, where nothing is wrong with it.

Notices go to the logger ``wingbeat.tables``, which Python prints on standard error unless the
program has set up its own logging.
"""

import logging
import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from wingbeat.core.errors import WingbeatWarning

_MAX_FILES_NAMED = 10

_log = logging.getLogger("wingbeat.tables")
_said: set[Hashable] = set()
_aliases: ContextVar[tuple[str, str]] = ContextVar("aliases", default=("", ""))
_is_quiet = ContextVar("is_quiet", default=False)


def notify(message: str, topic: Hashable = None, *, is_warning: bool = False) -> None:
    """Say something once. Of the messages on one topic, only the first is said.

    With ``is_warning``, a Python caller also gets a `WingbeatWarning`.
    """
    message = message.replace(*_aliases.get())
    if _is_quiet.get() or (topic or message) in _said:
        return
    _said.add(topic or message)
    message = "".join(letter if letter.isprintable() else "?" for letter in message)
    _log.warning("%s", message)
    if is_warning:
        warnings.warn(message, WingbeatWarning, stacklevel=2)


def notify_of_file(path: Path, kind: str, message: str, *, is_warning: bool = False) -> None:
    """Say something of one file, and name only the first few such files of a folder."""
    folder = users_folder(path)
    for turn in range(_MAX_FILES_NAMED):
        if message.replace(*_aliases.get()) in _said:
            return
        if (folder, kind, turn) not in _said and not _is_quiet.get():
            _said.add((folder, kind, turn))
            notify(message, is_warning=is_warning)
            return
    notify(f"More files in {folder} are {kind}.")


def users_folder(path: Path) -> Path:
    """Give the folder of a file or, if it is our copy, of the original."""
    return Path(str(path).replace(*_aliases.get())).parent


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
