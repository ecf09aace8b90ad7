"""``wingbeat export``."""

from pathlib import Path
from typing import Annotated

import typer

from wingbeat.cli import options
from wingbeat.cli.reports import finish, working
from wingbeat.cli.terminal import counted


def export(
    run: Annotated[Path, typer.Argument(help="A folder made by 'detect --output'.")],
    kind: Annotated[
        str,
        typer.Option("--format", help="raven, audacity, kaleidoscope, csv, parquet or clips."),
    ],
    output: Annotated[Path, typer.Option(metavar="PATH", help="The file or folder to write.")],
    label: Annotated[
        list[str] | None, typer.Option(metavar="L", help="Only this class; may be repeated.")
    ] = None,
    threshold: options.Threshold = None,
) -> None:
    """Write a run's detections for other programs, or as clips."""
    from wingbeat.batch import exporting

    with working() as progress:
        done = exporting.export(
            run, kind, output, labels=label or (), threshold=threshold, progress=progress
        )
    what = f"{counted(done.detections, 'detection')} in {counted(len(done.files), 'file')}"
    finish(done.notes, done.problems, f"Wrote {what} to {output}.")
