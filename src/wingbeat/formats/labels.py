"""Reading a label file in whichever format it has."""

import os
import warnings
from contextlib import suppress
from functools import cache
from os import PathLike
from pathlib import Path

from wingbeat.audio.source import open_audio
from wingbeat.core.errors import AudioError, LabelError, WingbeatWarning
from wingbeat.core.events import Annotation
from wingbeat.formats import audacity, raven, sonic_visualiser, table
from wingbeat.formats.rows import Table, find_table, only_sheet
from wingbeat.formats.spreadsheet import read_texts
from wingbeat.formats.text import LabelSheet, past_the_end


class NotLabelsError(LabelError):
    """The file is text, but in none of the label formats."""


def read_labels(path: str | PathLike[str]) -> list[Annotation]:
    """Read a labels table as CSV or xlsx, or labels from Audacity, Raven or Sonic Visualiser.

    A row that cannot be read is left out, with a `WingbeatWarning` that gives its line. If the
    table's recordings are at hand, so is a row that names none of them or runs past the end.
    """
    sheet = read_sheet(Path(path))
    _check_against_audio(sheet)
    messages = [row.message for row in sheet.bad_rows]
    if (
        0
        < len(blank := [each for each in sheet.annotations if not each.label])
        < len(sheet.annotations)
    ):
        messages.append(f"{len(blank)} label(s) have no text, the first at {blank[0].origin}.")
    for message in messages:
        warnings.warn(message, WingbeatWarning, stacklevel=2)
    return sheet.annotations


def read_sheet(path: Path) -> LabelSheet:
    sheets = {name: _read_text(path, text, name) for name, text in read_texts(path).items()}
    if sheet := only_sheet(path, sheets):
        return sheet
    raise NotLabelsError(
        f"{path} is not a label table. Give a CSV or xlsx table with the columns 'file' and "
        "'label', or labels saved by Audacity, Raven or Sonic Visualiser."
    )


def _read_text(path: Path, text: str, sheet_name: str) -> LabelSheet | None:
    if sonic_visualiser.is_layer(text):
        return sonic_visualiser.read(path, text)
    if found := find_table(path, text, raven.is_header):
        return raven.read(found)
    if found := find_table(path, text, table.is_header):
        return table.read(found)
    if header := sonic_visualiser.missing_header(text):
        return table.read(Table(path, text, ",", header.split(","), header_row=-1))
    return audacity.read(path, text) if not sheet_name and audacity.is_track(text) else None


def _check_against_audio(sheet: LabelSheet) -> None:
    files = {each.file for each in sheet.annotations if each.file}
    if not (present := set(filter(os.path.isfile, files))):
        return  # the labels were brought without their audio

    @cache
    def duration_s(file: Path, counted: bool) -> float:
        with suppress(AudioError), open_audio(file) as source:
            return sum(map(len, source)) / source.rate_hz if counted else source.expected_s
        return float("inf")

    def fault(each: Annotation) -> str | None:
        if each.file not in present:
            return f"it names {each.file.name}, which is not there" if each.file else None
        # A header's length is quick to read but may be too short, so the samples decide.
        if each.file and each.span_s and past_the_end(each, duration_s(each.file, False)):
            return past_the_end(each, duration_s(each.file, True))
        return None

    sheet.reject(fault)
