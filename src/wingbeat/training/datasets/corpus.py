"""The labelled recordings that a user's DATA stands for."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.core.events import BACKGROUND, UNKNOWN, Annotation
from wingbeat.formats.label_sheet import BadRow, LabelSheet
from wingbeat.formats.labels import read_sheet
from wingbeat.formats.text import label_key, tidy
from wingbeat.training.datasets.folders import read_folder

Data = str | PathLike[str] | Iterable[Annotation]

UNNAMED = ""
"""A box without text among boxes that have some: an animal, but nobody said which."""

_ONLY_CLASS = "call"
_TABLE_NAMES = ("labels.csv", "labels.xlsx")


@dataclass
class LabelledRecording:
    """One recording and all that is said about it. It counts as listened to throughout."""

    path: Path
    annotations: list[Annotation]
    group: str | None = None
    fold: str | None = None

    @property
    def labels(self) -> set[str]:
        return {each.label for each in self.annotations} - {BACKGROUND, UNNAMED}

    def spans_s(self, label: str) -> list[tuple[float, float]]:
        return [each.span_s for each in self.annotations if each.span_s and each.label == label]

    @property
    def weak_labels(self) -> set[str]:
        """Labels that sound somewhere in the file. Where a label has times too, those win."""
        return self.labels - {each.label for each in self.annotations if each.span_s}


@dataclass
class Corpus:
    """``problems`` name what had to be left out; ``notes`` are worth knowing but lose nothing."""

    recordings: list[LabelledRecording] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_corpus(data: Data, *, audio: Sequence[Path] = ()) -> Corpus:
    """Read a labels table, a folder, or annotations that name their files.

    ``audio`` are the recordings meant by a folder that holds label files alone.
    """
    corpus = Corpus()
    if not isinstance(data, str | PathLike):
        sheet = LabelSheet(list(data))
    elif not (path := Path(data)).is_dir():
        sheet = read_sheet(path)
    elif tables := [path / name for name in _TABLE_NAMES if (path / name).is_file()]:
        sheet = read_sheet(tables[0])
    else:
        sheet = read_folder(path, corpus.notes, audio)
    if any(each.file is None for each in sheet.annotations):
        raise LabelError(
            "These labels do not name their audio. Give the folder that holds both, with each "
            "label file named like its recording."
        )
    _gather(_unify_names(sheet.annotations), sheet.bad_rows, corpus)
    return corpus


def _gather(annotations: list[Annotation], bad_rows: list[BadRow], corpus: Corpus) -> None:
    # A lost row would teach the model that a call is background, so its whole file stays out.
    spoilt = {os.path.realpath(row.file) for row in bad_rows if row.file}
    corpus.problems += [
        row.message + (f" {row.file.name} was left out." if row.file else "") for row in bad_rows
    ]
    real_paths = {file: os.path.realpath(file) for file in {a.file for a in annotations} if file}
    by_file = defaultdict(list)
    for each in annotations:
        if each.file and real_paths[each.file] not in spoilt:
            by_file[real_paths[each.file]].append(each)
    for real_path, said in sorted(by_file.items()):
        path = said[0].file or Path(real_path)
        groups = {label_key(each.group) for each in said if each.group}
        folds = {each.fold for each in said if each.fold}
        if len(groups) > 1 or len(folds) > 1:
            corpus.problems.append(
                f"{path} is in two groups or folds, so was left out. Give it one."
            )
        else:
            group, fold = next(iter(groups), None), next(iter(folds), None)
            corpus.recordings.append(LabelledRecording(path, said, group, fold))


def _unify_names(annotations: list[Annotation]) -> list[Annotation]:
    """Spell each class the way it is most often spelt."""
    spellings = Counter(each.label for each in annotations)
    chosen = {BACKGROUND: BACKGROUND}
    for spelling, _ in spellings.most_common():
        chosen.setdefault(label_key(spelling), tidy(spelling))
    if set(chosen) <= {BACKGROUND, UNNAMED}:
        chosen[UNNAMED] = _ONLY_CLASS
    chosen[UNKNOWN] = UNNAMED
    names = {spelling: chosen[label_key(spelling)] for spelling in spellings}
    return [replace(each, label=names[each.label]) for each in annotations]
