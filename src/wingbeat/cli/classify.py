"""``wingbeat classify``."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from wingbeat.cli.scanning import Paths, RangeThreshold, Scan, SpeciesNames, Workers, executor_for
from wingbeat.cli.terminal import progress_bars, say


def classify(
    paths: Paths,
    model: Annotated[str, typer.Option(help="A model file or name.")],
    output: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the table to this file.")
    ] = None,
    workers: Workers = None,
    species: SpeciesNames = None,
    range_threshold: RangeThreshold = None,
) -> None:
    """Give each recording its best label, however low the score."""
    from wingbeat.batch.scan import sifting_job
    from wingbeat.formats.results import CLASSIFICATION_COLUMNS, CsvRows, open_csv
    from wingbeat.inference.species import choose_species
    from wingbeat.models.registry import load_model

    scan = Scan(paths)
    loaded = load_model(model)
    job = sifting_job(
        scan.listing, loaded, loaded.rule, choose_species(loaded, species, range_threshold)
    )
    names = CLASSIFICATION_COLUMNS
    with (
        progress_bars() as bars,
        open_csv(output, names) if output else nullcontext(CsvRows(sys.stdout, names)) as rows,
    ):
        for result in scan.results(job, executor_for(workers), bars):
            if result.best:
                rows.write([(str(result.file), result.best.label, round(result.best.score, 4))])
    sys.stdout.flush()
    scan.summarise(loaded)
    if output:
        say(f"The labels are in {output}.")
    scan.exit()
