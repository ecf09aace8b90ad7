"""The labels table: ``file,label`` and optionally ``start_s,end_s,group,fold``.

One recording's own table needs no ``file``, but then needs times.
"""

from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.core.events import BACKGROUND, Annotation
from wingbeat.formats.label_sheet import LabelSheet
from wingbeat.formats.numbers import check_span, parse_number, parse_seconds
from wingbeat.formats.paths import FileFinder
from wingbeat.formats.tables import Document, Table


def _in_seconds(names: str) -> list[str]:
    units = ("s", "", "sec", "secs", "seconds", "inseconds", "mmss", "hhmmss", "minsec")
    return [name + unit for name in names.split() for unit in units]


def _in_hertz(*names: str) -> list[str]:
    units = ("freq", "freqhz", "frequency", "frequencyhz", "hz", "")
    return [name + unit for name in names for unit in units]


FILE_HEADINGS = (  # noqa: SIM905
    "file filename filepath path audiofile soundfile soundfiles recording wavfile audio audiopath "
    "audiofilename recordingname"
).split()
_SPELLINGS = {
    "file": FILE_HEADINGS,
    "label": (  # noqa: SIM905
        "label species class annotation commonname scientificname labels speciesname speciescode "
        "classname category taxon tag"
    ).split(),
    "start": _in_seconds("start starttime begin begintime onset from"),
    "end": _in_seconds("end endtime stop stoptime to"),
    "length": _in_seconds("duration length"),
    "low": [*_in_hertz("low", "min"), "fmin", "extentstart"],
    "high": [*_in_hertz("high", "max"), "fmax", "extentend"],
    "group": ["group"],
    "fold": ["fold"],
}


def read(document: Document) -> LabelSheet | None:
    table = document.find_table(_is_header)
    return read_rows(table) if table else None


def read_rows(table: Table) -> LabelSheet:
    columns = _find_columns(table)
    finder = FileFinder(table.path.parent)
    sheet = LabelSheet()
    with_times = set()
    for origin, cells in table.rows():
        row = {name: cells[index] for name, index in columns.items()}
        file = finder.find(row.get("file", ""))
        if row.get("start"):
            with_times.add((file, row["label"].casefold()))
        try:
            if any(cells[len(table.headings) :]):
                raise ValueError("it has more cells than the header; quote text that has commas")
            sheet.annotations.append(_annotation(row, file, origin, table.delimiter == ","))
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


def _is_header(headings: list[str]) -> bool:
    found = {name for name, spellings in _SPELLINGS.items() if set(spellings) & set(headings)}
    has_start = "start" in found or "time" in headings
    has_times = {"start", "end"} <= found or (has_start and "length" in found)
    return "label" in found and ("file" in found or has_times)


def _find_columns(table: Table) -> dict[str, int]:
    columns = table.columns(_SPELLINGS)
    if "file" not in columns:  # as Sonic Visualiser names it; beside files it is the time of day
        columns = table.columns({"start": ["time"]}) | columns
    elif "start" in columns:  # as in onset and offset; alone it could as well be a start
        columns = table.columns({"end": _in_seconds("offset")}) | columns
    if "end" in columns or "start" not in columns:  # it may be the recording's own length
        columns.pop("length", None)
    has_start = "start" in columns
    has_end = "end" in columns or "length" in columns
    # Times under a heading that is passed over would turn into whole-file labels.
    seems_timed = any(name.startswith(("start", "begin", "onset")) for name in table.headings)
    if has_start != has_end or (seems_timed and not has_start):
        raise LabelError(
            f"{table.path} seems to have times, but not both a start and an end in seconds. "
            "Name those columns start_s and end_s."
        )
    for index in columns.values():
        heading = table.headings[index]
        if table.headings.count(heading) > 1:
            raise LabelError(f"{table.path} has two {heading!r} columns. Remove one.")
    return columns


def _annotation(
    row: dict[str, str], file: Path | None, origin: str, comma_may_group: bool
) -> Annotation:
    if file is None and "file" in row:
        raise ValueError("it names no file")
    if not row["label"] and "file" in row:
        raise ValueError("it has no label; write 'background' for a file with no target")
    start = row.get("start")
    end = row.get("end") or row.get("length")
    start_s = end_s = None
    if start and end:
        start_s = parse_seconds(start, comma_may_group=comma_may_group)
        end_s = parse_seconds(end, comma_may_group=comma_may_group)
        if "length" in row:
            end_s = round(start_s + end_s, 9)
        check_span(start_s, end_s)
    elif start or end or "file" not in row:
        raise ValueError("it lacks one of its two times")
    low_hz = _hertz(row.get("low"))
    high_hz = _hertz(row.get("high"))
    group = row.get("group") or None
    fold = row.get("fold") or None
    return Annotation(start_s, end_s, row["label"], file, low_hz, high_hz, group, fold, origin)


def _hertz(cell: str | None) -> float | None:
    """Read a band's edge. It only guides training, so a cell such as NA costs no label."""
    try:
        return parse_number(cell, comma_may_group=True) if cell else None
    except ValueError:
        return None
