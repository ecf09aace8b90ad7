"""The labels table: ``file,label`` and optionally ``start_s,end_s,group,fold``."""

from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.core.events import Annotation
from wingbeat.formats.rows import Table
from wingbeat.formats.text import BadRow, LabelSheet, check_span, parse_seconds


def _with_units(*names: str) -> tuple[str, ...]:
    return tuple(name + unit for name in names for unit in ("s", "", "sec", "secs", "seconds"))


FILE_HEADINGS = ("file", "filename", "filepath", "path", "audiofile", "soundfile", "recording")
_SPELLINGS = {
    "file": FILE_HEADINGS,
    "label": ("label", "species", "class", "annotation", "commonname", "scientificname"),
    "start": _with_units("start", "starttime", "begin", "begintime", "onset"),
    "end": _with_units("end", "endtime", "stop", "stoptime"),
    "group": ("group",),
    "fold": ("fold",),
}


def is_header(headings: list[str]) -> bool:
    return all(set(_SPELLINGS[name]) & set(headings) for name in ("file", "label"))


def read(table: Table) -> LabelSheet:
    places = table.columns(_SPELLINGS)
    _check_header(table, places)
    sheet = LabelSheet()
    for origin, cells in table.rows():
        row = {name: cells[place] for name, place in places.items()}
        file = file_named(table, row["file"])
        try:
            if any(cells[len(table.headings) :]):
                raise ValueError("it has more cells than the header; quote text that has commas")
            sheet.annotations.append(_annotation(row, file, origin, table.delimiter == ","))
        except ValueError as error:
            sheet.bad_rows.append(BadRow(f"{origin}: {error}. Correct the row.", file))
    return sheet


def file_named(table: Table, cell: str) -> Path | None:
    return table.path.parent / cell.replace("\\", "/") if cell else None


def _check_header(table: Table, places: dict[str, int]) -> None:
    # Times under a heading that is passed over would turn into whole-file labels.
    timelike = [name for name in table.headings if name.startswith(("start", "begin", "onset"))]
    if ("start" in places) != ("end" in places) or (timelike and "start" not in places):
        raise LabelError(
            f"{table.path} seems to have times, but not both a start and an end in seconds. "
            "Name those columns start_s and end_s."
        )
    for place in places.values():
        if table.headings.count(heading := table.headings[place]) > 1:
            raise LabelError(f"{table.path} has two {heading!r} columns. Remove one.")


def _annotation(row: dict[str, str], file: Path | None, origin: str, commas: bool) -> Annotation:
    if file is None:
        raise ValueError("it names no file")
    if not row["label"]:
        raise ValueError("it has no label; write 'background' for a file with no target")
    start_s = end_s = None
    if row.get("start") or row.get("end"):
        if not (row["start"] and row["end"]):
            raise ValueError("it has only one of its two times")
        start_s, end_s = (parse_seconds(row[n], comma_may_group=commas) for n in ("start", "end"))
        check_span(start_s, end_s)
    group, fold = row.get("group") or None, row.get("fold") or None
    return Annotation(start_s, end_s, row["label"], file, group=group, fold=fold, origin=origin)
