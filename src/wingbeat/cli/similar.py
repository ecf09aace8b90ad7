"""``wingbeat similar``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wingbeat.cli import options


def similar(
    clip: Annotated[Path, typer.Argument(help="A recording of the sound to look for.")],
    run: options.RunFolder,
    most: Annotated[int, typer.Option("--most", "--top", min=1, help="How many moments.")] = 20,
    start: Annotated[float, typer.Option(help="Where the sound starts in CLIP, in seconds.")] = 0.0,
    end: Annotated[float | None, typer.Option(help="Where it ends.")] = None,
) -> None:
    """Find the moments in a scan that sound most like a clip."""
    from wingbeat.batch import similar as search
    from wingbeat.batch.run_tables import clock_time
    from wingbeat.formats.results import CsvRows

    matches = search.similar(clip, run, most=most, start_s=start, end_s=end)
    CsvRows(sys.stdout, ("file", "start_s", "end_s", "similarity", "site", "time")).write(
        (
            *(each.recording.file, each.start_s, round(each.end_s, 4), round(each.similarity, 4)),
            *(each.recording.site, clock_time(each.recording.start, each.start_s)),
        )
        for each in matches
    )
