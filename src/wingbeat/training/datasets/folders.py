"""Labels in a folder: class folders, or label files beside their audio."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wingbeat.audio.listing import NOT_AUDIO, list_files
from wingbeat.core.errors import LabelError
from wingbeat.core.events import BACKGROUND, Annotation
from wingbeat.formats.label_sheet import BadRow, LabelSheet
from wingbeat.formats.labels import NotLabelsError, read_sheet
from wingbeat.formats.text import label_key, tidy

_NAMES_SHOWN = 3


def read_folder(folder: Path, notes: list[str], elsewhere: Sequence[Path] = ()) -> LabelSheet:
    """Give every label under ``folder``, each naming its recording.

    If the folder holds label files alone, their recordings are among ``elsewhere``.
    """
    listing = list_files([folder])
    inside = [Path(each.name) for each in listing.files if not each.skipped]
    others = [Path(each.name) for each in listing.files if each.skipped == NOT_AUDIO]
    audio = _AudioIndex(inside or list(elsewhere))
    sheet = LabelSheet(bad_rows=[BadRow(message) for message in listing.unsearched])
    for file in others:
        # Other tables in a folder, such as credits and results, name no recording of their own.
        if file.suffix.lower() in (".txt", ".svl") or _is_sidecar_table(file, audio):
            _add_label_file(file, audio, sheet, notes)

    classes = {
        file: tidy(file.relative_to(folder).parts[0]) for file in inside if file.parent != folder
    }
    if not _named_after_classes(classes, sheet.annotations):
        known = {BACKGROUND} | {label_key(each.label) for each in sheet.annotations}
        classes = {file: name for file, name in classes.items() if label_key(name) in known}
    sheet.annotations = [
        replace(each, label=classes[each.file]) if not each.label and each.file in classes else each
        for each in sheet.annotations
    ]
    mentioned = {each.file for each in sheet.annotations} | {row.file for row in sheet.bad_rows}
    sheet.annotations += [
        Annotation(None, None, name, file, origin=str(file.parent))
        for file, name in classes.items()
        if file not in mentioned
    ]
    if not sheet.annotations and not sheet.bad_rows:
        raise LabelError(
            f"{folder} has no labels. Put the recordings in one folder for each class, put an "
            "Audacity or Raven .txt file beside each, or give the path of a labels table."
        )
    if unlabelled := [file for file in inside if file not in mentioned and file not in classes]:
        names = ", ".join(file.name for file in unlabelled[:_NAMES_SHOWN])
        notes.append(
            f"{len(unlabelled)} recording(s) have no labels and were not used (such as {names}). "
            f"If they hold no target, move them to a folder called {BACKGROUND}."
        )
    return sheet


def _named_after_classes(classes: dict[Path, str], annotations: list[Annotation]) -> bool:
    """Folders may be sites or dates: they are classes if every one with labels names a label."""
    inside = defaultdict(set)
    for each in annotations:
        if each.file in classes and each.label != BACKGROUND:
            inside[label_key(classes[each.file])].add(label_key(each.label))
    if not inside:
        return all(each.label == BACKGROUND for each in annotations)
    # Boxes without text could be either, unless other folders rely on their names.
    unboxed = {label_key(name) for name in classes.values()} - set(inside) - {BACKGROUND}
    return all(name in own or (own == {""} and bool(unboxed)) for name, own in inside.items())


def _without_ending(stem: str) -> str:
    return re.sub(r"(?i)[-_ ]labels?$", "", stem)


class _AudioIndex:
    """Finds the recording that a label file, or a row in it, means."""

    def __init__(self, files: list[Path]) -> None:
        self._known = set(files)
        self._by_stem = defaultdict(list)
        for file in files:
            self._by_stem[label_key(file.stem)].append(file)

    def named(self, written: Path, label_file: Path) -> Path | None:
        return written if written in self._known else self._nearest(written.stem, label_file)

    def beside(self, label_file: Path) -> Path | None:
        """a.txt, a.wav.txt, a_labels.txt and a.Table.1.selections.txt all mean a."""
        stem = label_file.stem
        stems = [stem.rsplit(".", cuts)[0] for cuts in range(stem.count(".") + 1)]
        stems.insert(1, _without_ending(stem))
        return next(filter(None, (self._nearest(stem, label_file) for stem in stems)), None)

    def has_namesake(self, table: Path) -> bool:
        """Stricter than `beside`, since other programs leave a.Something.results.csv about."""
        return label_key(_without_ending(table.stem)) in self._by_stem

    def _nearest(self, stem: str, label_file: Path) -> Path | None:
        namesakes = self._by_stem.get(label_key(stem), [])
        nearest = [file for file in namesakes if file.parent == label_file.parent] or namesakes
        if len(nearest) > 1:
            raise LabelError(
                f"{label_file} could belong to {nearest[0]} or to {nearest[1]}. Rename one."
            )
        return nearest[0] if nearest else None


def _is_sidecar_table(path: Path, audio: _AudioIndex) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".xlsx") and audio.has_namesake(path)


def _add_label_file(path: Path, audio: _AudioIndex, sheet: LabelSheet, notes: list[str]) -> None:
    own = None
    try:
        own = audio.beside(path)
        read = read_sheet(path)
        written = {each.file for each in read.annotations} | {row.file for row in read.bad_rows}
        # A table of one recording that has since been renamed still sits beside it.
        fallback = own if len(written) == 1 else None
        files = {file: (audio.named(file, path) or fallback) if file else own for file in written}
    except NotLabelsError:
        if own:
            notes.append(f"{path} is not a label file, and was passed over.")
        return
    except LabelError as error:
        sheet.bad_rows.append(BadRow(str(error), own))
        return
    if own and not written:
        sheet.annotations.append(Annotation(None, None, BACKGROUND, own, origin=str(path)))
    for missing in sorted((file for file in written if files[file] is None), key=str):
        wanted = missing.name if missing else "of the same name"
        sheet.bad_rows.append(
            BadRow(f"{path} has no recording {wanted}. Put it beside the labels.")
        )
    sheet.annotations += [replace(a, file=files[a.file]) for a in read.annotations if files[a.file]]
    sheet.bad_rows += [replace(row, file=files[row.file]) for row in read.bad_rows]
