"""Reading the labels in a folder: class folders, or label files beside their audio."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wingbeat.audio.listing import NOT_AUDIO, list_files
from wingbeat.core.errors import LabelError
from wingbeat.core.events import BACKGROUND, Annotation
from wingbeat.core.wording import some
from wingbeat.formats import kaleidoscope
from wingbeat.formats.editor_labels import (
    fit_to_audio,
    note_real_time,
    recording_stems,
    without_label_ending,
)
from wingbeat.formats.label_sheet import BadRow, LabelSheet
from wingbeat.formats.labels import NotLabelsError, read_sheet
from wingbeat.formats.model_output import (
    ModelOutputError,
    find_model_sign,
    model_output_error,
    model_output_note,
)
from wingbeat.formats.tables import Document, read_document
from wingbeat.formats.text import label_key, tidy
from wingbeat.training.datasets.conventions import class_keys, find_background_folders

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


def read_folder(folder: Path, notes: list[str], elsewhere: Sequence[Path] = ()) -> LabelSheet:
    """Give every label under ``folder``, each naming its recording.

    If the folder holds label files alone, their recordings are among ``elsewhere``.
    """
    listing = list_files([folder])
    recordings = [Path(file.name) for file in listing.files if not file.skipped]
    other_files = [Path(file.name) for file in listing.files if file.skipped == NOT_AUDIO]
    audio = _AudioIndex(recordings or list(elsewhere))
    sheet = LabelSheet(bad_rows=[BadRow(message) for message in listing.unsearched])
    results = []
    for file in other_files:
        try:
            if _is_label_file(file, audio):
                _add_label_file(file, audio, sheet, notes)
        except ModelOutputError:
            results.append(file)
    if results:
        notes.append(model_output_note(results))

    classes = _folder_classes(folder, recordings, sheet.annotations, notes)
    for index, box in enumerate(sheet.annotations):
        if not box.label and box.file in classes:
            sheet.annotations[index] = replace(box, label=classes[box.file])
    mentioned = {box.file for box in sheet.annotations} | {row.file for row in sheet.bad_rows}
    for file, label in classes.items():
        if file not in mentioned:
            sheet.annotations.append(Annotation(None, None, label, file, origin=str(file.parent)))
    if results and not sheet.annotations and not sheet.bad_rows:
        raise ModelOutputError(f"{folder} has no labels. {model_output_note(results)}")
    if not sheet.annotations and not sheet.bad_rows:
        raise LabelError(
            f"{folder} has no labels. Put the recordings in one folder for each class, put an "
            "Audacity or Raven .txt file beside each, or give the path of a labels table."
        )
    unlabelled = [file.name for file in recordings if file not in mentioned and file not in classes]
    if unlabelled:
        notes.append(
            f"Recordings that have no labels were not used: {some(unlabelled)}. "
            f"If they hold no target, move them to a folder called {BACKGROUND}."
        )
    return sheet


def _folder_classes(
    folder: Path, files: list[Path], boxes: list[Annotation], notes: list[str]
) -> dict[Path, str]:
    """Give the class of each recording whose top folder names one."""
    classes = {
        file: tidy(file.relative_to(folder).parts[0]) for file in files if file.parent != folder
    }
    labels = {box.label for box in boxes}
    background = find_background_folders(set(classes.values()), labels, notes)
    classes |= {file: BACKGROUND for file, name in classes.items() if name in background}
    if _are_class_folders(classes, boxes):
        return classes
    known = {BACKGROUND} | {label_key(box.label) for box in boxes}
    return {file: name for file, name in classes.items() if label_key(name) in known}


def _are_class_folders(classes: dict[Path, str], boxes: list[Annotation]) -> bool:
    """Tell classes from sites or dates: every class folder with labels is named after one."""
    by_folder = defaultdict(set)
    for box in boxes:
        if box.file in classes and box.label != BACKGROUND:
            by_folder[label_key(classes[box.file])].add(label_key(box.label))
    if not by_folder:
        return all(box.label == BACKGROUND for box in boxes)
    # Boxes without text could be either, unless other folders rely on their names.
    unboxed = {label_key(name) for name in classes.values()} - set(by_folder) - {BACKGROUND}
    return all(
        class_keys(name) & labels or (labels == {""} and unboxed)
        for name, labels in by_folder.items()
    )


class _AudioIndex:
    """Finds the recording that a label file, or a row in it, means."""

    def __init__(self, files: list[Path]) -> None:
        self._files = set(files)
        self._by_stem = defaultdict(list)
        for file in files:
            self._by_stem[label_key(file.stem)].append(file)

    def find_named(self, written: Path, label_file: Path) -> Path | None:
        if written in self._files:
            return written
        return self._nearest(written.name, label_file) or self._nearest(written.stem, label_file)

    def find_beside(self, label_file: Path) -> Path | None:
        """Find a for a.txt, a.wav.txt, a_labels.txt or a.Table.1.selections.txt."""
        for candidate in recording_stems(label_file):
            if recording := self._nearest(candidate, label_file):
                return recording
        return None

    def has_namesake(self, table: Path) -> bool:
        # Stricter than `find_beside`, since other programs leave a.Something.results.csv about.
        return label_key(without_label_ending(table.stem)) in self._by_stem

    def _nearest(self, stem: str, label_file: Path) -> Path | None:
        namesakes = self._by_stem.get(label_key(stem), [])
        nearest = [file for file in namesakes if file.parent == label_file.parent] or namesakes
        if len(nearest) > 1:
            raise LabelError(
                f"{label_file} could belong to {nearest[0]} or to {nearest[1]}. Rename one."
            )
        return nearest[0] if nearest else None


def _is_label_file(path: Path, audio: _AudioIndex) -> bool:
    suffix = path.suffix.lower()
    if suffix not in _TABLE_SUFFIXES:
        return suffix in (".txt", ".svl")
    # Other tables in a folder, such as credits, are not named like a recording.
    return audio.has_namesake(path) or _is_kaleidoscope_table(path)


def _is_kaleidoscope_table(path: Path) -> bool:
    """Tell whether a table is Kaleidoscope's. Raises ModelOutputError for other results."""

    def look(document: Document) -> bool | None:
        if document.find_table(kaleidoscope.is_header):
            return True
        if sign := find_model_sign(document):
            raise model_output_error(path, sign)
        return None

    try:
        return bool(read_document(path, look))
    except ModelOutputError:
        raise
    except LabelError:
        return False


def _add_label_file(path: Path, audio: _AudioIndex, sheet: LabelSheet, notes: list[str]) -> None:
    beside = None
    try:
        beside = audio.find_beside(path)
        found = read_sheet(path)
        written = {box.file for box in found.annotations} | {row.file for row in found.bad_rows}
        # A table of one recording that has since been renamed still sits beside it.
        fallback = beside if len(written) == 1 else None
        files: dict[Path | None, Path | None] = {None: beside}
        for file in filter(None, written):
            files[file] = audio.find_named(file, path) or fallback
        for file in {row.file for row in found.unchecked if row.file} - written:
            files[file] = None
        for origin, file in found.next_files.items():
            found.next_files[origin] = audio.find_named(file, path) or file
    except NotLabelsError:
        if beside:
            notes.append(f"{path} is not a label file, and was skipped.")
        return
    except ModelOutputError:
        raise
    except LabelError as error:
        sheet.bad_rows.append(BadRow(str(error), beside))
        return
    if beside and not written:
        sheet.annotations.append(Annotation(None, None, BACKGROUND, beside, origin=str(path)))
    for missing in sorted((file for file in written if files[file] is None), key=str):
        wanted = missing.name if missing else "of the same name"
        sheet.bad_rows.append(
            BadRow(f"{path} has no recording {wanted}. Put it beside the labels.")
        )

    def located(boxes: list[Annotation]) -> list[Annotation]:
        return [replace(box, file=files[box.file]) for box in boxes if files[box.file]]

    found.annotations = located(found.annotations)
    found.unchecked = located(found.unchecked)
    found.bad_rows = [replace(row, file=files[row.file]) for row in found.bad_rows]
    fit_to_audio(found, path)
    note_real_time(found, path)
    sheet.annotations += found.annotations
    sheet.unchecked += found.unchecked
    sheet.bad_rows += found.bad_rows
    notes += found.notes
