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
from wingbeat.core.wording import some
from wingbeat.formats.split_table import read_splits
from wingbeat.metrics.splits import assign_folds, hold_out
from wingbeat.training.datasets.dataset import Entry

MOST_SPLITS = 1000

Sides = dict[str, dict[Entry, bool]]
"""For each split's name, whether each recording in it is tested."""


@dataclass(frozen=True)
class Protocol:
    """How to split. With nothing set, the table's own folds are used, or else five.

    ``repeats`` random hold-outs each test ``test_share`` of the recordings, by default half.
    ``splits`` is a table of them, of which ``repeats`` keeps the first so many.
    """

    folds: int | None = None
    repeats: int | None = None
    test_share: float | None = None
    splits: str | PathLike[str] | None = None

    def __post_init__(self) -> None:
        random = self.test_share is not None or (self.repeats is not None and not self.splits)
        if sum([self.folds is not None, random, self.splits is not None]) > 1:
            raise TrainingError(
                "Choose one way to split: folds, repeats with a test share, or a table of splits."
            )
        for name, count, least in (("folds", self.folds, 2), ("repeats", self.repeats, 1)):
            if count is not None and not least <= count <= MOST_SPLITS:
                raise TrainingError(f"The {name} must be from {least} to {MOST_SPLITS:,}.")
        if self.test_share is not None and not 0 < self.test_share < 1:
            raise TrainingError("The test share must lie between 0 and 1, such as 0.1 for a tenth.")


@dataclass(frozen=True)
class Split:
    name: str
    train: list[Entry]
    test: list[Entry]


def make_splits(
    protocol: Protocol,
    groups: Mapping[Entry, int],
    *,
    seed: int,
    notes: list[str],
    usual_folds: int = 5,
) -> tuple[str, list[Split]]:
    """Give the protocol in words, and its splits. ``notes`` gains what is amiss with them."""
    if len(set(groups.values())) < 2:
        raise TrainingError(
            "All the recordings are of one group or are copies, so none can be held out for a "
            "test. Add recordings, or give them different groups."
        )
    words, sides = _sides(protocol, groups, np.random.default_rng(seed), notes, usual_folds)
    splits = [_without_leaks(name, own, groups, notes) for name, own in sides.items()]
    for split in splits:
        if not split.test or not _labels(split.train):
            lack = "nothing to test" if not split.test else "no labelled sound to train on"
            raise TrainingError(
                f"{split.name.capitalize()} leaves {lack}. A class needs recordings in at least "
                "two groups, on different sides."
            )
    notes += _lacking_classes(splits, _labels(list(groups)))
    return words, splits


def _sides(
    protocol: Protocol,
    groups: Mapping[Entry, int],
    rng: np.random.Generator,
    notes: list[str],
    usual_folds: int,
) -> tuple[str, Sides]:
    entries, numbers = list(groups), list(groups.values())
    labels = [entry.recording.labels or {BACKGROUND} for entry in entries]
    if protocol.splits:
        sides = _from_table(Path(protocol.splits), protocol.repeats, entries, notes)
        return f"{len(sides)} split(s) from {Path(protocol.splits).name}", sides
    if protocol.repeats or protocol.test_share:
        share, repeats = protocol.test_share or 0.5, protocol.repeats or 1
        draws = [hold_out(labels, numbers, share=share, rng=rng) for _ in range(repeats)]
        sides = {f"split {i + 1}": dict(zip(entries, d, strict=True)) for i, d in enumerate(draws)}
        if repeats * share > 3 and (never := len(entries) - int(np.any(draws, axis=0).sum())):
            notes.append(
                f"{never} recording(s) were never tested, mostly because their groups outgrow the "
                "test share. Folds test every recording."
            )
        return f"{repeats} random split(s) by group, each testing about {share:.0%}", sides

    folds, words = [entry.recording.fold for entry in entries], "the table's {} folds"
    if protocol.folds or len(set(folds) - {None}) < 2:
        count = protocol.folds or min(usual_folds, len(set(numbers)))
        if count > len(set(numbers)):
            raise TrainingError(
                f"{count} folds need as many groups of recordings, and there are "
                f"{len(set(numbers))}. Ask for fewer folds."
            )
        folds = [str(fold + 1) for fold in assign_folds(labels, numbers, folds=count, rng=rng)]
        words = "{} folds by group"
    elif None in folds:
        notes.append(f"{folds.count(None)} recording(s) have no fold, and are only trained on.")
    names = sorted(set(filter(None, folds)), key=lambda name: (len(name), name))
    if len(names) > MOST_SPLITS:
        raise TrainingError(f"The table has over {MOST_SPLITS:,} folds. Check its fold column.")
    sides = {f"fold {n}": {e: f == n for e, f in zip(entries, folds, strict=True)} for n in names}
    return words.format(len(names)), sides


def _from_table(path: Path, first: int | None, entries: list[Entry], notes: list[str]) -> Sides:
    splits = list(read_splits(path).items())
    if first and first > len(splits):
        raise TrainingError(f"{path} has only {len(splits)} split(s). Ask for fewer repeats.")
    by_path = {os.path.realpath(entry.recording.path): entry for entry in entries}
    listed = {file: by_path.get(os.path.realpath(file)) for _, own in splits for file in own}
    if not (known := set(filter(None, listed.values()))):
        raise TrainingError(
            f"{path} names none of the labelled recordings. Its paths must be absolute, or "
            "relative to it."
        )
    if unlisted := [entry.recording.path.name for entry in entries if entry not in known]:
        notes.append(f"{path} does not list {some(unlisted)}, so they are not used.")
    return {
        name: {entry: tested for file, tested in own.items() if (entry := listed[file])}
        for name, own in splits[: first or MOST_SPLITS]
    }


def _without_leaks(
    name: str, tested: dict[Entry, bool], groups: Mapping[Entry, int], notes: list[str]
) -> Split:
    """Given folds can put a group, or a copy, on both sides. It then stays on the test side."""
    test = [entry for entry in groups if tested.get(entry)]
    rest = [entry for entry in groups if tested.get(entry) is False]
    taken = {groups[entry] for entry in test}
    if leaks := [entry.recording.path.name for entry in rest if groups[entry] in taken]:
        notes.append(
            f"In {name}, {some(leaks)} stayed out of training: a copy or a recording of the same "
            "group is tested there."
        )
    return Split(name, [entry for entry in rest if groups[entry] not in taken], test)


def _lacking_classes(splits: list[Split], labels: set[str]) -> list[str]:
    untrained, untested = defaultdict(list), defaultdict(list)
    for split in splits:
        for label in labels - _labels(split.train):
            untrained[label].append(split.name)
        for label in labels - _labels(split.test):
            untested[label].append(split.name)
    return [
        f"{label!r} has no training examples in {some(names)}, so it counts as missed there."
        for label, names in sorted(untrained.items())
    ] + [
        f"{label!r} has no test examples in {some(names)}."
        for label, names in sorted(untested.items())
    ]


def _labels(entries: list[Entry]) -> set[str]:
    return {label for entry in entries for label in entry.recording.labels}
