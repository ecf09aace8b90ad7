"""Taking jobs from the queue, one at a time."""

import threading
import time
from datetime import datetime
from functools import partial
from pathlib import PurePosixPath

from django.conf import settings
from django.db import connection, transaction

from wingbeat.audio.listing import InputFile
from wingbeat.audio.provenance import Provenance, from_name
from wingbeat.batch.job import Task
from wingbeat.web.hosted import storage
from wingbeat.web.hosted.background import log
from wingbeat.web.hosted.jobs import queue, results
from wingbeat.web.hosted.jobs.isolation import InterruptedWorkError, Isolated, scan, warm_up
from wingbeat.web.hosted.model_library import cached_model
from wingbeat.web.hosted.models import Recording, ScanJob, Status
from wingbeat.web.hosted.texts import one_line

_ASK_EVERY_S = 0.25


class Worker:
    """``holder`` names the process in its leases."""

    def __init__(self, holder: str, stop: threading.Event | None = None) -> None:
        self._holder, self._stop, self.scanner = holder, stop or threading.Event(), Isolated()

    def work_or_wait(self) -> None:
        if not self.scanner.is_started:
            self.scanner.run(warm_up)
        if not self.step():
            queue.arrivals.acquire(timeout=_ASK_EVERY_S)

    def step(self) -> bool:
        """Do one job, if there is any."""
        if (job := queue.claim(self._holder)) is None:
            return False
        queue.arrivals.acquire(blocking=False)
        try:
            if job.attempts > queue.MAX_ATTEMPTS:
                self._give_up(job, job.last_error or "its worker stopped")
            else:
                self._do(job)
        except InterruptedWorkError as error:
            self._fail(job, str(error))
        except Exception as error:
            log.exception("Recording %s could not be scanned.", job.pk)
            if not connection.in_atomic_block:
                connection.close()
            self._fail(job, f"the server met an error ({type(error).__name__}); see its log")
        return True

    def _do(self, job: ScanJob) -> None:
        found = Recording.objects.select_related("project", "site").filter(pk=job.pk)
        if (recording := found.first()) is None:
            return
        if not job.needs_audio:
            detections = results.from_stored_scores(recording)
            with transaction.atomic():
                if queue.finish(job):
                    results.replace_detections(recording, detections)
            return
        model = cached_model(recording.project.model_id)
        rule = model.rule()
        work = partial(scan, storage.location(model.key), rule, scan_task(recording))
        renewed_s = time.monotonic()

        def still_ours() -> bool:
            nonlocal renewed_s
            if time.monotonic() - renewed_s < settings.LEASE_S / 4:
                return True
            renewed_s = time.monotonic()
            return queue.renew(job)

        result = self.scanner.run(work, still_ours)
        with transaction.atomic():
            if queue.finish(job):
                results.save(recording, model, result)
                if model.rule() != rule:  # a threshold was changed meanwhile
                    queue.refresh(found)

    def _fail(self, job: ScanJob, error: str) -> None:
        if self._stop.is_set():
            return
        error = one_line(error.replace(settings.STORAGE, "storage"), 500)
        if job.attempts >= queue.MAX_ATTEMPTS:
            self._give_up(job, error)
        else:
            queue.retry_later(job, error)

    @transaction.atomic
    def _give_up(self, job: ScanJob, error: str) -> None:
        if queue.finish(job):
            cause = f"Scanning failed {queue.MAX_ATTEMPTS} times: {error}."
            results.save_problem(Recording.objects.get(pk=job.pk), Status.FAILED, cause)


def scan_task(recording: Recording) -> Task:
    """The stored file has lost its name, and a range filter needs a place and a week."""
    named = from_name(PurePosixPath(recording.name).stem)
    start = datetime.fromisoformat(recording.named_start) if recording.named_start else named.start
    known = Provenance(start, position=named.position or recording.position)
    return Task(
        InputFile(recording.name, recording.location, "", recording.size_bytes), known=known
    )
