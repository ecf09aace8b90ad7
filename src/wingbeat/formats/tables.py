"""Tables in text files and workbooks, under a header that may be spelt in many ways."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import TypeVar

from wingbeat.core.errors import LabelError
from wingbeat.formats.text import read_text, tidy, unquote
from wingbeat.formats.workbook import is_workbook, read_workbook

T = TypeVar("T")
HeaderTest = Callable[[list[str]], bool]

_DELIMITERS = "\t,;|"
_MAX_TITLE_ROWS = 20
_MAX_HEADING_LENGTH = 200
_NOT_LETTERS = re.compile(r"[\W_]")


@dataclass(frozen=True)
class Document:
    """A text file, or one sheet of a workbook, which has ``sheet_rows`` in place of ``text``."""

    path: Path
    text: str = ""
    sheet_name: str = ""
    sheet_rows: Sequence[list[str]] = ()

    def find_table(self, is_header: HeaderTest) -> "Table | None":
        """Find the header row, below any title, and a text's delimiter."""
        return next((table for table in self.possible_tables() if is_header(table.headings)), None)

    def possible_tables(self) -> Iterator["Table"]:
        """Yield a table for each delimiter, and each row near the top that could be its header."""
        for delimiter in _DELIMITERS if self.text else [""]:
            for index, row in enumerate(self._top_rows(delimiter)):
                # Far longer text is a whole row, split at the wrong delimiter.
                titles = [tidy(cell[:_MAX_HEADING_LENGTH]) for cell in row]
                if titles:
                    yield Table(self, delimiter, titles, first_row=index + 1)

    def _top_rows(self, delimiter: str) -> Sequence[list[str]]:
        if not delimiter:
            return self.sheet_rows[:_MAX_TITLE_ROWS]
        top = io.StringIO(self.text[: 1 << 16], newline=None)
        rows = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
        return list(islice(rows, _MAX_TITLE_ROWS))


@dataclass(frozen=True)
class Table:
    """A document with its header found. ``titles`` are the headings as they are written."""

    document: Document
    delimiter: str
    titles: list[str]
    first_row: int

    @cached_property
    def headings(self) -> list[str]:
        """The headings in lower-case letters and digits."""
        return list(map(_heading, self.titles))

    @property
    def path(self) -> Path:
        return self.document.path

    def columns(self, spellings: Mapping[str, Sequence[str]]) -> dict[str, int]:
        """Give each wanted column's index, by the first of its spellings that the header has."""
        indices = {}
        for name, options in spellings.items():
            if present := [option for option in options if option in self.headings]:
                indices[name] = self.headings.index(present[0])
        return indices

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Yield where each row stands and its tidied cells, at least as many as the header's."""
        origin = f"{self.path}, line "
        width = len(self.headings)
        last_heading = self.headings[-1]
        lines = self._text_rows() if self.delimiter else enumerate(self.document.sheet_rows, 1)
        for line, cells in islice(lines, self.first_row, None):
            # A repeated header is rare, so one cell is looked at first.
            may_be_header = len(cells) == width and _heading(cells[-1]) == last_heading
            if may_be_header and list(map(_heading, cells)) == self.headings:
                continue
            if len(cells) < width:
                cells = cells + [""] * (width - len(cells))
            if any(cells):
                yield origin + str(line), cells

    def _text_rows(self) -> Iterator[tuple[int, list[str]]]:
        is_tabbed = self.delimiter == "\t"
        reader = csv.reader(
            io.StringIO(self.document.text, newline=None),
            delimiter=self.delimiter,
            skipinitialspace=True,
            quoting=csv.QUOTE_NONE if is_tabbed else csv.QUOTE_MINIMAL,
            strict=True,
        )
        is_tidy = self._is_tidy
        tidy_cell = cache(unquote if is_tabbed else tidy)
        try:
            for row in reader:
                yield reader.line_num, row if is_tidy else list(map(tidy_cell, row))
        except csv.Error as error:
            raise LabelError(
                f"{self.path}, line {reader.line_num}: {error}. Check its quotation marks."
            ) from error

    @cached_property
    def _is_tidy(self) -> bool:
        """Whether `tidy` has nothing to do in any cell, as in most tables that programs write."""
        cells = self.document.text.replace("\r\n", "\n").replace(self.delimiter, "\n")
        is_plain = cells.isascii() and cells.replace("\n", "").isprintable()
        return is_plain and not any(mark in f"\n{cells}\n" for mark in ('"', "  ", " \n", "\n "))


def read_table(path: Path, is_header: HeaderTest) -> Table | None:
    """Find a table in a text file, or on any one sheet of a workbook."""
    return read_document(path, lambda document: document.find_table(is_header))


def read_document(path: Path, reader: Callable[[Document], T | None]) -> T | None:
    """Give what ``reader`` finds in a text file, or on one sheet of a workbook."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise LabelError(f"{path} is in a format that cannot be read. Save it as .xlsx or CSV.")
    if not is_workbook(path):
        return reader(Document(path, read_text(path)))
    by_sheet = {}
    for name, rows in read_workbook(path).items():
        if any(any(row[1:]) for row in rows):
            found = reader(Document(path, sheet_name=name, sheet_rows=rows))
        else:  # Excel puts a CSV with an unexpected delimiter in one column
            found = reader(Document(path, "\n".join(map("".join, rows)), name))
        if found is not None:
            by_sheet[name] = found
    if len(by_sheet) > 1:
        raise LabelError(
            f"{path} has such a table on each of the sheets {', '.join(by_sheet)}. "
            "Join them on one sheet, or hide those that do not count."
        )
    return next(iter(by_sheet.values()), None)


@lru_cache(maxsize=1024)
def _heading(cell: str) -> str:
    return _NOT_LETTERS.sub("", cell.casefold())
