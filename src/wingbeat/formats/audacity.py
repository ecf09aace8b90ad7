"""Audacity label tracks: start, end and text, then optionally a line of frequencies."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from wingbeat.core.events import Annotation, JudgedDetection
from wingbeat.formats.results import tab_cell
from wingbeat.formats.text import (
    BadRow,
    LabelSheet,
    check_span,
    parse_number,
    parse_seconds,
    unquote,
)

EXPORT_ENDING = ".Wingbeat.txt"

_SCORE = re.compile(r" \([01]\.\d\d\)$")
_LABEL_LINE = re.compile(
    r'^[ "]*-?\d[\d.,eE+-]*[ "]*\t[ "]*-?\d[\d.,eE+-]*[ "]*(\t|\r|$)', re.MULTILINE
)


def is_track(text: str) -> bool:
    """An empty file is a track with no labels."""
    return not text.strip() or bool(_LABEL_LINE.search(text[:2000]))


def read(path: Path, text: str) -> LabelSheet:
    sheet = LabelSheet()
    follows_label, is_export = False, path.name.endswith(EXPORT_ENDING)
    for number, line in enumerate(text.splitlines(), start=1):
        origin = f"{path}, line {number}"
        first, second, third, *_ = [*(unquote(cell) for cell in line.split("\t")), "", ""]
        try:
            if first == "\\" and follows_label:
                sheet.annotations[-1] = _with_band(sheet.annotations[-1], second, third)
            elif line.strip() and first != "\\":
                start_s, end_s = parse_seconds(first), parse_seconds(second)
                check_span(start_s, end_s)
                label = _SCORE.sub("", third) if is_export else third
                sheet.annotations.append(Annotation(start_s, end_s, label, origin=origin))
                follows_label = True
        except ValueError as error:
            sheet.bad_rows.append(BadRow(f"{origin}: {error}. Correct the line."))
            follows_label = False
    return sheet


def label_track(detections: Iterable[JudgedDetection]) -> str:
    """Give a track's text. Audacity drops a fourth column, so a score follows its label."""
    lines = []
    for detection in detections:
        text = tab_cell(detection.label)
        if detection.score is not None:
            text += f" ({detection.score:.2f})"
        lines.append(f"{detection.start_s:.6f}\t{detection.end_s:.6f}\t{text}\n")
    return "".join(lines)


def _with_band(label: Annotation, low: str, high: str) -> Annotation:
    # Audacity writes -1 for an edge that was not set.
    low_hz, high_hz = (value if value >= 0 else None for value in map(parse_number, (low, high)))
    return replace(label, low_hz=low_hz, high_hz=high_hz)
