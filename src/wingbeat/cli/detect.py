"""``wingbeat detect``."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wingbeat.cli import options
from wingbeat.cli.scanning import (
    Deployments,
    Paths,
    RangeThreshold,
    Scan,
    SpeciesNames,
    Workers,
    executor_for,
    say_site_sources,
)
from wingbeat.cli.terminal import Bars, columns, duration, progress_bars, say
from wingbeat.core.errors import WingbeatError
from wingbeat.core.events import Detection
from wingbeat.core.wording import counted

if TYPE_CHECKING:
    from wingbeat.batch.executor import Executor
    from wingbeat.batch.job import Job
    from wingbeat.batch.scan import Run
    from wingbeat.models.model import Model

Found = tuple[str, list[Detection]]

_LABELS_SHOWN = 30
_PLOTS_WITHOUT_RUN = Path("wingbeat-plots")


def detect(
    paths: Paths,
    model: Annotated[
        str | None, typer.Option(help="A model file or name. The default is the built-in mosquito.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Fill this folder, or carry on filling it.")
    ] = None,
    threshold: options.Threshold = None,
    workers: Workers = None,
    plot: Annotated[
        bool, typer.Option("--plot", help="Draw each recording, in RUN/plots or wingbeat-plots.")
    ] = False,
    deployments: Deployments = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Scan on this Dask scheduler's workers.")
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Scan one of N parts, as in a job array.")
    ] = None,
    forget_missing: Annotated[
        bool, typer.Option("--forget-missing", help="Drop results of files no longer in PATH.")
    ] = False,
    species: SpeciesNames = None,
    range_threshold: RangeThreshold = None,
    no_embeddings: Annotated[
        bool, typer.Option("--no-embeddings", help="Save room, but give up rescore and similar.")
    ] = False,
) -> None:
    """Find when each of a model's sounds occurs."""
    from wingbeat.batch.ordering import Shard
    from wingbeat.batch.scan import fill_run, sifting_job
    from wingbeat.inference.species import choose_species
    from wingbeat.models.registry import load_model

    if not output and (shard or forget_missing):
        raise WingbeatError("--shard and --forget-missing need --output RUN.")
    part, loaded = Shard.parse(shard) if shard else Shard(), load_model(model)
    rule, executor = loaded.rule.with_threshold(threshold), executor_for(workers, cluster)
    chosen = choose_species(loaded, species, range_threshold)
    scan, summary, to_plot = Scan(paths), Summary(), []
    with progress_bars() as bars, _resumable(output):
        if output:
            run = fill_run(
                scan.listing, output, loaded, rule, executor, table=deployments, shard=part,
                forget_missing=forget_missing, on_progress=bars.share("Scanning"),
                on_result=scan.count, species=chosen, embeddings=not no_embeddings,
            )  # fmt: skip
            found = _stored(scan, run)
        else:
            job = sifting_job(scan.listing, loaded, rule, chosen, deployments)
            found = _printed(scan, job, executor, bars)
        for file, events in found:
            summary.add(events)
            to_plot += [(file, events)] * (plot and bool(file))
    scan.summarise(loaded, listed_in=output and output / "recordings.csv")
    say(summary.text())
    if output:
        _say_where(run)
    if chosen.range_threshold:
        say(_range_words(run if output else None))
    if to_plot:
        _plot(to_plot, loaded, threshold, output / "plots" if output else _PLOTS_WITHOUT_RUN)
    scan.exit()


@contextmanager
def _resumable(output: Path | None) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if output:
            say(f"Stopped. What was scanned is in {output}, and the same command carries on.")
        raise


def _printed(scan: Scan, job: "Job", executor: "Executor", bars: Bars) -> Iterator[Found]:
    from wingbeat.batch.catalogue import Originals
    from wingbeat.formats.results import DETECTION_COLUMNS, CsvRows, detection_row

    rows, originals = CsvRows(sys.stdout, DETECTION_COLUMNS), Originals()
    for result in scan.results(job, executor, bars):
        file = str(result.file)
        if first := originals.copied_by(file, result):
            scan.note(file, f"has the same bytes as {first}, so it counts only there")
        elif not result.problem:
            rows.write(detection_row(file, found) for found in result.detections)
            sys.stdout.flush()
            yield file, result.detections


def _stored(scan: Scan, run: "Run") -> Iterator[Found]:
    """A recording that is not under this scan's paths has no name here, and is not drawn."""
    for each in run.recordings:
        scan.note(each.file, each.cause if each.placement else None)
    here = {listed.location for listed in scan.listing.files}
    for each, events in run.detections():
        yield each.file if each.listed.location in here and not each.is_gone else "", events


def _say_where(run: "Run") -> None:
    outcomes = Counter(each.outcome for each in run.recordings)
    if earlier := outcomes["read"] - run.scanned:
        say(f"That includes {counted(earlier, 'recording')} from other scans into this folder.")
    if outcomes["waiting"]:
        say(f"{counted(outcomes['waiting'], 'recording')} of other shards or paths still wait.")
    say_site_sources(run.recordings)
    say(f"The results are in {run.folder / 'detections.csv'}.")


def _range_words(run: "Run | None") -> str:
    places = [each.placement for each in run.recordings if each.placement] if run else []
    unplaced = sum(not place.position for place in places)
    words = "Recordings with a position were searched only for the birds of that place and week."
    if run and not unplaced:
        return words
    which = f"The {unplaced:,} without one" if run else "Any others"
    return f"{words} {which} were searched for every class; a deployments table gives positions."


def _plot(found: list[Found], model: "Model", threshold: float | None, folder: Path) -> None:
    from wingbeat.workflows.plot_detections import picture_names, plot_detections

    pictures, names = [], picture_names([Path(file) for file, _ in found])
    with progress_bars() as bars:
        advance = bars.stage("Drawing", len(found))
        for (file, events), name in zip(found, names, strict=True):
            pictures += plot_detections(
                file, events, model, output=folder / name, threshold=threshold
            )
            advance()
    say(f"Drew {counted(len(pictures), 'picture')} in {folder}.")


class Summary:
    def __init__(self) -> None:
        self._events: Counter[str] = Counter()
        self._files: Counter[str] = Counter()
        self._heard_s: dict[str, float] = {}

    def add(self, events: list[Detection]) -> None:
        self._events.update(found.label for found in events)
        self._files.update({found.label for found in events})
        for found in events:
            before_s = self._heard_s.get(found.label, 0)
            self._heard_s[found.label] = before_s + found.end_s - found.start_s

    def text(self) -> str:
        rows = [
            (label, f"{count:,}", f"{self._files[label]:,}", duration(self._heard_s[label]))
            for label, count in self._events.most_common(_LABELS_SHOWN)
        ]
        if (more := len(self._events) - len(rows)) > 0:
            rows.append((f"and {more:,} more", "", "", ""))
        header = ("label", "detections", "recordings", "heard for")
        return columns([header, *rows]) if rows else "Nothing was detected."
