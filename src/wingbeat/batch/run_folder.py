"""The folder that ``detect --output`` fills, and carries on filling after any interruption."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from wingbeat.audio.listing import RUN_MARK, InputFile, Listing
from wingbeat.batch.catalogue import Recording, complete
from wingbeat.batch.deployment_tables import find_deployments, keep_copies, load_deployments
from wingbeat.batch.job import FileResult
from wingbeat.batch.journal import Journal, Record
from wingbeat.batch.ordering import Shard
from wingbeat.batch.run_settings import (
    MODEL_COPY,
    SETTINGS,
    RunSettings,
    read_settings,
    settings_for,
)
from wingbeat.batch.run_tables import read_unread, write_tables
from wingbeat.core.atomic import check_writable
from wingbeat.core.errors import OutputError
from wingbeat.core.events import Detection
from wingbeat.formats.deployments import Deployment
from wingbeat.inference.species import Species, keep_allowed
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import Model
from wingbeat.project.placing import Placement

_LOCK_WAIT_S = 3  # the workers of a scan that was just killed take a moment to follow it


class RunFolder:
    def __init__(
        self,
        folder: Path,
        listing: Listing,
        settings: RunSettings,
        deployments: list[Deployment],
        model: Model,
    ) -> None:
        self.settings, self.journal = settings, Journal(folder / RUN_MARK)
        self._folder, self._listing, self._deployments = folder, listing, deployments
        self._model = model
        self.journal.refresh()
        self._met_elsewhere = [
            each for each in read_unread(folder) if not self._searched(each.location)
        ]

    def still_to_scan(self) -> list[InputFile]:
        """New files, changed ones, and those that were refused, whose cause may have passed."""
        return [
            listed
            for listed in self._listing.recordings
            if not (record := self._current(listed)) or record.result.problem
        ]

    def add(self, listed: InputFile, result: FileResult) -> None:
        try:
            self.journal.add(listed, result)
        except OSError as error:
            raise self._cannot_go_on(error.strerror or str(error)) from error

    def forget_missing(self) -> None:
        """Drop the results of recordings that are no longer under the paths given."""
        if self._listing.unsearched:
            raise OutputError(
                "Some folders cannot be searched, so nothing was forgotten. Check them."
            )
        try:
            for recording, _ in self._entries():
                if recording.is_gone:
                    self.journal.forget(recording.listed)
        except OSError as error:
            raise self._cannot_go_on(error.strerror or str(error)) from error

    def write_tables(self) -> list[tuple[Recording, Record | None]]:
        """Bring the tables up to all that any process has scanned."""
        try:
            self.journal.sync()
            with _tables_lock(self._folder):
                self.journal.refresh()
                entries = self._entries()
                write_tables(self._folder, entries, self.detections, self.settings.model.name)
        except OSError as error:
            raise self._cannot_go_on(error.strerror or str(error)) from error
        except OutputError as error:
            if isinstance(cause := error.__cause__, OSError):
                raise self._cannot_go_on(cause.strerror or str(cause)) from error
            raise
        return entries

    def detections(self, record: Record, where: Placement) -> list[Detection]:
        """Sifted only now, so that a corrected deployments table needs no new scan."""
        allowed = self.settings.species.allowed(lambda: self._model, where.position, where.start)
        return keep_allowed(self.journal.detections(record.place), allowed)

    def _cannot_go_on(self, cause: str) -> OutputError:
        return OutputError(
            f"{self._folder} cannot be written: {cause}. Nothing that was scanned is lost. Free "
            "some space, or close any program that has its tables open, and run the same command."
        )

    def _current(self, listed: InputFile) -> Record | None:
        record = self.journal.latest(listed.location)
        same = record and (record.listed.size, record.listed.stamp) == (listed.size, listed.stamp)
        return record if same else None

    def _searched(self, location: str) -> bool:
        below = (location + "/").replace(os.sep, "/")
        return any(
            below.startswith(root.replace(os.sep, "/").rstrip("/") + "/")
            for root in self._listing.roots
        )

    def _entries(self) -> list[tuple[Recording, Record | None]]:
        pairs, unmet = [], self.journal.known()
        for listed in {
            each.location: each for each in self._met_elsewhere + self._listing.files
        }.values():
            record = None if listed.skipped else self._current(listed)
            pairs.append((Recording(listed, record.result if record else None), record))
            # The latest is this file's, or is about to be replaced by it.
            earlier = unmet.pop(listed.location, [])[:-1]
            pairs += [(Recording(each.listed, each.result, True), each) for each in earlier]
        for location, own in unmet.items():
            # Cards that were scanned earlier are no less part of the run for being unplugged.
            gone = self._searched(location)
            kept = [each for each in own if not (gone and each.result.problem)]
            pairs += [(Recording(each.listed, each.result, gone), each) for each in kept]
        records = {id(recording): record for recording, record in pairs}
        completed = complete([recording for recording, _ in pairs], self._deployments)
        return [(recording, records[id(recording)]) for recording in completed]


@contextmanager
def open_run(
    folder: Path,
    listing: Listing,
    model: Model,
    rule: EventRule,
    table: str | None,
    shard: Shard,
    species: Species,
    like: Path | None = None,
) -> Iterator[RunFolder]:
    """Shards share a folder, but a second scan of the same files is refused while one runs.

    ``like`` is another run, whose deployments this one takes over.
    """
    check_writable(folder / SETTINGS)
    settings_for(folder, model, rule, listing.roots)  # refuses before anything is written
    inner = folder / RUN_MARK
    try:
        inner.mkdir(parents=True, exist_ok=True)
        own_lock = FileLock(inner / f"scan-{shard.index}-of-{shard.count}.lock", _LOCK_WAIT_S)
        own_lock.acquire()
    except Timeout as error:
        raise OutputError(
            f"Another scan is writing to {folder}. Wait for it, or stop it."
        ) from error
    except OSError as error:
        raise OutputError(f"{folder} cannot be written: {error.strerror}.") from error
    try:
        with _tables_lock(folder):
            settings = settings_for(folder, model, rule, listing.roots)
            if not (folder / SETTINGS).exists() and any(inner.glob("*.log")):
                raise OutputError(f"{folder} has lost its {SETTINGS}. Choose another folder.")
            if like:
                earlier = read_settings(like)
                settings.deployments, settings.table_was_named = (
                    earlier.deployments,
                    earlier.table_was_named,
                )
                for copy in (like / RUN_MARK).glob("deployments-*"):
                    shutil.copyfile(copy, inner / copy.name)
            deployments = _keep_deployments(inner, settings, table, Listing() if like else listing)
            settings.paths = sorted({*settings.paths, *listing.roots})
            for stale in [*folder.glob(".*.partial"), *inner.glob(".*.partial")]:
                stale.unlink()  # left by a kill, and as large as a table
            if not ((inner / MODEL_COPY).exists() and (folder / SETTINGS).exists()):
                model.save(inner / MODEL_COPY)
            settings.species = species
            settings.write(folder)
        run = RunFolder(folder, listing, settings, deployments, model)
        try:
            yield run
        finally:
            run.journal.close()
    finally:
        own_lock.release()


def _keep_deployments(
    inner: Path, settings: RunSettings, table: str | None, listing: Listing
) -> list[Deployment]:
    """Tables are remembered and copied, so that an unplugged card keeps its sites."""
    load_deployments(found := find_deployments(table, listing))  # a bad one is not remembered
    if table:
        settings.deployments = found
    elif not settings.table_was_named:
        settings.deployments += [path for path in found if path not in settings.deployments]
    settings.table_was_named |= bool(table)
    return keep_copies(settings.deployments, inner)


def _tables_lock(folder: Path) -> FileLock:
    return FileLock(folder / RUN_MARK / "tables.lock")
