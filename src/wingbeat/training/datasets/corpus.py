"""Reading the labelled recordings that a user's DATA stands for."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.core.events import BACKGROUND, UNKNOWN, Annotation
from wingbeat.formats.editor_labels import fit_to_audio, note_real_time
from wingbeat.formats.label_sheet import BadRow, LabelSheet
from wingbeat.formats.labels import read_sheet
from wingbeat.formats.text import label_key, tidy
from wingbeat.training.datasets.conventions import apply_conventions
from wingbeat.training.datasets.folders import read_folder

Data = str | PathLike[str] | Iterable[Annotation]

UNNAMED = ""
"""A box without text among boxes that have some: an animal, but nobody said which."""

_ONLY_CLASS = "call"
_TABLE_NAMES = ("labels.csv", "labels.xlsx")


@dataclass(eq=False)
class LabelledRecording:
    """One recording with all its labels. It counts as listened to throughout."""

    path: Path
    annotations: list[Annotation]
    group: str | None = None
    fold: str | None = None

    @property
    def labels(self) -> set[str]:
        return {annotation.label for annotation in self.annotations} - {BACKGROUND, UNNAMED}

    @property
    def weak_labels(self) -> set[str]:
        """The labels that sound somewhere in the file, and have no times."""
        return self.labels - {box.label for box in self.annotations if box.span_s}

    def spans_s(self, label: str) -> list[tuple[float, float]]:
        return [box.span_s for box in self.annotations if box.span_s and box.label == label]


@dataclass
class Corpus:
    """Labelled recordings. ``problems`` name what was left out; ``notes`` lose nothing."""

    recordings: list[LabelledRecording] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_corpus(data: Data, *, audio: Sequence[Path] = ()) -> Corpus:
    """Read a labels table, a folder, or annotations that name their files.

    ``audio`` are the recordings meant by a folder that holds label files alone.
    """
    corpus = Corpus()
    sheet = _read_labels(data, corpus.notes, audio)
    if any(annotation.file is None for annotation in sheet.annotations):
        raise LabelError(
            "These labels do not name their audio. Give the folder that holds both, with each "
            "label file named like its recording."
        )
    annotations = apply_conventions(sheet.annotations, corpus.notes)
    annotations += _unknown_stretches(sheet.unchecked, annotations)
    _add_recordings(_unify_spelling(annotations), sheet.bad_rows, corpus)
    return corpus


def _read_labels(data: Data, notes: list[str], audio: Sequence[Path]) -> LabelSheet:
    if not isinstance(data, str | PathLike):
        return LabelSheet(list(data))
    path = Path(data)
    if not path.is_dir():
        return _read_table(path, notes)
    for name in _TABLE_NAMES:
        if (path / name).is_file():
            return _read_table(path / name, notes)
    return read_folder(path, notes, audio)


def _read_table(path: Path, notes: list[str]) -> LabelSheet:
    sheet = read_sheet(path)
    if all(annotation.file for annotation in sheet.annotations):
        fit_to_audio(sheet, path)
        note_real_time(sheet, path)
    notes += sheet.notes
    return sheet


def _unknown_stretches(unchecked: list[Annotation], labels: list[Annotation]) -> list[Annotation]:
    """Mark what only a model found in labelled files: it is neither a label nor background."""
    spans_by_file = defaultdict(list)
    for label in labels if unchecked else []:
        spans_by_file[label.file].append(label.span_s or (0, 0))
    stretches = []
    for row in unchecked:
        if row.file not in spans_by_file or not row.span_s:
            continue
        start_s, end_s = row.span_s
        for labelled_start_s, labelled_end_s in [*sorted(spans_by_file[row.file]), (end_s, end_s)]:
            stop_s = min(labelled_start_s, end_s)
            if start_s < stop_s:
                stretches.append(replace(row, start_s=start_s, end_s=stop_s, label=UNKNOWN))
            start_s = max(start_s, labelled_end_s)
    return stretches


def _add_recordings(annotations: list[Annotation], bad_rows: list[BadRow], corpus: Corpus) -> None:
    # A lost row would teach the model that a call is background, so its whole file stays out.
    left_out = {os.path.realpath(row.file) for row in bad_rows if row.file}
    for row in bad_rows:
        consequence = f" {row.file.name} was left out." if row.file else ""
        corpus.problems.append(row.message + consequence)

    files = {annotation.file for annotation in annotations if annotation.file}
    real_paths = {file: os.path.realpath(file) for file in files}
    by_file = defaultdict(list)
    for annotation in annotations:
        if annotation.file and real_paths[annotation.file] not in left_out:
            by_file[real_paths[annotation.file]].append(annotation)

    for real_path, rows in sorted(by_file.items()):
        path = rows[0].file or Path(real_path)
        groups = {label_key(row.group) for row in rows if row.group}
        folds = {row.fold for row in rows if row.fold}
        if len(groups) > 1 or len(folds) > 1:
            corpus.problems.append(
                f"{path} is in two groups or folds, so was left out. Give it one."
            )
        else:
            group = min(groups, default=None)
            fold = min(folds, default=None)
            corpus.recordings.append(LabelledRecording(path, rows, group, fold))


def _unify_spelling(annotations: list[Annotation]) -> list[Annotation]:
    """Spell each class the way it is most often spelt."""
    spellings = Counter(annotation.label for annotation in annotations)
    by_key = {BACKGROUND: BACKGROUND}
    for spelling, _ in spellings.most_common():
        by_key.setdefault(label_key(spelling), tidy(spelling))
    if set(by_key) <= {BACKGROUND, UNNAMED}:
        by_key[UNNAMED] = _ONLY_CLASS
    by_key[UNKNOWN] = UNNAMED
    names = {spelling: by_key[label_key(spelling)] for spelling in spellings}
    return [replace(annotation, label=names[annotation.label]) for annotation in annotations]
