"""Phrases for messages."""

from collections.abc import Sequence

_NAMES_SHOWN = 4


def some(names: Sequence[str]) -> str:
    """Name the first few.

    >>> some(["a", "b"]), some(list("abcdef"))
    ('a, b', 'a, b, c, d and 2 more')
    """
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
