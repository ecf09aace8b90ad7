"""Reading a label file in whichever format it has."""

import warnings
from os import PathLike
from pathlib import Path

from wingbeat.core.errors import LabelError, WingbeatWarning
from wingbeat.core.events import Annotation
from wingbeat.formats import audacity, raven, table
from wingbeat.formats.rows import find_table
from wingbeat.formats.text import LabelSheet, read_text


class NotLabelsError(LabelError):
    """The file is text, but in none of the label formats."""


def read_labels(path: str | PathLike[str]) -> list[Annotation]:
    """Read a labels table, an Audacity label track or a Raven selection table.

    A row that cannot be read is left out, with a `WingbeatWarning` that gives its line.
    """
    sheet = read_sheet(Path(path))
    for row in sheet.bad_rows:
        warnings.warn(row.message, WingbeatWarning, stacklevel=2)
    return sheet.annotations


def read_sheet(path: Path) -> LabelSheet:
    text = read_text(path)
    if found := find_table(path, text, raven.is_header):
        return raven.read(found)
    if found := find_table(path, text, table.is_header):
        return table.read(found)
    if audacity.is_track(text):
        return audacity.read(path, text)
    raise NotLabelsError(
        f"{path} is not a label file. Give a CSV table with the columns 'file' and 'label', "
        "an Audacity label track or a Raven selection table."
    )
