"""Messages and progress, on standard error so that results can be piped."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from wingbeat.core.errors import WingbeatWarning
from wingbeat.core.progress import Progress, no_progress

EXIT_SOME_REFUSED = 1
EXIT_FAILED = 2


def say(text: str = "") -> None:
    print(printable(text), file=sys.stderr)


def printable(text: str) -> str:
    """File names and labels must not steer the terminal."""
    return "".join("?" if (c < " " and c != "\n") or "\x7f" <= c <= "\x9f" else c for c in text)


def duration(seconds: float) -> str:
    """Give a length of time in the unit that suits it.

    >>> duration(12.34), duration(600), duration(9000)
    ('12.3 s', '10.0 min', '2.5 h')
    """
    if seconds >= 3600:
        return f"{seconds / 3600:,.1f} h"
    return f"{seconds / 60:,.1f} min" if seconds >= 120 else f"{seconds:,.1f} s"


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Show a job's progress. Its notes come with its result, so they are not warned of too."""
    with _progress_bars() as progress, warnings.catch_warnings():
        warnings.simplefilter("ignore", WingbeatWarning)
        yield progress


@contextmanager
def _progress_bars() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
    ) as shown:
        yield lambda name, size: partial(shown.advance, shown.add_task(name, total=size))
