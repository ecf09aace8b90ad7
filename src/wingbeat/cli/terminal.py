"""Messages and progress, on standard error so that results can be piped."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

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
    size, unit = (3600, "h") if seconds >= 3600 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{seconds / size:,.1f} {unit}"


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


class Bars:
    """Progress bars with the time left. Off a terminal they draw nothing."""

    def __init__(self, progress: "Progress | None") -> None:
        self._progress = progress

    def stage(self, name: str, parts: int) -> Callable[[], None]:
        """Add a bar, and give the function to call after each of its parts."""
        if self._progress is None:
            return lambda: None
        return partial(self._progress.advance, self._progress.add_task(name, total=parts))

    def share(self, name: str) -> Callable[[float], None]:
        """Add a bar, and give the function to call with the share that is done."""
        if (progress := self._progress) is None:
            return lambda done: None
        task = progress.add_task(name, total=1)
        return lambda done: progress.update(task, completed=done)


@contextmanager
def progress_bars() -> Iterator[Bars]:
    if not sys.stderr.isatty():
        yield Bars(None)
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
        yield Bars(shown)
