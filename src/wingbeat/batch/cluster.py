"""The same scan on the workers of a Dask scheduler."""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from wingbeat.audio.listing import InputFile
from wingbeat.batch.executor import PATIENCE_S, OnProgress
from wingbeat.batch.job import FileResult, Job, Task, crashed, hung
from wingbeat.core.errors import WingbeatError

# A batch is long enough to hide the scheduler's delay, and short enough to be cheap to lose.
_MOST_FILES, _MOST_BYTES = 64, 24 << 20
_AHEAD_A_THREAD = 3
_CONNECT_S = 15
_POLL_S = 1.0


@dataclass(frozen=True)
class DaskCluster:
    """Its workers need Wingbeat, and must see the recordings at the same paths or URLs."""

    address: str
    patience_s: float = PATIENCE_S

    def __call__(
        self, job: Job, files: Sequence[InputFile], on_progress: OnProgress
    ) -> Iterator[tuple[int, FileResult]]:
        if not files:
            return
        total, done = sum(each.size + 1 for each in files), 0
        with self._connect() as client:
            for place, result in self._results(client, job, files):
                done += files[place].size + 1
                yield place, result
                on_progress(done / total)

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError as error:
            raise WingbeatError(
                "A cluster needs Dask. In Wingbeat's folder, use 'uv run --extra cluster "
                'wingbeat ...\', or install with: pip install ".[cluster]"'
            ) from error
        try:
            return Client(self.address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise WingbeatError(
                f"No Dask scheduler answers at {self.address}. Check the address, or start one."
            ) from error

    def _results(
        self, client: Any, job: Job, files: Sequence[InputFile]
    ) -> Iterator[tuple[int, FileResult]]:
        from distributed import KilledWorker, as_completed

        # Made by a task, the job travels once and can be made again if its workers die.
        shared = client.submit(_same, job, pure=False)
        running, places = as_completed(loop=client.loop), dict[str, list[int]]()
        waiting, threads, counted_s = deque(range(len(files))), 1, -_POLL_S

        def submit(batch: list[int]) -> None:
            own = _Batch([Task(files[place]) for place in batch], self.patience_s)
            future = client.submit(own, shared, pure=False, priority=-batch[0])
            places[future.key] = batch
            running.add(future)

        try:
            while waiting or places:
                if time.monotonic() - counted_s > _POLL_S:  # workers come and go
                    threads, counted_s = max(1, sum(client.nthreads().values())), time.monotonic()
                while waiting and len(places) < _AHEAD_A_THREAD * threads:
                    submit(_next_batch(waiting, files, threads))
                batch = places.pop((future := next(running)).key)
                try:
                    yield from zip(batch, future.result(), strict=True)
                except KilledWorker:
                    if len(batch) == 1:
                        yield batch[0], crashed(Task(files[batch[0]]))
                    for place in batch if len(batch) > 1 else ():
                        submit([place])
        except Exception as error:
            raise WingbeatError(
                f"The cluster at {self.address} failed: {error!r}. Check that it runs and that its "
                "workers have Wingbeat. With --output, the same command then carries on."
            ) from error


def _next_batch(waiting: deque[int], files: Sequence[InputFile], threads: int) -> list[int]:
    # Batches shrink towards the end, so that all the workers finish together.
    most = max(1, min(_MOST_FILES, len(waiting) // (_AHEAD_A_THREAD * threads)))
    batch, size = list[int](), 0
    while waiting and len(batch) < most and size < _MOST_BYTES:
        batch.append(waiting.popleft())
        size += files[batch[-1]].size
    return batch


@dataclass(frozen=True)
class _Batch:
    tasks: list[Task]
    patience_s: float

    def __call__(self, job: Job) -> list[FileResult]:
        results: list[FileResult] = []
        while len(results) < len(self.tasks):
            results += self._until_one_hangs(job, self.tasks[len(results) :])
        return results

    def _until_one_hangs(self, job: Job, tasks: list[Task]) -> list[FileResult]:
        """Dask's workers may start no processes, so a hung file is left behind in a thread."""
        results: list[FileResult] = []
        beat_s, abandoned = time.monotonic(), False

        def beat(share: float) -> None:
            nonlocal beat_s
            beat_s = time.monotonic()

        def work() -> None:
            for task in tasks:
                if not abandoned:
                    beat(0)
                    results.append(job(task, beat))

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        while thread.is_alive() and time.monotonic() - beat_s < self.patience_s:
            thread.join(_POLL_S)
        abandoned, finished = True, list(results)
        return finished + [hung(task, self.patience_s) for task in tasks[len(finished) :][:1]]


def _same(job: Job) -> Job:
    return job
