"""What the cells of a results file mean. A bad one raises ValueError."""

import re
from pathlib import Path

from wingbeat.core import verdicts
from wingbeat.core.events import BACKGROUND, Status
from wingbeat.formats.numbers import check_span, parse_number
from wingbeat.formats.result_sheet import UNNAMED_AUTHOR, Answer, ResultRecording, ResultSheet
from wingbeat.formats.results import unescape_formula
from wingbeat.formats.text import unquote

BIRDNET_ANALYZER = "BirdNET-Analyzer"
WINGBEAT = "Wingbeat"

_MAX_LABEL_LENGTH = 200
_MAX_TIME_S = 366 * 86400
_TABLE_ENDING = re.compile(r"(?i)(\.(birdnet|wingbeat|table\.\d+)\b.*|(\.selections)?\.\w+)$")
_NO_SPECIES = frozenset({"", "noid", "no id", "noise", "nocall", "none", BACKGROUND})
_PLAIN_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "1", "correct"), verdicts.YES),
    **dict.fromkeys(("no", "n", "false", "0", "wrong", "noise", BACKGROUND), verdicts.NO),
    **dict.fromkeys(("?", "unsure", "noid", "no id", "unknown"), verdicts.UNSURE),
}
_STATUS_ANSWERS = {
    Status.UNREVIEWED.value: [],
    Status.CONFIRMED.value: [verdicts.YES],
    Status.UNSURE.value: [verdicts.UNSURE],
    Status.REJECTED.value: [verdicts.NO],
    Status.DISPUTED.value: [verdicts.YES, verdicts.NO],
}


def parse_score(cell: str) -> float:
    text = unquote(cell)
    if not text:
        raise ValueError("it has no score")
    score = parse_number(text[:-1].strip()) / 100 if text.endswith("%") else parse_number(text)
    if not 0 <= score <= 1:
        raise ValueError(f"its score {text} is not from 0 to 1")
    return score


def parse_label(name: str, scientific: str = "") -> str:
    """Join a scientific and a common name as BirdNET does.

    >>> parse_label("Great Tit", "Parus major"), parse_label("", "Parus major")
    ('Parus major_Great Tit', 'Parus major')
    """
    halves = [unescape_formula(unquote(half)) for half in (scientific, name)]
    label = "_".join(filter(None, halves))
    if len(label) > _MAX_LABEL_LENGTH or not label.isprintable():
        raise ValueError(f"{label[:40]!r} is not the name of a sound")
    return label


def check_times(start_s: float, end_s: float) -> None:
    check_span(start_s, end_s)
    if start_s == end_s:
        raise ValueError(f"it starts and ends at {start_s:g} s")
    if end_s > _MAX_TIME_S:
        raise ValueError(f"it ends at {end_s:g} s, over a year into the recording")


def names_no_species(label: str) -> bool:
    """Tell Kaleidoscope's words for a row in which it identified nothing."""
    return label.casefold() in _NO_SPECIES


def status_answers(status: str, start_s: float, end_s: float, label: str) -> list[Answer]:
    """Give the answers that bring a status back. A dispute takes two people."""
    said = _STATUS_ANSWERS.get(unquote(status).lower() or Status.UNREVIEWED.value)
    if said is None:
        raise ValueError(f"its status {status!r} is none of {', '.join(Status)}")
    authors = (UNNAMED_AUTHOR, f"{UNNAMED_AUTHOR} (second person)")
    return [
        Answer(start_s, end_s, label, answer, author=author)
        for answer, author in zip(said, authors, strict=False)
    ]


def manual_answers(cell: str, start_s: float, end_s: float, label: str) -> list[Answer]:
    """Give what a person's ID says of a program's ``label``, which is empty if it gave none.

    Another name rejects the program's, and one with a question mark is unsure.
    """
    text = unquote(cell).rstrip(".")
    if not text:
        return []
    if plain := _PLAIN_ANSWERS.get(text.casefold()):
        return [Answer(start_s, end_s, label, plain)] if label else []
    names = [parse_label(name) for name in re.split("[,;]", text) if name.strip("? ")]
    certain = [name for name in names if not name.endswith("?")]
    doubted = [name.rstrip("? ") for name in names if name.endswith("?")]
    is_named = label.casefold() in map(str.casefold, certain + doubted)
    said = [Answer(start_s, end_s, name, verdicts.UNSURE) for name in doubted]
    if label and not is_named and certain:
        said.append(Answer(start_s, end_s, label, verdicts.OTHER, certain.pop(0)))
    elif label and not is_named:
        said.append(Answer(start_s, end_s, label, verdicts.UNSURE))
    return said + [Answer(start_s, end_s, name, verdicts.YES) for name in certain]


def recording_beside(sheet: ResultSheet, table: Path, name: str = "") -> ResultRecording:
    """Give the recording that a table names without a folder, or is itself named after."""
    name = name or _TABLE_ENDING.sub("", table.name)
    recording = sheet.recording(str(table.parent / name))
    recording.location = (table.parent.resolve() / name).as_posix()
    recording.is_named_by_table = True
    return recording


def bad_row(table: Path, where: str, error: Exception) -> str:
    return f"{table}, {where}: {error}. Correct the row."
