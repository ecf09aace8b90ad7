"""``wingbeat rescore``."""

from pathlib import Path
from typing import Annotated

import typer

from wingbeat.cli import options
from wingbeat.cli.detect import Summary
from wingbeat.cli.scanning import RangeThreshold, SpeciesNames
from wingbeat.cli.terminal import progress_bars, say
from wingbeat.core.wording import counted


def rescore(
    run: options.RunFolder,
    model: Annotated[str, typer.Option(metavar="M", help="A model on the run's own backbone.")],
    output: Annotated[Path, typer.Option(metavar="NEW", help="The run folder to fill.")],
    threshold: options.Threshold = None,
    species: SpeciesNames = None,
    range_threshold: RangeThreshold = None,
) -> None:
    """Run another model over a scan's embeddings, without reading audio."""
    from wingbeat.batch import rescoring

    with progress_bars() as bars:
        done = rescoring.rescore(
            run, model, output, threshold=threshold, species=species,
            range_threshold=range_threshold, progress=bars.stage,
        )  # fmt: skip
    summary = Summary()
    for _, events in done.detections():
        summary.add(events)
    say(f"Rescored {counted(done.scanned, 'recording')}.\n{summary.text()}")
    say(f"The results are in {output / 'detections.csv'}.")
