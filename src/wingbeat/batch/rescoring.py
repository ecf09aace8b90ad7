"""Running another head over a run's stored embeddings, without touching its audio."""

import os
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from wingbeat.audio.listing import Listing
from wingbeat.batch.job import FileResult
from wingbeat.batch.journal import Record
from wingbeat.batch.ordering import Shard
from wingbeat.batch.results import RunResults, no_embeddings
from wingbeat.batch.run_folder import open_run
from wingbeat.batch.run_tables import read_unread
from wingbeat.batch.scan import Run, finished_run
from wingbeat.core.errors import ModelError, OutputError
from wingbeat.core.parallel import map_in_threads
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.runtime import available_cores
from wingbeat.core.signals import Floats, Scores
from wingbeat.features.embedding import widen
from wingbeat.inference.events import find_events
from wingbeat.inference.packed_scores import ScorePacker
from wingbeat.inference.species import SpeciesLike, choose_species
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import Model
from wingbeat.models.registry import ModelLike, load_model

_WINDOWS_AT_ONCE = 512
Batch = list[tuple[Record, bytes]]


def rescore(
    run: str | PathLike[str],
    model: ModelLike,
    output: str | PathLike[str],
    *,
    threshold: float | None = None,
    species: SpeciesLike = None,
    range_threshold: float | None = None,
    progress: Progress = no_progress,
) -> Run:
    """Fill the folder ``output`` as a new scan with ``model`` would, from ``run``'s embeddings."""
    loaded, folder = load_model(model), Path(output)
    rule, chosen = (
        loaded.rule.with_threshold(threshold),
        choose_species(loaded, species, range_threshold),
    )
    with RunResults(run) as old:
        if not old.facts.backbone_sha256:
            raise no_embeddings(run)
        if getattr(loaded.front_end, "sha256", None) != old.settings.model.backbone_sha256:
            raise ModelError(
                f"{loaded.name} is not built on the embeddings that {run} holds. Train it with "
                f"'--recipe {old.model.manifest.recipe}', or scan with it."
            )
        if folder.resolve() in (old.folder.resolve(), old.version.resolve()):
            raise OutputError(f"{run} would lose its own results. Give a new folder as the output.")
        old.journal.refresh()
        known = old.journal.known()
        files = [own[-1].listed for own in known.values()] + read_unread(old.version)
        listing = Listing(files, old.settings.paths)
        with open_run(
            folder, listing, loaded, rule, None, Shard(), chosen, like=old.version
        ) as new:
            new.settings.embeddings_in = _route(folder, old.version.resolve())
            new.settings.write(folder)
            wanted = new.still_to_scan()
            records = [record for listed in wanted for record in known.get(listed.location, [])]
            advance = progress("Rescoring", len(records))

            def scored(batch: Batch) -> tuple[Batch, list[Floats]]:
                return batch, score_embeddings([raw for _, raw in batch], loaded)

            batches = _batches(records, old, loaded)
            for batch, values in map_in_threads(scored, batches, threads=available_cores()):
                for (record, _), own in zip(batch, values, strict=True):
                    new.add(
                        record.listed, _result(record, own, loaded, rule, new.settings.score_floor)
                    )
                    advance()
            return finished_run(folder, new, sum(not record.result.problem for record in records))


def score_embeddings(stored: list[bytes], model: Model) -> list[Floats]:
    """Score several recordings at once, since a head is slow on a few windows."""
    size = model.front_end.bands
    windows = np.frombuffer(b"".join(stored), "<f2").reshape(-1, size)
    ends = np.cumsum([len(raw) // (2 * size) for raw in stored])
    # A median filter must not reach from one recording into the next.
    cuts = (
        ends[:-1]
        if model.manifest.median_steps
        else range(_WINDOWS_AT_ONCE, ends[-1], _WINDOWS_AT_ONCE)
    )
    values = [model.score_power(widen(part).T) for part in np.split(windows, cuts) if len(part)]
    return np.split(np.concatenate(values or [np.empty((0, len(model.labels)), "f4")]), ends[:-1])


def _batches(records: list[Record], old: RunResults, model: Model) -> Iterator[Batch]:
    batch: Batch = []
    for record in records:
        raw = old.raw_embeddings(record.place, record.listed.location, record.listed.stamp)
        if not (raw or record.result.problem):
            raise no_embeddings(old.folder)
        batch.append((record, raw))
        if sum(len(own) for _, own in batch) >= 2 * _WINDOWS_AT_ONCE * model.front_end.bands:
            yield batch
            batch = []
    yield from [batch] if batch else []


def _result(
    record: Record, values: Floats, model: Model, rule: EventRule, floor: float
) -> FileResult:
    if record.result.problem:
        return record.result
    end_sample = round((record.result.duration_s or 0) * model.rate_hz)
    scores = Scores(values, model.labels, model.front_end.step, model.rate_hz, end_sample)
    (packer := ScorePacker(floor)).add(scores)
    detections = sorted(find_events([scores], rule))
    return replace(record.result, detections=detections, packed_scores=packer.packed())


def _route(start: Path, end: Path) -> str:
    """Relative where it can be, so that the two folders can move together."""
    same_drive = start.resolve().anchor == end.anchor
    return os.path.relpath(end, start.resolve()) if same_drive else str(end)
