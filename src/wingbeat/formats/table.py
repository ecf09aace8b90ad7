"""The labels table: ``file,label`` and optionally ``start_s,end_s,group,fold``.

One recording's own table needs no ``file``, but then needs times.
"""

from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.core.events import BACKGROUND, Annotation
from wingbeat.formats.paths import Locator
from wingbeat.formats.rows import Table
from wingbeat.formats.text import BadRow, LabelSheet, check_span, parse_number, parse_seconds


def _with_units(*names: str) -> tuple[str, ...]:
    units = ("s", "", "sec", "secs", "seconds", "inseconds", "mmss", "hhmmss", "minsec")
    return tuple(name + unit for name in names for unit in units)


def _in_hertz(*names: str) -> tuple[str, ...]:
    kinds = ("hz", "", "freq", "freqhz", "frequency", "frequencyhz")
    return tuple(name + kind for name in names for kind in kinds)


FILE_HEADINGS = (
    *("file", "filename", "filepath", "path", "audiofile", "soundfile", "soundfiles"),
    *("recording", "wavfile", "audio", "audiopath", "audiofilename", "recordingname"),
)
_SPELLINGS = {
    "file": FILE_HEADINGS,
    "label": (
        *("label", "species", "class", "annotation", "commonname", "scientificname"),
        *("labels", "speciesname", "speciescode", "classname", "category", "taxon", "tag"),
    ),
    "start": _with_units("start", "starttime", "begin", "begintime", "onset", "from"),
    "end": _with_units("end", "endtime", "stop", "stoptime", "to"),
    "length": _with_units("duration", "length"),
    "low": (*_in_hertz("low", "min")[2:], "lowhz", "low", "fmin", "extentstart"),
    "high": (*_in_hertz("high", "max")[2:], "highhz", "high", "fmax", "extentend"),
    "group": ("group",),
    "fold": ("fold",),
}


def is_header(headings: list[str]) -> bool:
    has = {name for name, spellings in _SPELLINGS.items() if set(spellings) & set(headings)}
    timed = {"start", "end"} <= has or (
        "length" in has and bool({"time", "start"} & {*headings, *has})
    )
    return "label" in has and ("file" in has or timed)


def read(table: Table) -> LabelSheet:
    places, locator = _places(table), Locator(table.path.parent)
    sheet = LabelSheet()
    timed = set()
    for origin, cells in table.rows():
        row = {name: cells[place] for name, place in places.items()}
        file = locator.find(row.get("file", ""))
        if row.get("start"):
            timed.add((file, row["label"].casefold()))
        try:
            if any(cells[len(table.headings) :]):
                raise ValueError("it has more cells than the header; quote text that has commas")
            sheet.annotations.append(_annotation(row, file, origin, table.delimiter == ","))
        except ValueError as error:
            sheet.bad_rows.append(BadRow(f"{origin}: {error}. Correct the row.", file))
    sheet.reject(
        lambda each: (
            "it has no times, unlike the other rows of its file and label"
            if not each.span_s
            and each.label != BACKGROUND
            and (each.file, each.label.casefold()) in timed
            else None
        )
    )
    return sheet


def _places(table: Table) -> dict[str, int]:
    places = table.columns(_SPELLINGS)
    if "file" not in places:  # as Sonic Visualiser names it; beside files it is the time of day
        places = table.columns({"start": ("time",)}) | places
    elif "start" in places:  # as in onset and offset; alone it could as well be a start
        places = table.columns({"end": _with_units("offset")}) | places
    if "end" in places or "start" not in places:  # it may be the recording's own length
        places.pop("length", None)
    # Times under a heading that is passed over would turn into whole-file labels.
    timelike = [name for name in table.headings if name.startswith(("start", "begin", "onset"))]
    has_end = "end" in places or "length" in places
    if ("start" in places) != has_end or (timelike and "start" not in places):
        raise LabelError(
            f"{table.path} seems to have times, but not both a start and an end in seconds. "
            "Name those columns start_s and end_s."
        )
    for place in places.values():
        if table.headings.count(heading := table.headings[place]) > 1:
            raise LabelError(f"{table.path} has two {heading!r} columns. Remove one.")
    return places


def _annotation(row: dict[str, str], file: Path | None, origin: str, commas: bool) -> Annotation:
    if file is None and "file" in row:
        raise ValueError("it names no file")
    if not row["label"] and "file" in row:
        raise ValueError("it has no label; write 'background' for a file with no target")
    start_s = end_s = None
    times = row.get("start"), row.get("end") or row.get("length")
    if any(times) or "file" not in row:
        if not (times[0] and times[1]):
            raise ValueError("it lacks one of its two times")
        start_s, end_s = (parse_seconds(str(own), comma_may_group=commas) for own in times)
        end_s = round(start_s + end_s, 9) if "length" in row else end_s
        check_span(start_s, end_s)
    low_hz, high_hz = (_hertz(row.get(name, "")) for name in ("low", "high"))
    group, fold = row.get("group") or None, row.get("fold") or None
    return Annotation(start_s, end_s, row["label"], file, low_hz, high_hz, group, fold, origin)


def _hertz(cell: str) -> float | None:
    """A box's band only guides training, so a cell such as NA costs no label."""
    try:
        return parse_number(cell, comma_may_group=True)
    except ValueError:
        return None
