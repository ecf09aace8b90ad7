"""``wingbeat report``."""

from pathlib import Path
from typing import Annotated

import typer

from wingbeat.cli import options
from wingbeat.cli.terminal import say, showing_progress


def report(
    run: options.RunFolder,
    output: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A folder or an .html file. The default is RUN/report."),
    ] = None,
    keep_speech: options.KeepSpeech = False,
) -> None:
    """Write a survey's report as one page, with its figures and tables as files."""
    from wingbeat.workflows.report import report as write_report

    with showing_progress() as progress:
        page = write_report(run, output, keep_speech=keep_speech, progress=progress)
    say(f"The report is {page}.")
