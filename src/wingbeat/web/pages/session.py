"""What the review pages keep between requests."""

import hashlib
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from wingbeat.core.errors import WingbeatError
from wingbeat.core.events import Status
from wingbeat.core.recording import Recording
from wingbeat.execution.background import BackgroundJob, Stage
from wingbeat.execution.child import Outcome
from wingbeat.inference.species_names import split_name
from wingbeat.project.project import Project
from wingbeat.survey.queues import Queues
from wingbeat.survey.summary import status_counts
from wingbeat.web.pages.jobs import JobResult, ProjectWork, run_on_project

MODEL_SLOT = "model"


@dataclass(frozen=True)
class JobState:
    """A job at one moment, for a page to show. It is running while it has no ``outcome``."""

    title: str
    stage: Stage
    is_cancelled: bool
    outcome: Outcome[JobResult] | None


class ReviewSession:
    """One project, its queues and its background jobs, shared by the threads of a web server.

    ``open_project`` must be picklable, since each job opens the project again in its own process.
    ``reads_local_files`` lets the pages name a path on this machine, which no server may.
    """

    def __init__(
        self, open_project: Callable[[], Project], *, reads_local_files: bool = False
    ) -> None:
        self.reads_local_files = reads_local_files
        self._jobs: dict[str, tuple[str, BackgroundJob[JobResult]]] = {}
        self._open_project = open_project
        self._lock = threading.Lock()
        self._project = open_project()
        self._snapshot = self._project.now
        self._queues = Queues(self._project)
        self._counts: dict[str, Counter[Status]] = {}
        self._counted_at: object = None

    def project(self, *, with_new_recordings: bool = False) -> Project:
        """Give the project as it is now. Taking in new recordings is slow, so answers skip that."""
        with self._lock:
            self._project.refresh(recordings=with_new_recordings)
            if self._snapshot is not self._project.now:
                self._snapshot = self._project.now
                self._queues = Queues(self._project)
        return self._project

    def queues(self) -> Queues:
        self.project()
        return self._queues

    def find_recording(self, key: str) -> Recording | None:
        found = self.project().now.by_key.get(key)
        return found or self.project(with_new_recordings=True).now.by_key.get(key)

    def status_counts(self) -> dict[str, Counter[Status]]:
        """Count each class's detections, but not again while a page only waits for a job."""
        project = self.project()
        state = (project.now, len(project.store.verdicts()))
        if state != self._counted_at:
            self._counts = status_counts(project)
            self._counted_at = state
        return self._counts

    def label_names(self) -> list[str]:
        return sorted(split_name(label)[1] for label in self.project().labels())

    def has_embeddings(self) -> bool:
        in_use = self.project().now.in_use
        return bool(in_use and in_use.model_info and in_use.model_info.dimensions)

    def start_job(self, slot: str, title: str, work: ProjectWork) -> None:
        """Run ``work`` in a process of its own. A slot holds one job at a time."""
        with self._lock:
            last = self.job_state(slot)
            if last and last.outcome is None:
                raise WingbeatError(f"{last.title} is not finished. Wait for that, or cancel it.")
            job = BackgroundJob(partial(run_on_project, self._open_project, work))
            self._jobs[slot] = (title, job)

    def job_state(self, slot: str) -> JobState | None:
        if slot not in self._jobs:
            return None
        title, job = self._jobs[slot]
        return JobState(title, job.stage, job.is_cancelled, job.outcome)

    def cancel_job(self, slot: str) -> None:
        if slot in self._jobs:
            _, job = self._jobs[slot]
            job.cancel()

    def download_path(self, slot: str) -> Path:
        """Give where a slot's job may write a file, which lasts as long as the session."""
        return Path(self._scratch_folder.name, hashlib.sha256(ascii(slot).encode()).hexdigest())

    @cached_property
    def _scratch_folder(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="wingbeat-")
