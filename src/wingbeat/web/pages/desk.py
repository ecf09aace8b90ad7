"""What the review pages work on. Nothing here needs a database."""

import multiprocessing
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from wingbeat.batch.collection import Collection
from wingbeat.batch.results import THRESHOLDS, RunResults
from wingbeat.batch.run_settings import RECORDINGS
from wingbeat.batch.versions import active_version, adopted
from wingbeat.core.errors import WingbeatError
from wingbeat.review import adoption
from wingbeat.review.queues import Queues
from wingbeat.review.retraining import Retrained

Result = TypeVar("Result")


@dataclass(frozen=True)
class Outcome:
    """Of the last long task, for the page."""

    words: str
    is_error: bool = False
    table: list[tuple[str, ...]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, done: Retrained) -> "Outcome":
        return cls(f"{done.account} {done.advice}", False, done.table, done.notes)


class Desk(ABC):
    """``doing`` names the long task that is running, if any."""

    takes_data = False

    def __init__(self) -> None:
        self.doing: str | None = None
        self.outcome: Outcome | None = None
        self.writing, self._opening = threading.Lock(), threading.Lock()
        self._queues: Queues | None = None
        self._state: tuple[object, object] = None, None

    def queues(self, *, fresh: bool = False) -> Queues:
        """New recordings are taken in only when ``fresh``, so that no verdict waits for that."""
        with self._opening:
            model = self._model_state()
            is_stale = model != self._state[0] or (
                fresh and self._content_state() != self._state[1]
            )
            if self._queues is None or is_stale:
                self._state = model, self._content_state()
                self._queues = Queues(self._open())
            return self._queues

    def start(self, doing: str, work: Callable[[], Outcome]) -> None:
        def run() -> None:
            try:
                self.outcome = work()
            except Exception as error:  # the page is the only place where the user would see it
                words = str(error) if isinstance(error, WingbeatError) else f"It failed: {error!r}."
                self.outcome = Outcome(words, is_error=True)
            finally:
                self.doing = None

        with self._opening:
            if self.doing is None:
                self.doing, self.outcome = doing, None
                threading.Thread(target=run, daemon=True).start()

    @abstractmethod
    def _open(self) -> Collection: ...

    @abstractmethod
    def _model_state(self) -> object:
        """Changes with the model or its thresholds."""

    @abstractmethod
    def _content_state(self) -> object:
        """Changes with the recordings."""

    @abstractmethod
    def candidate(self) -> str | None:
        """The name of a retrained model that could be adopted."""

    @abstractmethod
    def can_roll_back(self) -> bool: ...

    @abstractmethod
    def retrain(self, data: str) -> Outcome: ...

    @abstractmethod
    def adopt(self) -> Outcome: ...

    @abstractmethod
    def roll_back(self) -> Outcome: ...


class RunDesk(Desk):
    takes_data = True

    def __init__(self, run: Path) -> None:
        super().__init__()
        self._run = run

    def _open(self) -> Collection:
        return RunResults(self._run)

    def _model_state(self) -> object:
        chosen = self._run / THRESHOLDS
        return active_version(self._run), chosen.exists() and chosen.stat().st_mtime_ns

    def _content_state(self) -> object:
        return (table := self._run / RECORDINGS).exists() and table.stat().st_mtime_ns

    def candidate(self) -> str | None:
        names = [path.stem for path in adoption.candidates(self._run)[-1:]]
        return names[0] if names and names != adopted(self._run)[-1:] else None

    def can_roll_back(self) -> bool:
        return bool(adopted(self._run))

    def retrain(self, data: str) -> Outcome:
        return in_a_process(partial(_retrain_run, self._run, data))

    def adopt(self) -> Outcome:
        return Outcome(
            f"The results are now those of {in_a_process(partial(adoption.adopt, self._run))}."
        )

    def roll_back(self) -> Outcome:
        return Outcome(f"The results are again those of {adoption.roll_back(self._run)}.")


def in_a_process(work: Callable[[], Result]) -> Result:
    """Training would slow the pages, and keep its memory afterwards."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work).result()


def _retrain_run(run: Path, data: str) -> Outcome:
    return Outcome.of(adoption.retrain(run, data=data or None))
