"""Result tables as CSV that spreadsheets open safely."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from wingbeat.core.atomic import check_writable, write_atomically
from wingbeat.core.errors import OutputError
from wingbeat.core.events import Detection

Row = Sequence[str | float | None]

DETECTION_COLUMNS = ("file", "start_s", "end_s", "label", "score")
CLASSIFICATION_COLUMNS = ("file", "label", "score")


class CsvRows:
    """Writes rows to a text stream. Text that a spreadsheet would run stays text."""

    def __init__(self, stream: TextIO, columns: Sequence[str]) -> None:
        self._writer = csv.writer(stream, lineterminator="\n")
        self._writer.writerow(columns)

    def write(self, rows: Iterable[Row]) -> None:
        self._writer.writerows([_inert(cell) for cell in row] for row in rows)


@contextmanager
def open_csv(path: Path, columns: Sequence[str]) -> Iterator[CsvRows]:
    """Write a table that appears, whole, when the block ends. It replaces only its own kind."""
    check_writable(path)
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as old:
            if old.readline(1000).strip() != ",".join(columns).encode():
                raise OutputError(f"{path} holds something else, which would be lost. Rename one.")
    with write_atomically(path) as file:
        stream = io.TextIOWrapper(
            file, encoding="utf-8", errors="backslashreplace", newline="", write_through=True
        )
        try:
            yield CsvRows(stream, columns)
        finally:
            stream.detach()


def detection_row(file: Path, found: Detection) -> Row:
    times_s = (round(found.start_s, 4), round(found.end_s, 4))
    return (str(file), *times_s, found.label, round(found.score, 4))


def _inert(cell: str | float | None) -> str | float | None:
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + cell
    return cell
