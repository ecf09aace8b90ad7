"""The labels table: ``file,label`` and optionally ``start_s,end_s,group,fold``.

One recording's own table needs no ``file``, but then needs times.
"""

import re
from pathlib import Path

from wingbeat.core.events import BACKGROUND, Annotation
from wingbeat.formats.columns import Columns, find_columns, match_columns
from wingbeat.formats.headings import unit_scale
from wingbeat.formats.label_columns import MEANINGS, is_header, settle_columns
from wingbeat.formats.label_sheet import LabelSheet
from wingbeat.formats.notices import notify
from wingbeat.formats.numbers import check_span, is_blank, parse_number, parse_seconds
from wingbeat.formats.paths import FileFinder
from wingbeat.formats.tables import Document, Table

_BAND_EDGE = re.compile(r"(?i)(.*?) ?(k?hz)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def read(document: Document) -> LabelSheet | None:
    columns = find_columns(document, MEANINGS, is_header)
    if columns is None:
        return None
    settle_columns(columns)
    columns.accept()
    return _read_sheet(columns)


def read_rows(table: Table) -> LabelSheet:
    """Read a table whose headings are our own, for a format that has none."""
    columns = match_columns(table, MEANINGS, choices=[])
    settle_columns(columns)
    return _read_sheet(columns)


def _read_sheet(columns: Columns) -> LabelSheet:
    table = columns.table
    numbers = _NumberReader(columns)
    finder = FileFinder(table.path.parent)
    sheet = LabelSheet()
    with_times = set()
    for origin, cells in table.rows():
        row = {name: cells[index] for name, index in columns.indices.items()}
        file = finder.find(row.get("file", ""))
        if row.get("start"):
            with_times.add((file, row["label"].casefold()))
        try:
            if any(cells[len(table.headings) :]):
                raise ValueError("it has more cells than the header; quote text that has commas")
            sheet.annotations.append(_annotation(row, file, origin, numbers))
        except ValueError as error:
            sheet.add_bad_row(origin, error, file)

    def lacks_times(annotation: Annotation) -> str | None:
        if annotation.span_s or annotation.label == BACKGROUND:
            return None
        if (annotation.file, annotation.label.casefold()) in with_times:
            return "it has no times, unlike the other rows of its file and label"
        return None

    sheet.reject(lacks_times)
    return sheet


class _NumberReader:
    """Reads cells as seconds and hertz, in the light of their headings and the other cells."""

    def __init__(self, columns: Columns) -> None:
        self._table = columns.table
        self._scales = {name: unit_scale(columns.title(name)) for name in columns.indices}
        edges = [columns.indices[name] for name in ("low", "high") if name in columns.indices]
        cells = [cell for index in edges for cell in columns.sample(index)]
        with_comma = [cell for cell in cells if re.fullmatch(r"\d+,\d+", cell)]
        self._has_decimal_comma = not all(map(_THOUSANDS.fullmatch, with_comma))
        self._has_decimal_point = any(re.search(r"\d\.\d", cell) for cell in cells)
        starts = columns.sample(columns.indices["start"]) if "start" in columns.indices else []
        self._times_have_decimal_point = self._table.delimiter == "," and any(
            re.fullmatch(r"[\d,]+\.\d\d?", cell) for cell in starts
        )

    def seconds(self, row: dict[str, str], name: str) -> float:
        cell = row[name]
        if self._times_have_decimal_point and _THOUSANDS.fullmatch(cell):
            cell = cell.replace(",", "")
        value = parse_seconds(cell, comma_may_group=self._table.delimiter == ",")
        return (
            value
            if ":" in cell or self._scales[name] == 1
            else round(value * self._scales[name], 9)
        )

    def hertz(self, row: dict[str, str], name: str, origin: str) -> float | None:
        """Read a band's edge. It only guides training, so a bad cell costs no label."""
        edge = _BAND_EDGE.fullmatch(row.get(name, ""))
        if edge is None or is_blank(edge[0]):
            return None
        number, unit = edge.groups()
        scale = unit_scale(f"edge ({unit})") if unit else self._scales[name]
        is_decimal = self._has_decimal_comma or scale != 1
        if self._has_decimal_point and not is_decimal and _THOUSANDS.fullmatch(number):
            number = number.replace(",", "")
        try:
            return scale * parse_number(number, comma_may_group=not is_decimal)
        except ValueError as error:
            notify(
                f"{origin}: {error}. That frequency, and any other like it, was not used. "
                "The labels were kept. Write frequencies in plain digits, such as 1200.",
                topic=(self._table.path.parent, "band"),
            )
            return None


def _annotation(
    row: dict[str, str], file: Path | None, origin: str, numbers: _NumberReader
) -> Annotation:
    if file is None and "file" in row:
        raise ValueError("it names no file")
    if not row["label"] and "file" in row:
        raise ValueError("it has no label; write 'background' for a file with no target")
    end_name = "duration" if "duration" in row else "end"
    start = row.get("start")
    end = row.get(end_name)
    start_s = end_s = None
    if start and end:
        start_s = numbers.seconds(row, "start")
        end_s = numbers.seconds(row, end_name)
        if end_name == "duration":
            end_s = round(start_s + end_s, 9)
        check_span(start_s, end_s)
    elif start or end or "file" not in row:
        raise ValueError("it lacks one of its two times")
    low_hz = numbers.hertz(row, "low", origin)
    high_hz = numbers.hertz(row, "high", origin)
    group = row.get("group") or None
    fold = row.get("fold") or None
    return Annotation(start_s, end_s, row["label"], file, low_hz, high_hz, group, fold, origin)
