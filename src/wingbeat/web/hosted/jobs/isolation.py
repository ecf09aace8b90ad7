"""Running decoders and models in a process of their own, so that a crash or a hang costs one file.

That process never loads Django.
"""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, TypeVar, cast

from wingbeat.audio.locations import open_location
from wingbeat.batch.executor import PATIENCE_S
from wingbeat.batch.job import Beat, FileResult, Job, Task
from wingbeat.batch.pool import WatchedWorker
from wingbeat.batch.run_settings import RunModel
from wingbeat.core.errors import ModelError, WingbeatError
from wingbeat.core.runtime import keep_freed_memory
from wingbeat.inference.packed_scores import score_floor
from wingbeat.inference.species import choose_species
from wingbeat.models.card import Card
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import Model, read_model
from wingbeat.models.registry import load_model

Result = TypeVar("Result")

_POLL_S = 0.5
_MODELS_KEPT = 4


class InterruptedWorkError(WingbeatError):
    """The work crashed, hung, or could not reach a file. It may go better another time."""


@dataclass(frozen=True)
class _Outcome(Generic[Result]):
    result: Result
    problem: str | None = None


class Isolated:
    """One lasting process, for one thread's use."""

    def __init__(self, patience_s: float = PATIENCE_S) -> None:
        self._patience_s, self._work = patience_s, list[Any]([None])
        self._worker: WatchedWorker | None = None

    def run(
        self, work: Callable[[Beat], Result], alive: Callable[[], bool] = lambda: True
    ) -> Result:
        """``alive`` is called while waiting, and stops the work by giving False."""
        worker = self._worker = self._worker or WatchedWorker(cast(Job, _perform), self._work)
        self._work[0], outcome = work, None
        try:
            worker.give(0)
            while not worker.pipe.poll(_POLL_S):
                if worker.silent_s() > self._patience_s or not alive():
                    raise InterruptedWorkError(f"nothing was read for {self._patience_s:g} s")
            if (outcome := cast(_Outcome[Result] | None, worker.receive())) is None:
                raise InterruptedWorkError("the process that was reading it crashed")
        finally:
            if outcome is None:
                self.close()
        worker.places.clear()
        worker.silent_s()  # time spent idle is not silence
        if outcome.problem:
            raise InterruptedWorkError(outcome.problem)
        return outcome.result

    @property
    def is_started(self) -> bool:
        return self._worker is not None

    def close(self) -> None:
        if self._worker:
            self._worker.stop()
        self._worker = None


def _perform(work: Callable[[Beat], Any], beat: Beat) -> _Outcome[Any]:
    keep_freed_memory()
    try:
        return _Outcome(work(beat))
    except Exception as error:
        return _Outcome(None, str(error) or repr(error))


def warm_up(beat: Beat) -> None:
    """Load the libraries now, and not while the first clip waits."""
    import wingbeat.audio.decode  # noqa: F401

    load_model()


def scan(model_location: str, rule: EventRule, task: Task, beat: Beat) -> FileResult:
    model = stored_model(model_location)
    result = Job(model, rule, score_floor(model.labels), True, choose_species(model))(task, beat)
    # Storage that is out of reach, or a fault of ours, is no verdict on the file.
    if result.problem and result.problem.startswith(
        (f"{task.listed.name} cannot be read", f"{task.listed.name} could not be scanned")
    ):
        raise InterruptedWorkError(result.problem.removeprefix(task.listed.name).strip(" ."))
    return result


@lru_cache(maxsize=_MODELS_KEPT)
def stored_model(location: str) -> Model:
    with TemporaryDirectory() as folder, open_location(location) as stored:
        with (path := Path(folder, "model.wingbeat")).open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        return read_model(path)


@dataclass(frozen=True)
class ModelSummary:
    facts: RunModel
    rule: EventRule
    card: Card

    @classmethod
    def of(cls, model: Model) -> "ModelSummary":
        return cls(RunModel.of(model), model.rule, model.card)


def summarise(path: Path, beat: Beat) -> ModelSummary:
    try:
        return ModelSummary.of(read_model(path))
    except ModelError as error:
        raise ModelError(str(error).replace(str(path), "The file")) from error
