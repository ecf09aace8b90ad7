"""A run's verdicts.csv, which only ever grows, and its thresholds.csv."""

import io
import os
from collections.abc import Iterable
from pathlib import Path

from wingbeat.core.atomic import cannot_write
from wingbeat.core.errors import LabelError
from wingbeat.core.verdicts import ANSWERS, Stratum, Verdict, standing
from wingbeat.formats.numbers import check_span, parse_number
from wingbeat.formats.results import CsvRows, Row, replace_csv, unescape_formula
from wingbeat.formats.tables import read_table

COLUMNS = (
    *("file", "start_s", "end_s", "label", "answer", "instead", "author", "time"),
    *("audit_model", "audit_band", "audit_band_size", "recording", "id"),
)
_HEADINGS = [name.replace("_", "") for name in COLUMNS]


def verdict_row(each: Verdict) -> Row:
    audit = (each.stratum.model, each.stratum.low, each.stratum.size) if each.stratum else ("",) * 3
    said = each.label, each.answer, each.instead, each.author, each.time
    return (each.file, each.start_s, each.end_s, *said, *audit, each.recording, each.id)


def read_verdicts(path: Path) -> list[Verdict]:
    """Give those that stand, oldest first."""
    if not path.exists():
        return []
    table = read_table(path, lambda headings: set(_HEADINGS) <= set(headings))
    if table is None:
        raise LabelError(f"{path} lacks some of its columns: {', '.join(COLUMNS)}. Restore them.")
    places, given = [table.headings.index(name) for name in _HEADINGS], []
    for origin, cells in table.rows():
        try:
            given.append(_verdict([unescape_formula(cells[place]) for place in places]))
        except ValueError as error:
            raise LabelError(f"{origin}: {error}. Correct the row, or delete it.") from error
    return standing(given)


def append_verdict(path: Path, verdict: Verdict) -> None:
    """It is on the disk when this returns, and a failure leaves no half of a row."""
    CsvRows(text := io.StringIO(), COLUMNS).write([verdict_row(verdict)])
    header, _, row = text.getvalue().encode(errors="backslashreplace").partition(b"\n")
    try:
        with path.open("a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            if size and file.readline(1000).removeprefix(b"\xef\xbb\xbf").strip() != header:
                raise LabelError(
                    f"{path} was saved in another layout. Save it as CSV, with commas."
                )
            file.seek(max(0, size - 1))
            content = (b"" if file.read(1) == b"\n" else b"\n" if size else header + b"\n") + row
            if file.write(content) < len(content):
                file.truncate(size)
                raise OSError("the disk is full")
            os.fsync(file.fileno())
    except OSError as error:
        raise cannot_write(path, error.strerror or str(error)) from error


def read_thresholds(path: Path, model: str) -> dict[str, float]:
    """Those that were chosen for one model. Scores of another mean something else."""
    if not path.exists():
        return {}
    table = read_table(path, lambda headings: {"label", "threshold", "model"} <= set(headings))
    if table is None:
        raise LabelError(f"{path} needs the columns label, threshold and model. Restore them.")
    places, chosen = [table.headings.index(name) for name in ("label", "threshold", "model")], {}
    for origin, cells in table.rows():
        label, number, owner = (unescape_formula(cells[place]) for place in places)
        try:
            if not 0 < (threshold := parse_number(number)) <= 1:
                raise ValueError(f"{number} is not above 0 and up to 1")
        except ValueError as error:
            raise LabelError(f"{origin}: {error}. Correct the row.") from error
        if owner == model:
            chosen[label] = threshold
    return chosen


def write_thresholds(path: Path, model: str, thresholds: Iterable[tuple[str, float]]) -> None:
    with replace_csv(path, ("label", "threshold", "model")) as rows:
        rows.write((label, threshold, model) for label, threshold in thresholds)


def _verdict(cells: list[str]) -> Verdict:
    file, start, end, label, answer, instead, author, time, model, low, size, recording, key = cells
    if (answer := answer.lower()) not in ANSWERS or not (key and recording):
        raise ValueError(f"it needs its recording, its id and one of: {', '.join(ANSWERS)}")
    check_span(*(span_s := (parse_number(start), parse_number(end))))
    if model and not (size := size.removesuffix(".0")).isdecimal():
        raise ValueError(f"its band size, {size}, must be in plain digits")
    stratum = Stratum(model, parse_number(low), int(size)) if model else None
    return Verdict(key, recording, file, *span_s, label, answer, author, time, instead, stratum)
