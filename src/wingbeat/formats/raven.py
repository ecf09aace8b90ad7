"""Raven selection tables."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.core.events import BACKGROUND, Annotation, JudgedDetection
from wingbeat.formats.label_sheet import LabelSheet
from wingbeat.formats.numbers import check_span, parse_number, parse_seconds
from wingbeat.formats.paths import FileFinder
from wingbeat.formats.results import tab_cell
from wingbeat.formats.tables import Document, Table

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
_USUAL_LABEL_HEADINGS = (  # noqa: SIM905
    "label species annotation commonname scientificname speciescode class calltype soundtype call "
    "type tags tag"
).split()
_NEVER_LABELS = re.compile(r"view|(begin|end)(file|path|date|clock).*|notes?|comments?")
_WORD = re.compile(r"^(?!(?:NA|NaN|-?Inf\w*|[-+\d.,]+e[-+]?\d+)$).*[^\W\d_]", re.IGNORECASE)
_WRITTEN_HEADER = (
    "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
    "Begin Path\tFile Offset (s)\tAnnotation\tScore\n"
)
_NO_CALL = "nocall"  # BirdNET-Analyzer's filler for an empty table


def read(document: Document) -> LabelSheet | None:
    """Read each selection once, however many views show it, timed within its own file."""
    table = document.find_table(_is_header)
    if table is None:
        return None
    columns = table.columns(_SPELLINGS) | _label_column(table)
    finder = FileFinder(table.path.parent)
    sheet = LabelSheet()
    seen = set()
    for origin, cells in table.rows():
        row = {name: cells[index] for name, index in columns.items()}
        selection = (row.get("selection") or origin, row["start"], row["end"], row.get("path"))
        if selection in seen:
            continue
        seen.add(selection)
        file = finder.find(row["path"]) if "path" in row else None
        try:
            sheet.annotations.append(_annotation(row, file, origin))
        except ValueError as error:
            sheet.add_bad_row(origin, error, file)
    if "offset" not in columns and len({label.file for label in sheet.annotations} - {None}) > 1:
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


def _is_header(headings: list[str]) -> bool:
    only_ravens = {"selection", "view", "lowfreqhz", "beginfile", "beginpath"}
    return {"begintimes", "endtimes"} <= set(headings) and not only_ravens.isdisjoint(headings)


def _label_column(table: Table) -> dict[str, int]:
    """Take the first usual column that is filled in, or else the only one that holds words."""
    for heading in _USUAL_LABEL_HEADINGS:
        if heading in table.headings:
            index = table.headings.index(heading)
            if any(cells[index] for _, cells in table.rows()):
                return {"label": index}
    with_words = {
        heading
        for _, cells in table.rows()
        for heading, cell in zip(table.headings, cells, strict=False)
        if _WORD.search(cell) and not _NEVER_LABELS.fullmatch(heading)
    }
    if len(with_words) > 1:
        raise LabelError(
            f"{table.path} could have its labels in any of the columns "
            f"{', '.join(sorted(with_words))}. Rename the right one to 'Species'."
        )
    return table.columns({"label": list(with_words)})


def _annotation(row: dict[str, str], file: Path | None, origin: str) -> Annotation:
    label = row.get("label", "")
    if label == _NO_CALL:
        return Annotation(None, None, BACKGROUND, file, origin=origin)
    start_s = parse_seconds(row["start"])
    end_s = parse_seconds(row["end"])
    if row.get("offset"):
        offset_s = parse_seconds(row["offset"])
        end_s = round(offset_s + end_s - start_s, 9)
        start_s = offset_s
    check_span(start_s, end_s)
    low_hz = parse_number(row["low"]) if row.get("low") else None
    high_hz = parse_number(row["high"]) if row.get("high") else None
    return Annotation(start_s, end_s, label, file, low_hz, high_hz, origin=origin)
