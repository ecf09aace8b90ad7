"""What the commands that judge models share: their folder, their tables and their ending."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from wingbeat.cli.terminal import EXIT_SOME_REFUSED, columns, printable, say

if TYPE_CHECKING:
    from wingbeat.reports.evaluation.report import Report


def output_folder(given: Path | None, kind: str) -> Path:
    """Check the folder before the work. By default, no earlier result is replaced."""
    from wingbeat.core.atomic import check_writable

    folder = given or Path(f"wingbeat-{kind}")
    numbers = count(2)
    while not given and folder.exists():
        folder = Path(f"wingbeat-{kind}-{next(numbers)}")
    check_writable(folder / f"{kind}.json")
    return folder


def print_tables(report: "Report") -> None:
    from wingbeat.reports.evaluation.tables import describe, summary_tables

    print(printable(describe(report)), end="\n\n")
    for table in summary_tables(report, brief=True):
        print(printable(f"{table.title}\n{columns(table.rows)}"), end="\n\n", flush=True)


def present(report: "Report", folder: Path) -> None:
    print_tables(report)
    page = report.save(folder)
    finish(
        report.notes, report.problems, f"The report is {page}, with its figures as JSON beside it."
    )


def finish(notes: list[str], problems: list[str], closing_message: str) -> None:
    for note in notes:
        say(f"Note: {note}")
    for problem in problems:
        say(f"Left out: {problem}")
    say(closing_message)
    raise typer.Exit(EXIT_SOME_REFUSED if problems else 0)
