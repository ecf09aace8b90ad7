"""What the user says that columns mean: ``--columns MEANING=HEADING``, or ``columns=``."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from wingbeat.core.errors import LabelError
from wingbeat.formats.notices import notify

Choice = tuple[str, str]
"""A meaning and a heading, in either order."""
ColumnChoices = Mapping[str, str | Sequence[str]] | Sequence[str] | str | None
"""As ``{"site": "Point", "ignore": ["x", "y"]}``, or as typed: ``"site=Point,ignore=x"``."""

# A heading may hold commas, so only a comma before the next "name=" divides.
_BEFORE_NEXT_CHOICE = re.compile(r",(?=[^,=]*=)")
_was_used: ContextVar[dict[Choice, bool]] = ContextVar("was_used")


def parse_choices(columns: ColumnChoices) -> list[Choice]:
    """Give the pairs that the user wrote.

    >>> parse_choices(["site=Point, start=Day, local"])
    [('site', 'Point'), ('start', 'Day, local')]
    """
    choices: list[Choice] = []
    if isinstance(columns, Mapping):
        for meaning, headings in columns.items():
            choices += [(meaning, heading) for heading in _as_list(headings)]
        return choices
    for text in _as_list(columns or []):
        for choice in _BEFORE_NEXT_CHOICE.split(text):
            meaning, _, heading = map(str.strip, choice.partition("="))
            if not (meaning and heading):
                raise LabelError(
                    f"--columns cannot use {choice!r}. Write MEANING=HEADING, such as site=Point."
                )
            choices.append((meaning, heading))
    return choices


@contextmanager
def using_columns(columns: ColumnChoices) -> Iterator[None]:
    """Apply the user's choices to every table that this thread reads meanwhile."""
    was_used = dict.fromkeys(parse_choices(columns), False)
    if not was_used:
        yield
        return
    token = _was_used.set(was_used)
    try:
        yield
    finally:
        _was_used.reset(token)
    for (meaning, heading), is_used in was_used.items():
        if not is_used:
            notify(f"--columns {meaning}={heading} fitted no table that was read.")


def current_choices() -> list[Choice]:
    return list(_was_used.get({}))


def mark_used(choice: Choice) -> None:
    was_used = _was_used.get({})
    if choice in was_used:
        was_used[choice] = True


def _as_list(texts: str | Sequence[str]) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts
