"""Telling what a model wrote from a person's labels."""

import re
from collections.abc import Sequence
from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.core.events import Status
from wingbeat.core.wording import some
from wingbeat.formats.columns import match_columns
from wingbeat.formats.numbers import parse_number
from wingbeat.formats.tables import Document, Table

_RESULT_NAME = re.compile(
    r"\.BirdNET\.(results|selection\.table)\.|\.Wingbeat\.(selections\.)?txt$"
    r"|^BirdNET_(SelectionTable|CombinedTable|Kaleidoscope|AudacityLabels|RTable)\.",
    re.IGNORECASE,
)
_SCORE_HEADING = re.compile(
    r"(birdnet|model|max|mean|det|detection|class|prediction)?"
    r"(confidence|conf|score|probability|prob)(score)?"
)
_RESULT_HEADINGS = (
    {"commonname", "speciescode", "confidence"},
    {"starts", "ends", "scientificname", "commonname", "confidence"},
    {"starttime", "endtime", "speciesname", "confidence"},
    {"beginpath", "fileoffsets", "annotation", "score"},
    {"file", "starts", "ends", "label", "score"},
)
_OUR_EXPORT_HEADINGS = {"file", "label", "score", "model", "status"}
_NUMBER = r'[ "]*\d[\d.,eE+-]*[ "]*'
# A score is BirdNET-Analyzer's fourth column, or follows the text in our own tracks.
_SCORED_AUDACITY_LABEL = re.compile(
    rf'{_NUMBER}\t{_NUMBER}\t[^\t]*(\t(?=[^\t]*[.,eE]){_NUMBER}| \([01]\.\d\d\)"?)\s*'
)
_TYPED_SCORE_STEP = 0.05


class ModelOutputError(LabelError):
    """The file holds a model's results, and no person's labels."""


def find_model_sign(document: Document) -> str | None:
    """Say what shows that a model wrote a file, or give None if nothing does."""
    table = document.find_table(_has_score_heading)
    if table and (title := _find_score_column(table)):
        return f"it has scores under {title!r}"
    if _is_scored_track(document):
        return "its labels have scores"
    if _RESULT_NAME.search(document.path.name):
        return "it is named as results are"
    return None


def find_confirmed_rows(document: Document) -> set[str] | None:
    """Give the origins of the rows that people confirmed, if this is Wingbeat's CSV export."""
    table = document.find_table(_OUR_EXPORT_HEADINGS.issubset)
    if table is None:
        return None
    index = table.headings.index("status")
    return {origin for origin, cells in table.rows() if cells[index].lower() == Status.CONFIRMED}


def model_output_error(path: Path, sign: str) -> ModelOutputError:
    return ModelOutputError(
        f"{path} holds a model's results, not a person's labels: {sign}. Bring it in with "
        "'wingbeat import', and review it there. If a person has checked every row, save it "
        "without scores, under a name of your own."
    )


def model_output_note(paths: Sequence[Path]) -> str:
    return (
        "A model's results are not a person's labels, so these were not used: "
        f"{some(list(map(str, paths)))}. Bring them in with 'wingbeat import', and review them "
        "there."
    )


def _is_scored_track(document: Document) -> bool:
    """A table with a header may also have two times, a text and a number in each row."""
    if "\t" not in document.text or document.find_table(_is_header):
        return False
    return any(map(_SCORED_AUDACITY_LABEL.fullmatch, document.text.splitlines()))


def _is_header(headings: list[str]) -> bool:
    words = [heading for heading in headings if heading[:1].isalpha()]
    return len(words) > 3 and headings[0] in words


def _has_score_heading(headings: list[str]) -> bool:
    return len(headings) > 2 and any(map(_SCORE_HEADING.fullmatch, headings))


def _find_score_column(table: Table) -> str | None:
    """Give the heading of a model's scores. People grade their labels too, but in round numbers."""
    named_by_user = match_columns(table, {}).chosen
    has_result_headings = any(headings <= set(table.headings) for headings in _RESULT_HEADINGS)
    for index, heading in enumerate(table.headings):
        if index in named_by_user or not _SCORE_HEADING.fullmatch(heading):
            continue
        scores = _numbers({cells[index] for _, cells in table.rows()} - {""})
        if scores is None:
            continue
        are_probabilities = all(0 <= score <= 1 for score in scores)
        if (has_result_headings and are_probabilities) or not all(map(_is_round, scores)):
            return table.titles[index]
    return None


def _numbers(cells: set[str]) -> list[float] | None:
    """Give a column's numbers, or None if it holds words alone."""
    numbers = []
    for cell in cells:
        try:
            numbers.append(parse_number(cell.removesuffix("%")))
        except ValueError:
            continue
    return numbers if numbers or not cells else None


def _is_round(score: float) -> bool:
    steps = score / _TYPED_SCORE_STEP
    return abs(steps - round(steps)) < 1e-6
