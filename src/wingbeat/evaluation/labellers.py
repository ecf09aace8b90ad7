"""People against a reference and against each other, beside a model."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, takewhile
from os import PathLike
from pathlib import Path

import numpy as np

from wingbeat.core.errors import LabelError, TrainingError
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.wording import some
from wingbeat.evaluation.outcomes import Agreement, Pair, gather
from wingbeat.evaluation.protocol import Protocol, Split
from wingbeat.evaluation.study import Attempt, Study, as_truth, pass_on
from wingbeat.metrics.frames import Flags
from wingbeat.metrics.predictions import Prediction, Truth, from_person
from wingbeat.metrics.scoring import cohen_kappa, count_outcomes, f1
from wingbeat.metrics.tallies import is_brief
from wingbeat.models.registry import ModelLike, load_model
from wingbeat.training.datasets.corpus import Data, LabelledRecording, read_corpus
from wingbeat.training.datasets.dataset import Entry, check_ends
from wingbeat.training.recipes.registry import find_recipe
from wingbeat.training.recipes.settings import SettingsLike

_REFERENCE = "reference"


def agreement(
    reference: Data,
    people: Sequence[str | PathLike[str]] | Mapping[str, Data],
    *,
    model: ModelLike | None = None,
    recipe: str | None = None,
    settings: SettingsLike = None,
    folds: int | None = None,
    repeats: int | None = None,
    test_share: float | None = None,
    splits: str | PathLike[str] | None = None,
    threshold: float | None = None,
    seed: int = 0,
    include_seen: bool = False,
    progress: Progress = no_progress,
) -> Agreement:
    """Judge people's labels against a reference and against each other.

    Parameters
    ----------
    reference
        The labels taken as true, as for `train`.
    people
        Each person's table or folder of label files, listed or by name. Their recordings are
        found among the reference's by path, or else by name. Only those that all labelled count.
    model, recipe
        A saved model, or a recipe trained on splits of the reference, to stand beside them.

    The other options are those of `evaluate`.
    """
    protocol = Protocol(folds, repeats, test_share, splits)
    if (model and recipe) or (settings and not recipe):
        raise TrainingError("Give either a saved model, or a recipe with its settings.")
    found = find_recipe(recipe, settings) if recipe else None
    loaded = None if model is None else load_model(model)
    named = _by_name(people)
    study = Study(reference, seed=seed, threshold=threshold, start_stage=progress)
    if not study.labels:
        raise study.library.nothing_usable()
    said = {name: _read_person(name, data, study) for name, data in named.items()}
    usable = study.new_to(loaded, include_seen=include_seen) if loaded else study.entries
    common = [entry for entry in usable if all(entry in own for own in said.values())]
    if not common:
        raise LabelError("No recording was labelled by everyone. Leave out a person.")

    words, parts = "the recordings that everyone labelled", [Split("all", [], common)]
    if found or protocol != Protocol():
        words, parts = study.split(protocol, common)
    tested = [(index, entry) for index, split in enumerate(parts) for entry in split.test]
    attempts = [
        Attempt(name, [from_person(study.truths[entry], i, own[entry]) for i, entry in tested])
        for name, own in said.items()
    ]
    if loaded:
        study.shared_labels(loaded)
        attempts.append(study.try_model(loaded, parts))
    if found:
        attempts.append(study.try_recipe(found, parts))
    report = gather(study, words, parts, attempts, study.labels)

    truths = [from_person(study.truths[entry], i, study.truths[entry]) for i, entry in tested]
    timed = report.results[0].levels.get("frames")
    labels = list(timed.classes) if timed else study.labels
    everyone = [Attempt(_REFERENCE, truths), *attempts]
    votes = [{k: _votes(each.predictions, k, bool(timed)) for k in labels} for each in everyone]
    pairs = [
        _pair(everyone[i].name, everyone[j].name, votes[i], votes[j])
        for i, j in combinations(range(len(everyone)), 2)
    ]
    unanimous = _unanimous(votes[: 1 + len(said)])
    pass_on(report.problems, report.notes)
    unit = "frames" if timed else "files"
    return Agreement(**vars(report), unit=unit, pairs=pairs, unanimous=unanimous)


def _by_name(people: Sequence[str | PathLike[str]] | Mapping[str, Data]) -> Mapping[str, Data]:
    if isinstance(people, str | PathLike):
        people = [people]
    if not people:
        raise LabelError("Give the labels of at least one person besides the reference.")
    if isinstance(people, Mapping):
        return people
    stems = [Path(path).stem for path in people]
    return {s if stems.count(s) == 1 else str(p): p for s, p in zip(stems, people, strict=True)}


def _read_person(name: str, data: Data, study: Study) -> dict[Entry, Truth]:
    corpus = read_corpus(data, audio=[entry.recording.path for entry in study.entries])
    study.problems += corpus.problems
    namesakes = defaultdict(list)
    for each in study.entries:
        namesakes[each.recording.path.stem.casefold()].append(each)
    said, strangers = dict[Entry, Truth](), list[str]()
    for recording in corpus.recordings:
        entry = _nearest(recording.path, namesakes[recording.path.stem.casefold()])
        if entry is None:
            strangers.append(recording.path.name)
        elif entry in said:
            raise LabelError(f"{name} has two paths that mean {entry.recording.path}. Keep one.")
        else:
            try:
                check_ends(recording, entry.duration_s)
                said[entry] = as_truth(_respelt(recording, study), entry.duration_s, 0)
            except LabelError as error:
                study.problems.append(str(error))
    if not said:
        raise LabelError(f"{name} labelled none of the reference's recordings. Check their names.")
    unknown = sorted({label for own in said.values() for label in own.labels} - set(study.labels))
    unlabelled = [entry.recording.path.name for entry in study.entries if entry not in said]
    for names, words in (
        (unknown, "uses {}, which the reference does not. Those labels count as background"),
        (strangers, "labelled {}, which the reference lacks"),
        (unlabelled, "did not label {}, so nobody is judged on those"),
    ):
        if names:
            study.notes.append(f"{name} {words.format(some(names))}.")
    return said


def _nearest(path: Path, namesakes: list[Entry]) -> Entry | None:
    """People work on copies in folders of their own, so the longest shared ending decides."""

    def shared_folders(entry: Entry) -> int:
        ends = [Path(os.path.realpath(p)).parts[-2::-1] for p in (path, entry.recording.path)]
        same = list(takewhile(lambda pair: pair[0] == pair[1], zip(*ends, strict=False)))
        return len(same) + (path.name == entry.recording.path.name)

    ranked = sorted(namesakes, key=shared_folders, reverse=True)
    if len(ranked) > 1 and shared_folders(ranked[0]) == shared_folders(ranked[1]):
        first, second = (entry.recording.path for entry in ranked[:2])
        raise LabelError(f"{path} could mean {first} or {second}. Give its folder too.")
    return ranked[0] if ranked else None


def _respelt(recording: LabelledRecording, study: Study) -> LabelledRecording:
    names = study.spelt_here(list(recording.labels))
    annotations = [replace(a, label=names.get(a.label, a.label)) for a in recording.annotations]
    return replace(recording, annotations=annotations)


def _votes(predictions: list[Prediction], label: str, by_frame: bool) -> Flags:
    """Mark where the label is said, in the recordings where the reference times every label."""
    if not by_frame:
        return np.array([label in each.found for each in predictions])
    brief, timed = is_brief(predictions, label), [p for p in predictions if not p.truth.untimed]
    marks = [
        each.frames(label, keep_brief=brief)[each.truth.known] for each in timed or predictions
    ]
    return np.concatenate(marks)


def _pair(first: str, second: str, one: dict[str, Flags], other: dict[str, Flags]) -> Pair:
    said = [label for label in one if one[label].any() or other[label].any()]
    scores = [float(f1(count_outcomes(one[label], other[label]))) for label in said]
    kappas = [k for label in said if (k := cohen_kappa(one[label], other[label])) is not None]
    return Pair(first, second, *(float(np.mean(own)) if own else None for own in (scores, kappas)))


def _unanimous(votes: list[dict[str, Flags]]) -> float:
    same = [own[label] == marks for own in votes[1:] for label, marks in votes[0].items()]
    return float(np.all(same, axis=0).mean())
