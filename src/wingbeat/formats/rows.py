"""Rows of a delimited table, under a header that may be spelt in many ways."""

import _csv
import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import TypeVar

from wingbeat.core.errors import LabelError
from wingbeat.formats.spreadsheet import read_texts
from wingbeat.formats.text import tidy, unquote

Found = TypeVar("Found")

_DELIMITERS = "\t,;|"
_MOST_TITLE_ROWS = 20
_NOT_LETTERS = re.compile(r"[\W_]")


@dataclass(frozen=True)
class Table:
    """A table's text, with its header found. Headings are lower-case letters and digits."""

    path: Path
    text: str
    delimiter: str
    headings: list[str]
    header_row: int

    def columns(self, spellings: Mapping[str, tuple[str, ...]]) -> dict[str, int]:
        """Place each wanted column by the first of its spellings that the header has."""
        places = {}
        for name, options in spellings.items():
            if heading := next((option for option in options if option in self.headings), None):
                places[name] = self.headings.index(heading)
        return places

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Yield where each row stands and its tidied cells, at least as many as the header's."""
        reader, line, width = (
            _reader(self.text, self.delimiter),
            f"{self.path}, line ",
            len(self.headings),
        )
        clean = None if self._is_tidy else cache(unquote if self.delimiter == "\t" else tidy)
        last_heading = self.headings[-1] if self.headings else ""
        try:
            for row in islice(reader, self.header_row + 1, None):
                cells = list(map(clean, row)) if clean else row
                # A header that is repeated is rare, so one cell is looked at first.
                if (
                    len(cells) == width
                    and _heading(cells[-1]) == last_heading
                    and _headings(cells) == self.headings
                ):
                    continue
                if any(cells):
                    yield (
                        line + str(reader.line_num),
                        cells + [""] * (width - len(cells)) if len(cells) < width else cells,
                    )
        except csv.Error as error:
            raise LabelError(
                f"{self.path}, line {reader.line_num}: {error}. Check its quotation marks."
            ) from error

    @cached_property
    def _is_tidy(self) -> bool:
        """As programs write them, with nothing for `tidy` to do in any cell."""
        lines = self.text.replace("\r\n", "\n").replace(self.delimiter, "\n")
        is_plain = lines.isascii() and lines.replace("\n", "").isprintable()
        return is_plain and not any(mark in f"\n{lines}\n" for mark in ('"', "  ", " \n", "\n "))


def read_table(path: Path, is_header: Callable[[list[str]], bool]) -> Table | None:
    """Find a table in a text file, or on any one sheet of a workbook."""
    texts = read_texts(path)
    return only_sheet(path, {k: find_table(path, text, is_header) for k, text in texts.items()})


def only_sheet(path: Path, by_sheet: Mapping[str, Found | None]) -> Found | None:
    found = {name: own for name, own in by_sheet.items() if own is not None}
    if len(found) > 1:
        raise LabelError(
            f"{path} has such a table on each of the sheets {', '.join(found)}. "
            "Join them on one sheet, or hide those that do not count."
        )
    return next(iter(found.values()), None)


def find_table(path: Path, text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """Find the separator and the header row, below any title."""
    top = text[: 1 << 16]
    for delimiter in _DELIMITERS:
        rows = csv.reader(
            io.StringIO(top, newline=None), delimiter=delimiter, skipinitialspace=True
        )
        for index, row in enumerate(islice(rows, _MOST_TITLE_ROWS)):
            if is_header(headings := _headings(row)):
                return Table(path, text, delimiter, headings, index)
    return None


def _reader(text: str, delimiter: str) -> "_csv.Reader":
    return csv.reader(
        io.StringIO(text, newline=None),
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL,
        strict=True,
    )


def _headings(cells: list[str]) -> list[str]:
    return list(map(_heading, cells))


@lru_cache(maxsize=1024)
def _heading(cell: str) -> str:
    return _NOT_LETTERS.sub("", cell.casefold())
