"""``wingbeat classify``."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from wingbeat.cli import options
from wingbeat.cli.scanning import (
    Paths,
    RangeThreshold,
    ScanMessages,
    SpeciesNames,
    Workers,
    runner_for,
    say_unheard_band,
)
from wingbeat.cli.terminal import say, showing_progress
from wingbeat.cli.unexpected import ExpectedNames, UnexpectedSummary


def classify(
    paths: Paths,
    model: Annotated[str, typer.Option(help="A model file or name.")],
    output: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the table to this file.")
    ] = None,
    workers: Workers = None,
    species: SpeciesNames = None,
    range_threshold: RangeThreshold = None,
    expect: ExpectedNames = None,
    columns: options.Columns = None,
) -> None:
    """Give each recording its best label, however low the score."""
    from wingbeat.formats.results import CLASSIFICATION_COLUMNS, CsvRows, open_csv
    from wingbeat.models.registry import load_model
    from wingbeat.workflows.scan import scan

    messages = ScanMessages(paths)
    loaded = load_model(model)
    unexpected = UnexpectedSummary()
    with ExitStack() as stack:
        results = scan(
            messages.listing,
            loaded,
            workers=runner_for(workers),
            species=species,
            range_threshold=range_threshold,
            expect=expect,
            progress=stack.enter_context(showing_progress()),
        )
        if output:
            rows = stack.enter_context(open_csv(output, CLASSIFICATION_COLUMNS))
        else:
            rows = CsvRows(sys.stdout, CLASSIFICATION_COLUMNS)
        for result in messages.telling(unexpected.collecting(results)):
            if result.best:
                rows.write([(str(result.file), result.best.label, round(result.best.score, 4))])
    sys.stdout.flush()
    messages.summarise(loaded.name)
    unexpected.tell()
    say_unheard_band(loaded, messages.rates_hz)
    if output:
        say(f"The labels are in {output}.")
    messages.exit()
