"""A program's results as an Audacity label track: BirdNET-Analyzer's, or our own export."""

import math
import re

from wingbeat.core.events import Detection
from wingbeat.formats.audacity import EXPORT_ENDING
from wingbeat.formats.numbers import parse_seconds
from wingbeat.formats.result_cells import (
    BIRDNET_ANALYZER,
    WINGBEAT,
    bad_row,
    check_times,
    parse_label,
    parse_score,
    recording_beside,
)
from wingbeat.formats.result_sheet import ResultSheet
from wingbeat.formats.tables import Document
from wingbeat.formats.text import unquote

_TIMES = r'^(?:[ "]*\d[\d.,eE+-]*[ "]*\t){2}'
_BIRDNET_LINE = re.compile(_TIMES + r'[^\t\r\n]+\t[ "]*[01]?[.,]\d+', re.MULTILINE)
_OUR_LINE = re.compile(_TIMES + r"[^\t\r\n]+ \([01]\.\d\d\)", re.MULTILINE)
_OUR_TEXT = re.compile(r"(.*) \(([01]\.\d\d)\)")
_BIRDNET_ENDING = ".birdnet.results.txt"


def read(document: Document) -> list[ResultSheet] | None:
    """Read a track that has scores. It is of the recording that it is named after."""
    path = document.path
    text = document.text.replace("\r\n", "\n").replace("\r", "\n")
    is_empty = not text.strip()
    if _BIRDNET_LINE.search(text) or (is_empty and path.name.lower().endswith(_BIRDNET_ENDING)):
        program = BIRDNET_ANALYZER
    elif _OUR_LINE.search(text) or path.name.endswith(EXPORT_ENDING):
        program = WINGBEAT
    else:
        return None
    sheet = ResultSheet(program, is_on_stored_axis=True, files_read=[path])
    recording = recording_beside(sheet, path)
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.startswith("\\"):  # that one holds frequencies
            try:
                recording.detections.append(_detection(line, program))
            except ValueError as error:
                sheet.problems.append(bad_row(path, f"line {number}", error))
    return [sheet]


def _detection(line: str, program: str) -> Detection:
    start, end, text, score, *_ = [*map(unquote, line.split("\t")), "", "", ""]
    start_s = parse_seconds(start)
    end_s = parse_seconds(end)
    check_times(start_s, end_s)
    if not text:
        raise ValueError("it has no label")
    if program == BIRDNET_ANALYZER:
        scientific, _, common = text.partition(", ")
        return Detection(start_s, end_s, parse_label(common, scientific), parse_score(score))
    if scored := _OUR_TEXT.fullmatch(text):
        return Detection(start_s, end_s, parse_label(scored[1]), parse_score(scored[2]))
    return Detection(start_s, end_s, parse_label(text), math.nan)
