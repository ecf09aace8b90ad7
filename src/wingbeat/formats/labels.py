"""Reading a label file in whichever format it has."""

import math
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from os import PathLike
from pathlib import Path

from wingbeat.audio.source import open_audio
from wingbeat.core.errors import AudioError, LabelError, WingbeatWarning
from wingbeat.core.events import Annotation
from wingbeat.core.wording import counted
from wingbeat.formats import audacity, label_table, raven, sonic_visualiser
from wingbeat.formats.label_sheet import LabelSheet, past_the_end
from wingbeat.formats.tables import Document, read_document

LABEL_READERS: tuple[Callable[[Document], LabelSheet | None], ...] = (
    sonic_visualiser.read_layer,
    raven.read,
    label_table.read,
    sonic_visualiser.read_export,
    audacity.read,
)
"""Tried in this order. A reader gives None for a document that is not in its format."""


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
    blank = [annotation for annotation in sheet.annotations if not annotation.label]
    if 0 < len(blank) < len(sheet.annotations):
        count = counted(len(blank), "label has", "labels have")
        messages.append(f"{count} no text, the first at {blank[0].origin}.")
    for message in messages:
        warnings.warn(message, WingbeatWarning, stacklevel=2)
    return sheet.annotations


def read_sheet(path: Path) -> LabelSheet:
    """Read a label file as `read_labels` does, but with no warnings and no look at its audio."""
    if sheet := read_document(path, _read_any_format):
        return sheet
    raise NotLabelsError(
        f"{path} is not a label table. Give a CSV or xlsx table with the columns 'file' and "
        "'label', or labels saved by Audacity, Raven or Sonic Visualiser."
    )


def _read_any_format(document: Document) -> LabelSheet | None:
    for reader in LABEL_READERS:
        if sheet := reader(document):
            return sheet
    return None


def _check_against_audio(sheet: LabelSheet) -> None:
    files = {annotation.file for annotation in sheet.annotations if annotation.file}
    present = set(filter(os.path.isfile, files))
    if not present:
        return  # the labels were brought without their audio

    @cache
    def duration_s(file: Path, *, decode: bool) -> float:
        with suppress(AudioError), open_audio(file) as source:
            return sum(map(len, source)) / source.rate_hz if decode else source.expected_s
        return math.inf

    def find_fault(annotation: Annotation) -> str | None:
        file = annotation.file
        if file is None:
            return None
        if file not in present:
            return f"it names {file.name}, which is not there"
        # A header's length is quick to read but may be too short, so the samples decide.
        if annotation.span_s and past_the_end(annotation, duration_s(file, decode=False)):
            return past_the_end(annotation, duration_s(file, decode=True))
        return None

    sheet.reject(find_fault)
