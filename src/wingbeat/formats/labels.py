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
from wingbeat.formats import audacity, kaleidoscope, label_table, raven, sonic_visualiser
from wingbeat.formats.column_choices import ColumnChoices, using_columns
from wingbeat.formats.columns import headings_seen
from wingbeat.formats.editor_labels import find_recorder_file, fit_to_audio
from wingbeat.formats.label_sheet import LabelSheet, past_the_end
from wingbeat.formats.model_output import find_confirmed_rows, find_model_sign, model_output_error
from wingbeat.formats.notices import notify
from wingbeat.formats.paths import FileFinder
from wingbeat.formats.tables import Document, read_document

LABEL_READERS: tuple[Callable[[Document], LabelSheet | None], ...] = (
    sonic_visualiser.read_layer,
    raven.read,
    kaleidoscope.read,
    label_table.read,
    sonic_visualiser.read_export,
    audacity.read,
)
"""Tried in this order. A reader gives None for a document that is not in its format."""


class NotLabelsError(LabelError):
    """The file is text, but in none of the label formats."""


def read_labels(
    path: str | PathLike[str],
    *,
    audio: str | PathLike[str] | None = None,
    columns: ColumnChoices = None,
) -> list[Annotation]:
    """Read a labels table, or labels from Audacity, Raven, Kaleidoscope or Sonic Visualiser.

    Times and frequencies are the real ones, also where an editor showed a triggered or
    time-expanded file. ``audio`` is the recording of labels that name none, if it is not beside
    them. ``columns`` says which heading means what, as in ``{"label": "Song type"}``.

    A row that cannot be read is left out, with a `WingbeatWarning` that gives its line. If the
    table's recordings are at hand, so is a row that names none of them or runs past the end.
    """
    path = Path(path)
    with using_columns(columns):
        sheet = _read(path, _read_labels_or_results)
    fit_to_audio(sheet, path, Path(audio) if audio else find_recorder_file(path))
    _check_against_audio(sheet)
    messages = [row.message for row in sheet.bad_rows] + sheet.notes
    blank = [annotation for annotation in sheet.annotations if not annotation.label]
    if 0 < len(blank) < len(sheet.annotations):
        count = counted(len(blank), "label has", "labels have")
        messages.append(f"{count} no text, the first at {blank[0].origin}.")
    for message in messages:
        warnings.warn(message, WingbeatWarning, stacklevel=2)
    return sheet.annotations


def read_sheet(path: Path) -> LabelSheet:
    """Read what a person says in a label file, with no warnings and no look at its audio.

    Raises ModelOutputError if only a model speaks in it.
    """
    return _read(path, _read_human_labels)


def _read(path: Path, reader: Callable[[Document], LabelSheet | None]) -> LabelSheet:
    if sheet := read_document(path, reader):
        _reject_ambiguous_names(sheet)
        return sheet
    raise NotLabelsError(
        f"{path} is not a label table. {headings_seen(path)} Give a CSV or xlsx table with the "
        "columns 'file' and 'label', or labels saved by Audacity, Raven, Kaleidoscope or Sonic "
        'Visualiser. For other headings, add --columns "file=HEADING,label=HEADING".'
    )


def _read_human_labels(document: Document) -> LabelSheet | None:
    confirmed = find_confirmed_rows(document)
    is_kaleidoscope = bool(document.find_table(kaleidoscope.is_header))
    if confirmed is None and not is_kaleidoscope and (sign := find_model_sign(document)):
        raise model_output_error(document.path, sign)
    sheet = _read_any_format(document)
    if sheet and confirmed is not None:
        sheet.unchecked = [row for row in sheet.annotations if row.origin not in confirmed]
        sheet.annotations = [row for row in sheet.annotations if row.origin in confirmed]
    if sheet and (is_kaleidoscope or confirmed is not None):
        mark = "a MANUAL ID" if is_kaleidoscope else "the status 'confirmed'"
        if not sheet.annotations:
            raise model_output_error(document.path, f"no row has {mark}")
        _note_unchecked(sheet, document.path, mark)
    return sheet


def _read_labels_or_results(document: Document) -> LabelSheet | None:
    sheet = _read_any_format(document)
    if sheet is None:
        return None
    if sheet.annotations:
        _note_unchecked(sheet, document.path, "a MANUAL ID")
    is_automatic = sheet.unchecked and not sheet.annotations
    if is_automatic:
        sheet.annotations = sheet.unchecked
        sheet.unchecked = []
    if is_automatic or find_model_sign(document):
        notify(
            f"{document.path} holds a model's results, which are not a person's labels. "
            "'wingbeat import' keeps their scores.",
            topic="results read as labels",
        )
    return sheet


def _note_unchecked(sheet: LabelSheet, path: Path, mark: str) -> None:
    if sheet.unchecked:
        sheet.notes.append(
            f"In {path}, only rows with {mark} are a person's labels. Left out "
            f"{counted(len(sheet.unchecked), 'other row')}, which 'wingbeat import' brings in "
            "for review."
        )


def _reject_ambiguous_names(sheet: LabelSheet) -> None:
    files = {annotation.file for annotation in sheet.annotations if annotation.file}
    finder = FileFinder(Path())
    faults: dict[Path | None, str] = {}
    for file in files:
        names = [] if os.path.isfile(file) else finder.namesakes(file)  # noqa: PTH113
        if len(names) > 1:
            faults[file] = f"{file.name} has no extension, and could be {' or '.join(names)}"
    if faults:
        sheet.reject(lambda annotation: faults.get(annotation.file))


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
