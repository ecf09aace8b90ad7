"""Result tables as CSV that spreadsheets open safely."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from wingbeat.core.atomic import check_writable, write_atomically
from wingbeat.core.errors import OutputError
from wingbeat.core.events import Detection

Row = Sequence[str | float | None]

DETECTION_COLUMNS = ("file", "start_s", "end_s", "label", "score")
CLASSIFICATION_COLUMNS = ("file", "label", "score")
_FORMULA = re.compile(
    r"['\s]*[=+@-]"
)  # with apostrophes of its own, so that `unescape_formula` can tell


class CsvRows:
    """Writes rows to a text stream. Text that a spreadsheet would run stays text."""

    def __init__(self, stream: TextIO | codecs.StreamWriter, columns: Sequence[str]) -> None:
        self._writer = csv.writer(stream, lineterminator="\n")
        self._writer.writerow(columns)

    def write(self, rows: Iterable[Row]) -> None:
        self._writer.writerows([escape_formula(cell) for cell in row] for row in rows)


@contextmanager
def open_csv(path: Path, columns: Sequence[str]) -> Iterator[CsvRows]:
    """Write a table that appears, whole, when the block ends. It replaces only its own kind."""
    check_writable(path)
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as old:
            if old.readline(1000).strip() != ",".join(columns).encode():
                raise OutputError(f"{path} holds something else, which would be lost. Rename one.")
    with replace_csv(path, columns) as rows:
        yield rows


@contextmanager
def replace_csv(path: Path, columns: Sequence[str]) -> Iterator[CsvRows]:
    with write_atomically(path) as file:
        yield csv_rows(file, columns)


def csv_rows(file: BinaryIO, columns: Sequence[str]) -> CsvRows:
    return CsvRows(codecs.getwriter("utf-8")(file, "backslashreplace"), columns)


def detection_row(file: Path | str, found: Detection) -> Row:
    times_s = (round(found.start_s, 4), round(found.end_s, 4))
    return (str(file), *times_s, found.label, round(found.score, 4))


def plain_cell(text: str) -> str:
    """For tab-separated files, which have no quoting."""
    one_line = re.sub(r"[\t\r\n\v\f\x1c-\x1e\x85\u2028\u2029]", " ", text)
    # A spreadsheet would take off opening quotation marks, and run what they hid.
    return "'" + one_line if one_line.lstrip().startswith('"') else str(escape_formula(one_line))


def escape_formula(cell: str | float | None) -> str | float | None:
    if isinstance(cell, str) and _FORMULA.match(cell):
        return "'" + cell
    return cell


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`."""
    return cell[1:] if cell[:1] == "'" and escape_formula(cell[1:]) == cell else cell
