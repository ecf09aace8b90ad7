"""``wingbeat detect``."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wingbeat.cli import options
from wingbeat.cli.scanning import Paths, Scan, Workers
from wingbeat.cli.terminal import columns, counted, duration, progress_bars, say

if TYPE_CHECKING:
    from wingbeat.batch.scan import FileResult
    from wingbeat.models.model import Model

_PLOTS_WITHOUT_RUN = Path("wingbeat-plots")


def detect(
    paths: Paths,
    model: Annotated[
        str | None, typer.Option(help="A model file or name. The default is the built-in mosquito.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Write the results to this folder.")
    ] = None,
    threshold: options.Threshold = None,
    workers: Workers = None,
    plot: Annotated[
        bool, typer.Option("--plot", help="Draw each recording, in RUN/plots or wingbeat-plots.")
    ] = False,
) -> None:
    """Find when each of a model's sounds occurs."""
    from wingbeat.batch.run_folder import open_run
    from wingbeat.models.registry import load_model

    scan = Scan(paths)
    loaded = load_model(model)
    rule = loaded.rule.with_threshold(threshold)
    summary = _Summary()
    to_plot = []
    with (
        progress_bars() as bars,
        open_run(output, paths, loaded, rule) if output else _printer() as record,
    ):
        for result in scan.results(loaded, rule, workers, bars):
            record(result)
            summary.add(result)
            if plot and not result.problem:
                to_plot.append(result)
    scan.summarise(loaded)
    say(summary.text())
    if output:
        say(f"The results are in {output / 'detections.csv'}.")
    if to_plot:
        _plot(to_plot, loaded, threshold, output / "plots" if output else _PLOTS_WITHOUT_RUN)
    scan.exit()


def _plot(
    results: list["FileResult"], model: "Model", threshold: float | None, folder: Path
) -> None:
    from wingbeat.plots.detections import picture_names, plot_detections

    pictures = []
    with progress_bars() as bars:
        advance = bars.stage("Drawing", len(results))
        for result, name in zip(results, picture_names([r.file for r in results]), strict=True):
            pictures += plot_detections(
                result.file, result.detections, model, output=folder / name, threshold=threshold
            )
            advance()
    say(f"Drew {counted(len(pictures), 'picture')} in {folder}.")


@contextmanager
def _printer() -> Iterator[Callable[["FileResult"], None]]:
    from wingbeat.formats.results import DETECTION_COLUMNS, CsvRows, detection_row

    rows = CsvRows(sys.stdout, DETECTION_COLUMNS)
    yield lambda result: rows.write(detection_row(result.file, d) for d in result.detections)
    sys.stdout.flush()


class _Summary:
    def __init__(self) -> None:
        self._events: Counter[str] = Counter()
        self._files: Counter[str] = Counter()
        self._heard_s: dict[str, float] = {}

    def add(self, result: "FileResult") -> None:
        self._events.update(found.label for found in result.detections)
        self._files.update({found.label for found in result.detections})
        for found in result.detections:
            before_s = self._heard_s.get(found.label, 0)
            self._heard_s[found.label] = before_s + found.end_s - found.start_s

    def text(self) -> str:
        rows = [
            (label, f"{count:,}", f"{self._files[label]:,}", duration(self._heard_s[label]))
            for label, count in self._events.most_common()
        ]
        header = ("label", "detections", "recordings", "heard for")
        return columns([header, *rows]) if rows else "Nothing was detected."
