"""What runs a job over many files: this process, a pool of them, or a cluster."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from wingbeat.audio.listing import InputFile
from wingbeat.batch.job import FileResult, Job, Task

OnProgress = Callable[[float], None]
"""Is told the share of all the bytes that is done."""

PATIENCE_S = float(os.environ.get("WINGBEAT_PATIENCE_S", 45))
"""A file of which nothing is read for this long is given up."""


class Executor(Protocol):
    def __call__(
        self, job: Job, files: Sequence[InputFile], on_progress: OnProgress
    ) -> Iterator[tuple[int, FileResult]]:
        """Start the files in order, and yield each one's place and result as it ends."""


def in_this_process(
    job: Job, files: Sequence[InputFile], on_progress: OnProgress
) -> Iterator[tuple[int, FileResult]]:
    for place, listed in enumerate(files):
        yield place, job(Task(listed), lambda share: None)
        on_progress((place + 1) / len(files))


def share_cores(files: Sequence[InputFile], cores: int) -> list[Task]:
    """A file with much of the work gets as much of the cores, and the last ones get them all.

    Threads start only for a long recording, and change none of its results.
    """
    total = sum(each.size for each in files) or 1
    last = len(files) - (cores if len(files) % cores else 0)
    return [
        Task(each, cores if place >= last else max(1, math.ceil(cores * each.size / total - 0.1)))
        for place, each in enumerate(files)
    ]


def in_order(results: Iterator[tuple[int, FileResult]]) -> Iterator[FileResult]:
    early: dict[int, FileResult] = {}
    wanted = 0
    for place, result in results:
        early[place] = result
        while wanted in early:
            yield early.pop(wanted)
            wanted += 1
