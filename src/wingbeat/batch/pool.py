"""Worker processes, each watched so that a crash or a hang costs only the file at fault."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from wingbeat.audio.listing import InputFile
from wingbeat.batch.executor import PATIENCE_S, OnProgress, share_cores
from wingbeat.batch.job import FileResult, Job, Task, crashed, hung
from wingbeat.core.errors import WingbeatError

_POLL_S = 0.2
# A worker has the next files at hand, but not so much that the others would end up waiting.
_MOST_AHEAD, _MOST_BYTES_AHEAD = 4, 16 << 20
_BEATS, _SHARE = 0, 1


@dataclass(frozen=True)
class ProcessPool:
    cores: int
    patience_s: float = PATIENCE_S

    def __call__(
        self, job: Job, files: Sequence[InputFile], on_progress: OnProgress
    ) -> Iterator[tuple[int, FileResult]]:
        tasks = share_cores(files, self.cores)
        waiting, suspects = deque(range(len(tasks))), set[int]()
        total, done = sum(each.size + 1 for each in files), 0
        workers: list[WatchedWorker] = []
        try:
            workers += (WatchedWorker(job, tasks) for _ in range(min(self.cores, len(tasks))))
            while waiting or any(worker.places for worker in workers):
                _deal(waiting, workers)
                ready = wait([worker.pipe for worker in workers], _POLL_S)
                for index, worker in enumerate(workers):
                    result = None
                    if worker.pipe in ready and (result := worker.receive()):
                        place = worker.places.popleft()
                    elif worker.pipe in ready or worker.silent_s() > self.patience_s:
                        workers[index] = worker.replacement(job)
                        if not worker.places:
                            continue
                        place = worker.places.popleft()
                        waiting.extendleft(reversed(worker.places))
                        if worker.pipe not in ready:
                            result = hung(tasks[place], self.patience_s)
                        elif place in suspects:
                            result = crashed(tasks[place])
                        else:  # it may have been killed for another's use of memory
                            suspects.add(place)
                            waiting.appendleft(place)
                    if result:
                        done += files[place].size + 1
                        yield place, result
                on_progress((done + sum(worker.bytes_done() for worker in workers)) / total)
        finally:
            for worker in workers:
                worker.stop()


class WatchedWorker:
    """``places`` are the tasks that it has been given; it is working on the first."""

    def __init__(self, job: Job, tasks: list[Task]) -> None:
        self.places: deque[int] = deque()
        self._tasks, self._pulse = tasks, multiprocessing.RawArray("d", 2)
        self.pipe, theirs = multiprocessing.Pipe()
        self._process = _starter().Process(
            target=_serve, args=(job, theirs, self._pulse), daemon=True
        )
        self._process.start()
        theirs.close()
        self._beats, self._looked_s, self._silent_s = 0.0, time.monotonic(), 0.0

    def has_room(self, for_place: int) -> bool:
        ahead = sum(self._tasks[place].listed.size for place in (*self.places, for_place))
        return not self.places or (len(self.places) < _MOST_AHEAD and ahead < _MOST_BYTES_AHEAD)

    def give(self, place: int) -> None:
        self.places.append(place)
        with suppress(OSError):  # its death shows when its pipe is read
            self.pipe.send(self._tasks[place])

    def receive(self) -> FileResult | None:
        try:
            result: FileResult = self.pipe.recv()
        except (EOFError, OSError):
            return None
        return result

    def bytes_done(self) -> float:
        return self._pulse[_SHARE] * self._tasks[self.places[0]].listed.size if self.places else 0

    def silent_s(self) -> float:
        now_s, beats = time.monotonic(), self._pulse[_BEATS]
        # A long wait between looks means that the laptop slept, not that the worker hung.
        self._silent_s += min(now_s - self._looked_s, 5 * _POLL_S)
        if beats != self._beats or not self.places:
            self._silent_s = 0
        self._beats, self._looked_s = beats, now_s
        return self._silent_s

    def replacement(self, job: Job) -> "WatchedWorker":
        self.stop()
        if not self._pulse[_BEATS] and self._process.exitcode == 1:
            raise WingbeatError(
                "A worker process could not start. A script that asks for workers needs "
                "'if __name__ == \"__main__\":' around its work."
            )
        return WatchedWorker(job, self._tasks)

    def stop(self) -> None:
        self._process.kill()
        self._process.join(1)  # one that is stuck on a dead disk cannot even be killed
        self.pipe.close()


def _starter() -> Any:
    """A fork starts at once, but would copy any lock that another thread holds, and hang."""
    if multiprocessing.get_start_method() != "fork":
        return multiprocessing
    is_alone = len(list(Path("/proc/self/task").glob("*"))) == 1
    return multiprocessing.get_context("fork" if is_alone else "spawn")


def _deal(waiting: deque[int], workers: list[WatchedWorker]) -> None:
    while waiting and (free := [worker for worker in workers if worker.has_room(waiting[0])]):
        min(free, key=lambda worker: len(worker.places)).give(waiting.popleft())


def _serve(job: Job, pipe: "Connection[Any, Any]", pulse: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()

    def beat(share: float) -> None:
        pulse[_BEATS] += 1
        pulse[_SHARE] = share

    with suppress(EOFError, OSError):
        while True:
            beat(0)
            pipe.send(job(pipe.recv(), beat))


def _end_with_parent() -> None:
    """A killed scan must leave no worker behind to hold its lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
