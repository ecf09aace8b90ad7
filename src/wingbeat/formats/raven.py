"""Raven selection tables."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.core.events import BACKGROUND, Annotation, JudgedDetection
from wingbeat.formats.paths import Locator
from wingbeat.formats.results import tab_cell
from wingbeat.formats.rows import Table
from wingbeat.formats.text import BadRow, LabelSheet, check_span, parse_number, parse_seconds

_SPELLINGS = {
    "selection": ("selection",),
    "start": ("begintimes",),
    "end": ("endtimes",),
    "low": ("lowfreqhz",),
    "high": ("highfreqhz",),
    "path": ("beginpath", "beginfile"),
    "offset": ("fileoffsets", "fileoffset"),
}
# Raven leaves the name of the label column to its user.
_USUAL_LABEL_HEADINGS = (
    *("label", "species", "annotation", "commonname", "scientificname", "speciescode"),
    *("class", "calltype", "soundtype", "call", "type", "tags", "tag"),
)
_NEVER_LABELS = re.compile(r"view|(begin|end)(file|path|date|clock).*|notes?|comments?")
_WORD = re.compile(r"^(?!(?:NA|NaN|-?Inf\w*|[-+\d.,]+e[-+]?\d+)$).*[^\W\d_]", re.IGNORECASE)
_WRITTEN_HEADER = (
    "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
    "Begin Path\tFile Offset (s)\tAnnotation\tScore\n"
)
_NO_CALL = "nocall"  # BirdNET-Analyzer's filler for an empty table


def is_header(headings: list[str]) -> bool:
    return {"begintimes", "endtimes"} <= set(headings) and bool(
        {"selection", "view", "lowfreqhz", "beginfile", "beginpath"} & set(headings)
    )


def read(table: Table) -> LabelSheet:
    """Read each selection once, however many views show it, timed within its own file."""
    places = table.columns(_SPELLINGS) | _label_column(table)
    sheet, locator = LabelSheet(), Locator(table.path.parent)
    seen = set()
    for origin, cells in table.rows():
        row = {name: cells[place] for name, place in places.items()}
        identity = (row.get("selection") or origin, row["start"], row["end"], row.get("path"))
        if identity in seen:
            continue
        seen.add(identity)
        file = locator.find(row["path"]) if "path" in row else None
        try:
            sheet.annotations.append(_annotation(row, file, origin))
        except ValueError as error:
            sheet.bad_rows.append(BadRow(f"{origin}: {error}. Correct the row.", file))
    if "offset" not in places and len({each.file for each in sheet.annotations} - {None}) > 1:
        raise LabelError(
            f"{table.path} covers several files, but its times run on from one to the next. "
            "In Raven, add the measurement 'File Offset' and save it again."
        )
    return sheet


def selection_table(
    recordings: Iterable[tuple[str, float, Sequence[JudgedDetection]]], band_hz: tuple[float, float]
) -> str:
    """Give one table for recordings, each a path, a length and detections.

    Times run on from one recording to the next, as when Raven opens several files.
    """
    low_hz, high_hz = band_hz
    lines = [_WRITTEN_HEADER]
    elapsed_s = 0.0
    for path, duration_s, detections in recordings:
        for detection in detections:
            cells = (
                str(len(lines)),
                "Spectrogram 1",
                "1",
                f"{elapsed_s + detection.start_s:.4f}",
                f"{elapsed_s + detection.end_s:.4f}",
                f"{low_hz:.1f}",
                f"{high_hz:.1f}",
                tab_cell(path),
                f"{detection.start_s:.4f}",
                tab_cell(detection.label),
                "" if detection.score is None else f"{detection.score:.4f}",
            )
            lines.append("\t".join(cells) + "\n")
        elapsed_s += duration_s
    return "".join(lines)


def _label_column(table: Table) -> dict[str, int]:
    """Take the first usual column that is filled in, or else the only one that holds words."""
    for heading in (each for each in _USUAL_LABEL_HEADINGS if each in table.headings):
        place = table.headings.index(heading)
        if any(cells[place] for _, cells in table.rows()):
            return {"label": place}
    worded = {
        heading
        for _, cells in table.rows()
        for heading, cell in zip(table.headings, cells, strict=False)
        if _WORD.search(cell) and not _NEVER_LABELS.fullmatch(heading)
    }
    if len(worded) > 1:
        raise LabelError(
            f"{table.path} could have its labels in any of the columns "
            f"{', '.join(sorted(worded))}. Rename the right one to 'Species'."
        )
    return table.columns({"label": tuple(worded)})


def _annotation(row: dict[str, str], file: Path | None, origin: str) -> Annotation:
    label = row.get("label", "")
    if label == _NO_CALL:
        return Annotation(None, None, BACKGROUND, file, origin=origin)
    start_s, end_s = parse_seconds(row["start"]), parse_seconds(row["end"])
    if row.get("offset"):
        offset_s = parse_seconds(row["offset"])
        start_s, end_s = offset_s, round(offset_s + end_s - start_s, 9)
    check_span(start_s, end_s)
    low_hz = parse_number(low) if (low := row.get("low")) else None
    high_hz = parse_number(high) if (high := row.get("high")) else None
    return Annotation(start_s, end_s, label, file, low_hz, high_hz, origin=origin)
