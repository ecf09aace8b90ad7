"""An ordered map over worker processes that outlives the death of one."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Report = Callable[[float], None]
"""Adds to the share of the whole job that is done."""

_AHEAD_A_PROCESS = 16
_POLL_S = 0.2

_work: Callable[[Any], Any]


def map_in_processes(
    job: Callable[[Item, Report], Result],
    items: Iterable[Item],
    *,
    processes: int,
    on_progress: Callable[[float], None],
    on_crash: Callable[[Item], Result],
) -> Iterator[Result]:
    """Yield ``job``'s results in order. With one process, the caller's does the work."""
    if processes > 1:
        with closing(_Pool(job, processes, on_progress, on_crash)) as pool:
            yield from pool.map(items)
        return
    done = 0.0

    def report(share: float) -> None:
        nonlocal done
        done += share
        on_progress(done)

    for item in items:
        yield job(item, report)


class _Pool(Generic[Item, Result]):
    def __init__(
        self,
        job: Callable[[Item, Report], Result],
        processes: int,
        on_progress: Callable[[float], None],
        on_crash: Callable[[Item], Result],
    ) -> None:
        # A slot for each worker, since a lock would stay held by one that is killed.
        self._done = multiprocessing.RawArray("d", processes)
        self._job, self._on_progress, self._on_crash = job, on_progress, on_crash
        self._running: deque[tuple[Item, Future[Result]]] = deque()
        self._executor = self._start()

    def map(self, items: Iterable[Item]) -> Iterator[Result]:
        for item in items:
            self._running.append((item, self._submit(item)))
            if len(self._running) >= _AHEAD_A_PROCESS * len(self._done):
                yield self._next()
        while self._running:
            yield self._next()

    def close(self) -> None:
        if self._running:  # interrupted: nobody should wait for a ten-hour file
            for process in list((self._executor._processes or {}).values()):
                process.terminate()
        self._executor.shutdown(cancel_futures=True)

    def _start(self) -> ProcessPoolExecutor:
        arguments = (self._job, self._done, multiprocessing.Value("i", 0))
        return ProcessPoolExecutor(len(self._done), initializer=_start_worker, initargs=arguments)

    def _submit(self, item: Item) -> Future[Result]:
        try:
            return self._executor.submit(_run, item)
        except BrokenProcessPool:
            self._executor.shutdown()
            self._executor = self._start()
            return self._executor.submit(_run, item)

    def _next(self) -> Result:
        item, future = self._running[0]
        try:
            result = self._wait(future)
        except BrokenProcessPool:
            # A death fails every waiting item. Only one that also dies alone is to blame.
            wait([other for _, other in self._running])
            try:
                result = self._wait(self._submit(item))
            except BrokenProcessPool:
                result = self._on_crash(item)
        self._running.popleft()
        return result

    def _wait(self, future: Future[Result]) -> Result:
        while True:
            finished = wait([future], _POLL_S).done
            self._on_progress(sum(self._done))
            if finished:
                return future.result()


def _start_worker(job: Callable[..., Any], done: Any, started: Any) -> None:
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    with started.get_lock():
        slot = started.value
        started.value += 1

    def report(share: float) -> None:
        done[slot] += share

    _work = lambda item: job(item, report)  # noqa: E731


def _run(item: Any) -> Any:
    return _work(item)
