"""Which recordings are trained on and which are tested, with no group on both sides."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from wingbeat.core.errors import TrainingError
from wingbeat.core.events import BACKGROUND
from wingbeat.core.wording import counted, some
from wingbeat.formats.split_table import read_splits
from wingbeat.metrics.splits import assign_folds, hold_out
from wingbeat.training.datasets.dataset import DatasetItem

_MAX_SPLITS = 1000
_DEFAULT_FOLDS = 5

Sides = dict[str, dict[DatasetItem, bool]]
"""For each split's name, whether each recording in it is tested."""


@dataclass(frozen=True)
class SplitOptions:
    """How to split. With nothing set, the table's own folds are used, or else five.

    ``repeats`` random hold-outs each test ``test_share`` of the recordings, by default half.
    ``splits`` is a table of them, of which ``repeats`` keeps the first so many.
    """

    folds: int | None = None
    repeats: int | None = None
    test_share: float | None = None
    splits: str | PathLike[str] | None = None

    def __post_init__(self) -> None:
        is_random = self.test_share is not None or (self.repeats is not None and not self.splits)
        if sum([self.folds is not None, is_random, self.splits is not None]) > 1:
            raise TrainingError(
                "Choose one way to split: folds, repeats with a test share, or a table of splits."
            )
        for name, count, minimum in (("folds", self.folds, 2), ("repeats", self.repeats, 1)):
            if count is not None and not minimum <= count <= _MAX_SPLITS:
                raise TrainingError(f"The {name} must be from {minimum} to {_MAX_SPLITS:,}.")
        if self.test_share is not None and not 0 < self.test_share < 1:
            raise TrainingError("The test share must lie between 0 and 1, such as 0.1 for a tenth.")


@dataclass(frozen=True)
class Split:
    name: str
    train: list[DatasetItem]
    test: list[DatasetItem]


@dataclass(frozen=True)
class SplitPlan:
    """Splits, and how they were made, in words such as "5 folds by group"."""

    description: str
    splits: list[Split]

    @classmethod
    def test_only(cls, description: str, items: list[DatasetItem]) -> "SplitPlan":
        return cls(description, [Split("all", [], items)])


def make_splits(
    options: SplitOptions, groups: Mapping[DatasetItem, int], *, seed: int, notes: list[str]
) -> SplitPlan:
    """Split the recordings in ``groups``, and add to ``notes`` what is amiss with the splits."""
    if len(set(groups.values())) < 2:
        raise TrainingError(
            "All the recordings are of one group or are copies, so none can be held out for a "
            "test. Add recordings, or give them different groups."
        )
    rng = np.random.default_rng(seed)
    if options.splits:
        description, sides = _table_sides(Path(options.splits), options.repeats, groups, notes)
    elif options.repeats or options.test_share:
        description, sides = _random_sides(options, groups, rng, notes)
    else:
        description, sides = _fold_sides(options.folds, groups, rng, notes)
    splits = [_without_leaks(name, is_tested, groups, notes) for name, is_tested in sides.items()]
    for split in splits:
        if not split.test or not _labels(split.train):
            lack = "no labelled sound to train on" if split.test else "nothing to test"
            raise TrainingError(
                f"{split.name.capitalize()} leaves {lack}. A class needs recordings in at least "
                "two groups, on different sides."
            )
    notes += _missing_class_notes(splits, _labels(list(groups)))
    return SplitPlan(description, splits)


def _random_sides(
    options: SplitOptions,
    groups: Mapping[DatasetItem, int],
    rng: np.random.Generator,
    notes: list[str],
) -> tuple[str, Sides]:
    share = options.test_share or 0.5
    repeats = options.repeats or 1
    labels = [item.recording.labels or {BACKGROUND} for item in groups]
    draws = [hold_out(labels, list(groups.values()), share=share, rng=rng) for _ in range(repeats)]
    never_tested = len(groups) - int(np.any(draws, axis=0).sum())
    if never_tested and repeats * share > 3:
        notes.append(
            f"The splits never test {counted(never_tested, 'recording')}, mostly because some "
            "groups are larger than the test share. Folds test every recording."
        )
    sides = {
        f"split {number}": dict(zip(groups, draw, strict=True))
        for number, draw in enumerate(draws, 1)
    }
    return f"{counted(repeats, 'random split')} by group, each testing about {share:.0%}", sides


def _fold_sides(
    count: int | None, groups: Mapping[DatasetItem, int], rng: np.random.Generator, notes: list[str]
) -> tuple[str, Sides]:
    folds = [item.recording.fold for item in groups]
    description = "the table's {} folds"
    if count or len(set(folds) - {None}) < 2:
        group_count = len(set(groups.values()))
        count = count or min(_DEFAULT_FOLDS, group_count)
        if count > group_count:
            raise TrainingError(
                f"{count} folds need as many groups of recordings, and there are {group_count}. "
                "Ask for fewer folds."
            )
        labels = [item.recording.labels or {BACKGROUND} for item in groups]
        assigned = assign_folds(labels, list(groups.values()), folds=count, rng=rng)
        folds = [str(fold + 1) for fold in assigned]
        description = "{} folds by group"
    elif None in folds:
        without_fold = counted(folds.count(None), "recording")
        notes.append(f"{without_fold} without a fold will be trained on, but never tested.")
    names = sorted({fold for fold in folds if fold}, key=lambda name: (len(name), name))
    if len(names) > _MAX_SPLITS:
        raise TrainingError(f"The table has over {_MAX_SPLITS:,} folds. Check its fold column.")
    sides = {
        f"fold {name}": {item: fold == name for item, fold in zip(groups, folds, strict=True)}
        for name in names
    }
    return description.format(len(names)), sides


def _table_sides(
    table: Path, count: int | None, groups: Mapping[DatasetItem, int], notes: list[str]
) -> tuple[str, Sides]:
    splits = read_splits(table)
    if count and count > len(splits):
        raise TrainingError(
            f"{table} has only {counted(len(splits), 'split')}. Ask for fewer repeats."
        )
    by_real_path = {os.path.realpath(item.recording.path): item for item in groups}
    real_paths = {file: os.path.realpath(file) for file in set().union(*splits.values())}
    items = {file: by_real_path[path] for file, path in real_paths.items() if path in by_real_path}
    listed = set(items.values())
    if not listed:
        raise TrainingError(
            f"{table} names none of the labelled recordings. Its paths must be absolute, or "
            "relative to it."
        )
    if unlisted := [item.recording.path.name for item in groups if item not in listed]:
        notes.append(f"{table} does not list {some(unlisted)}, so they are not used.")
    sides = {
        name: {items[file]: is_tested for file, is_tested in splits[name].items() if file in items}
        for name in list(splits)[: count or _MAX_SPLITS]
    }
    return f"{counted(len(sides), 'split')} from {table.name}", sides


def _without_leaks(
    name: str,
    is_tested: dict[DatasetItem, bool],
    groups: Mapping[DatasetItem, int],
    notes: list[str],
) -> Split:
    """Keep a group on the test side only, where the user's folds put it on both."""
    test = [item for item in groups if is_tested.get(item)]
    train = [item for item in groups if is_tested.get(item) is False]
    tested_groups = {groups[item] for item in test}
    if leaks := [item.recording.path.name for item in train if groups[item] in tested_groups]:
        notes.append(
            f"In {name}, {some(leaks)} stayed out of training: a copy or a recording of the same "
            "group is tested there."
        )
    return Split(name, [item for item in train if groups[item] not in tested_groups], test)


def _missing_class_notes(splits: list[Split], labels: set[str]) -> list[str]:
    untrained = defaultdict(list)
    untested = defaultdict(list)
    for split in splits:
        for label in labels - _labels(split.train):
            untrained[label].append(split.name)
        for label in labels - _labels(split.test):
            untested[label].append(split.name)
    notes = [
        f"{label!r} has no training examples in {some(names)}, so it counts as missed there."
        for label, names in sorted(untrained.items())
    ]
    notes += [
        f"{label!r} has no test examples in {some(names)}."
        for label, names in sorted(untested.items())
    ]
    return notes


def _labels(items: list[DatasetItem]) -> set[str]:
    return {label for item in items for label in item.recording.labels}
