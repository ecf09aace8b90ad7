"""Kaleidoscope's tables, in which MANUAL ID is a person's word and the other IDs a model's."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath

from wingbeat.core.events import BACKGROUND, UNKNOWN, Annotation, JudgedDetection
from wingbeat.formats.columns import match_columns
from wingbeat.formats.headings import Meaning
from wingbeat.formats.label_sheet import LabelSheet
from wingbeat.formats.numbers import check_span, parse_seconds
from wingbeat.formats.paths import FileFinder, inert_path
from wingbeat.formats.results import Row, round_score, unescape_formula
from wingbeat.formats.tables import Document

COLUMNS = ("INDIR", "FOLDER", "IN FILE", "OFFSET", "DURATION", "TOP1MATCH", "TOP1DIST")

_MEANINGS = {
    "root": Meaning("indir"),
    "folder": Meaning("folder"),
    "file": Meaning("infile"),
    "start": Meaning("offset"),
    "length": Meaning("duration"),
    "label": Meaning("manualid"),
    "automatic": Meaning("autoid top1match"),
}
_SPECIAL_IDS = {"noise": BACKGROUND, "noid": UNKNOWN, "no id": UNKNOWN}


def read(document: Document) -> LabelSheet | None:
    """Read the rows that have a MANUAL ID. The others are the sheet's ``unchecked``."""
    table = document.find_table(is_header)
    if table is None:
        return None
    columns = match_columns(table, _MEANINGS).accept()
    finder = FileFinder(table.path.parent)
    sheet = LabelSheet(is_from_editor=True)
    special_ids = set()
    for origin, cells in table.rows():
        row = {name: unescape_formula(cells[index]) for name, index in columns.items()}
        file = _find_file(row, finder)
        try:
            annotation = _annotation(row, file, origin)
        except ValueError as error:
            sheet.add_bad_row(origin, error, file)
            continue
        if not row.get("label"):
            sheet.unchecked.append(annotation)
        elif meaning := _SPECIAL_IDS.get(annotation.label.casefold()):
            special_ids.add(f"{annotation.label!r} was taken as {meaning!r}")
            sheet.annotations.append(replace(annotation, label=meaning))
        else:
            sheet.annotations.append(annotation)
    if special_ids:
        sheet.notes.append(f"In {table.path}, {' and '.join(sorted(special_ids))}.")
    return sheet


def is_header(headings: list[str]) -> bool:
    return "infile" in headings and not {"manualid", "autoid", "top1match"}.isdisjoint(headings)


def rows(root: str, below: PurePath, detections: Iterable[JudgedDetection]) -> Iterator[Row]:
    """Give the rows of the recording at ``root/below``. TOP1DIST is the score: higher is better."""
    folder = "" if below.parent == PurePath() else str(below.parent)
    path_cells = [inert_path(part) for part in (root, folder, below.name)]
    for detection in detections:
        offset_s = round(detection.start_s, 4)
        duration_s = round(detection.end_s - detection.start_s, 4)
        score = round_score(detection.score)
        yield (*path_cells, offset_s, duration_s, detection.label, score)


def _find_file(row: dict[str, str], finder: FileFinder) -> Path | None:
    """Look under INDIR and then beside the table, since INDIR is often another computer's."""
    if not row.get("file"):
        return None
    parts = [row.get(name, "").rstrip("\\/") for name in ("root", "folder", "file")]
    return finder.find("/".join(filter(None, parts)))


def _annotation(row: dict[str, str], file: Path | None, origin: str) -> Annotation:
    if file is None:
        raise ValueError("it names no file")
    label = row.get("label") or row.get("automatic", "")
    if not row.get("length"):
        if parse_seconds(row.get("start") or "0"):
            raise ValueError("it has an OFFSET but no DURATION")
        return Annotation(None, None, label, file, origin=origin)
    start_s = parse_seconds(row.get("start", "0"))
    end_s = round(start_s + parse_seconds(row["length"]), 9)
    check_span(start_s, end_s)
    return Annotation(start_s, end_s, label, file, origin=origin)
