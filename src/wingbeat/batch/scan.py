"""Running a model over many recordings, on every core, whatever state they are in."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from wingbeat.audio.listing import Listing, PathLikes, list_files
from wingbeat.audio.locations import is_url
from wingbeat.batch.catalogue import Recording, complete
from wingbeat.batch.cluster import DaskCluster
from wingbeat.batch.deployment_tables import find_deployments, load_deployments
from wingbeat.batch.executor import Executor, OnProgress, in_order, in_this_process
from wingbeat.batch.job import FileResult, Job
from wingbeat.batch.ordering import Shard, spread
from wingbeat.batch.pool import ProcessPool
from wingbeat.batch.versions import active_version, show_tables
from wingbeat.core.errors import OutputError, WingbeatError, WingbeatWarning
from wingbeat.core.events import Detection
from wingbeat.inference.species import Species, SpeciesLike, choose_species
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import Model
from wingbeat.models.registry import ModelLike, load_model

if TYPE_CHECKING:
    from wingbeat.batch.run_folder import RunFolder

# The tables are brought up to date at most this often, and for at most this share of the time.
_REFRESH_S, _REFRESH_SHARE = 10.0, 0.02
_FIRST_REFRESH_S = 1.0


@dataclass(frozen=True)
class Run:
    """``recordings`` are all that the folder now knows. ``scanned`` of them were read just now."""

    folder: Path
    recordings: list[Recording]
    scanned: int
    detections: Callable[[], Iterator[tuple[Recording, list[Detection]]]]


def scan(
    paths: PathLikes,
    model: ModelLike | None = None,
    *,
    threshold: float | None = None,
    workers: int = 1,
    species: SpeciesLike = None,
    range_threshold: float | None = None,
) -> Iterator[FileResult]:
    """Yield a result for each recording in the files, folders and URLs given, in name order.

    A bad file gives a result with a ``problem``, and the scan goes on. More than one worker
    starts processes, so a script that asks for them needs ``if __name__ == "__main__":``.
    """
    listing, loaded = _listed(paths), load_model(model)
    job = sifting_job(
        listing,
        loaded,
        loaded.rule.with_threshold(threshold),
        choose_species(loaded, species, range_threshold),
    )
    results = in_order(_executor(workers)(job, listing.recordings, _unwatched))
    return (each if is_url(each.file) else replace(each, file=Path(each.file)) for each in results)


def inspect(
    paths: PathLikes, *, deployments: str | PathLike[str] | None = None, workers: int = 1
) -> list[Recording]:
    """Read every file without a model, and give its outcome, length, site, clock and health."""
    return inspect_files(_listed(paths), deployments, _executor(workers))


def scan_to_folder(
    paths: PathLikes,
    output: str | PathLike[str],
    model: ModelLike | None = None,
    *,
    threshold: float | None = None,
    deployments: str | PathLike[str] | None = None,
    workers: int = 1,
    cluster: str | None = None,
    shard: str | None = None,
    species: SpeciesLike = None,
    range_threshold: float | None = None,
    embeddings: bool = True,
) -> Run:
    """Fill a run folder as ``wingbeat detect --output`` does, scanning only what it lacks."""
    loaded, part = load_model(model), Shard.parse(shard) if shard else Shard()
    rule, executor = loaded.rule.with_threshold(threshold), _executor(workers, cluster)
    table = str(deployments) if deployments else None
    return fill_run(
        _listed(paths),
        Path(output),
        loaded,
        rule,
        executor,
        table=table,
        shard=part,
        species=choose_species(loaded, species, range_threshold),
        embeddings=embeddings,
    )


def sifting_job(
    listing: Listing, model: Model, rule: EventRule, species: Species, table: str | None = None
) -> Job:
    """For results that are not stored, and so are sifted at once."""
    tables = find_deployments(table, listing) if species.range_threshold else []
    return Job(model, rule, species=species, deployments=load_deployments(tables))


def inspect_files(
    listing: Listing,
    table: str | PathLike[str] | None,
    executor: Executor,
    on_progress: OnProgress = lambda share: None,
) -> list[Recording]:
    deployments = load_deployments(find_deployments(table, listing))
    files = listing.recordings
    recordings = [Recording(files[i], result) for i, result in executor(Job(), files, on_progress)]
    recordings += [Recording(listed, None) for listed in listing.files if listed.skipped]
    return complete(recordings, deployments)


def fill_run(
    listing: Listing,
    folder: Path,
    model: Model,
    rule: EventRule,
    executor: Executor,
    *,
    table: str | None,
    shard: Shard,
    species: Species,
    embeddings: bool = True,
    like: Path | None = None,
    forget_missing: bool = False,
    on_progress: OnProgress = lambda share: None,
    on_result: Callable[[FileResult], None] = lambda result: None,
) -> Run:
    from wingbeat.batch.run_folder import open_run  # its locks are slow to load

    with open_run(active_version(folder), listing, model, rule, table, shard, species, like) as run:
        if forget_missing:
            run.forget_missing()
        files = spread([listed for listed in run.still_to_scan() if shard.holds(listed)])
        job, scanned = Job(model, rule, run.settings.score_floor, embeddings), 0
        refresh_s = time.monotonic() + _FIRST_REFRESH_S
        try:
            for place, result in executor(job, files, on_progress):
                run.add(files[place], result)
                scanned += not result.problem
                on_result(result)
                if (now_s := time.monotonic()) > refresh_s:
                    with suppress(OutputError):  # a spreadsheet may hold a table open for a while
                        run.write_tables()
                    took_s = time.monotonic() - now_s
                    refresh_s = now_s + max(_REFRESH_S, took_s * shard.count / _REFRESH_SHARE)
        except (KeyboardInterrupt, WingbeatError):
            with suppress(OutputError):
                run.write_tables()
            raise
        return finished_run(folder, run, scanned)


def finished_run(folder: Path, run: "RunFolder", scanned: int) -> Run:
    entries = run.write_tables()
    show_tables(folder)

    def detections() -> Iterator[tuple[Recording, list[Detection]]]:
        try:
            for recording, record in entries:
                if record and recording.counts and (where := recording.placement):
                    yield recording, run.detections(record, where) if record.detections else []
        finally:
            run.journal.close()

    return Run(folder, [recording for recording, _ in entries], scanned, detections)


def _listed(paths: PathLikes) -> Listing:
    listing = list_files(paths)
    for problem in listing.problems:
        warnings.warn(problem, WingbeatWarning, stacklevel=3)
    return listing


def _executor(workers: int, cluster: str | None = None) -> Executor:
    if cluster:
        return DaskCluster(cluster)
    return ProcessPool(workers) if workers > 1 else in_this_process


def _unwatched(share: float) -> None:
    pass
