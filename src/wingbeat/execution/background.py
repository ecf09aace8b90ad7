"""A long job in a process of its own, which pages can watch and cancel."""

import multiprocessing
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, Generic

from wingbeat.core.errors import CancelledError, Cause, WingbeatError
from wingbeat.core.progress import Advance, Progress, cancellable
from wingbeat.execution.child import Outcome, attempt, follow_parent
from wingbeat.execution.runner import Result

_REPORT_EVERY_S = 0.2
_GRACE_S = 10.0


@dataclass(frozen=True)
class Stage:
    """The part of a job that is running, and how much of that part is done."""

    name: str = ""
    share_done: float = 0.0


class BackgroundJob(Generic[Result]):
    """Starts ``work(progress)`` at once. ``outcome`` is None until the job ends.

    In a thread, training would slow the pages, and keep its memory afterwards.
    """

    def __init__(self, work: Callable[[Progress], Result]) -> None:
        self.stage = Stage()
        self.outcome: Outcome[Result] | None = None
        self.is_cancelled = False
        context = multiprocessing.get_context("spawn")
        self._pipe, child_pipe = context.Pipe()
        self._process = context.Process(target=_serve, args=(work, child_pipe), daemon=True)
        self._process.start()
        child_pipe.close()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def cancel(self, grace_s: float = _GRACE_S) -> None:
        """Ask the job to stop at its next step, and kill it if that takes over ``grace_s``."""
        if self.is_cancelled or self.outcome:
            return
        self.is_cancelled = True
        with suppress(OSError):  # it has just ended
            self._pipe.send(None)
        timer = threading.Timer(grace_s, self._process.kill)
        timer.daemon = True
        timer.start()

    def result(self) -> Result:
        """Wait for the job to end. Give its result, or raise its error."""
        self._listener.join()
        assert self.outcome is not None
        return self.outcome.unwrap()

    def _listen(self) -> None:
        try:
            message = self._pipe.recv()
            while isinstance(message, Stage):
                self.stage = message
                message = self._pipe.recv()
        except (EOFError, OSError):
            message = Outcome(error=self._death())
        self._process.join(_GRACE_S)
        self.outcome = message

    def _death(self) -> WingbeatError:
        if self.is_cancelled:
            return CancelledError()
        return WingbeatError("The job crashed. The computer may lack memory.", Cause.CRASHED)


def _serve(work: Callable[[Progress], Any], pipe: "Connection[Any, Any]") -> None:
    follow_parent()
    multiprocessing.current_process().daemon = False  # so that the job may start workers
    stop = threading.Event()

    def wait_for_cancel() -> None:
        with suppress(EOFError, OSError):
            pipe.recv()
        stop.set()

    def start_stage(name: str, size: int) -> Advance:
        done = 0.0
        next_report_s = time.monotonic()

        def advance(parts: float = 1, /) -> None:
            nonlocal done, next_report_s
            done += parts
            if time.monotonic() >= next_report_s:
                next_report_s = time.monotonic() + _REPORT_EVERY_S
                pipe.send(Stage(name, min(done / max(size, 1), 1.0)))

        return advance

    threading.Thread(target=wait_for_cancel, daemon=True).start()
    pipe.send(attempt(work, cancellable(stop, start_stage)))
