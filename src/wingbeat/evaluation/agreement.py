"""Reading other people's labels of a dataset, and measuring how far labellers agree."""

import os
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from wingbeat.core.errors import LabelError
from wingbeat.core.wording import some
from wingbeat.evaluation.cross_validation import CandidateRun, CrossValidation, ground_truth
from wingbeat.evaluation.splitting import Split
from wingbeat.metrics.frames import Flags
from wingbeat.metrics.levels import labels_by_level
from wingbeat.metrics.predictions import GroundTruth, Prediction, person_prediction
from wingbeat.metrics.results import mean_of_known
from wingbeat.metrics.scoring import cohen_kappa, count_outcomes, f1
from wingbeat.metrics.tallies import is_brief
from wingbeat.training.datasets.corpus import Data, LabelledRecording, read_corpus
from wingbeat.training.datasets.dataset import DatasetItem, check_ends

PersonLabels = dict[DatasetItem, GroundTruth]
_Votes = dict[str, Flags]
"""For each label, the frames or files in which one labeller gave it."""


@dataclass(frozen=True)
class Pair:
    """Two labellers' agreement, as means over the classes."""

    first: str
    second: str
    f1: float | None
    kappa: float | None


@dataclass(frozen=True)
class LabellerAgreement:
    """``unanimous`` is the share of ``unit``, frames or files, on which all the people agree."""

    unit: str
    pairs: list[Pair]
    unanimous: float


def read_person(validation: CrossValidation, name: str, data: Data) -> PersonLabels:
    """Read one person's labels, and find their recordings among the reference's."""
    corpus = read_corpus(data, audio=[item.recording.path for item in validation.items])
    validation.problems += corpus.problems
    by_stem = defaultdict(list)
    for item in validation.items:
        by_stem[item.recording.path.stem.casefold()].append(item)
    labelled: PersonLabels = {}
    unknown_files = []
    for recording in corpus.recordings:
        match = _best_match(recording.path, by_stem[recording.path.stem.casefold()])
        if match is None:
            unknown_files.append(recording.path.name)
        elif match in labelled:
            raise LabelError(f"{name} has two paths that mean {match.recording.path}. Keep one.")
        else:
            try:
                check_ends(recording, match.duration_s)
                labelled[match] = ground_truth(_respelt(recording, validation), match.duration_s, 0)
            except LabelError as error:
                validation.problems.append(str(error))
    if not labelled:
        raise LabelError(f"{name} labelled none of the reference's recordings. Check their names.")
    used = {label for truth in labelled.values() for label in truth.labels}
    if unknown_labels := sorted(used - set(validation.labels)):
        validation.notes.append(
            f"{name} uses {some(unknown_labels)}, which the reference does not. "
            "Those labels count as background."
        )
    if unknown_files:
        validation.notes.append(
            f"{name} labelled {some(unknown_files)}, which the reference lacks."
        )
    if skipped := [item.recording.path.name for item in validation.items if item not in labelled]:
        validation.notes.append(
            f"{name} did not label {some(skipped)}, so nobody is judged on those."
        )
    return labelled


def run_person(
    validation: CrossValidation, name: str, labelled: PersonLabels, splits: list[Split]
) -> CandidateRun:
    predictions = [
        person_prediction(validation.truths[item], index, labelled[item])
        for index, split in enumerate(splits)
        for item in split.test
    ]
    return CandidateRun(name, predictions)


def measure_agreement(
    people: list[CandidateRun], models: list[CandidateRun], labels: list[str]
) -> LabellerAgreement:
    """Compare everyone with everyone, by frames if the first person's labels have times."""
    truths = [prediction.truth for prediction in people[0].predictions]
    strong_labels = labels_by_level(truths, labels).get("frames")
    vote = _frame_votes if strong_labels else _file_votes
    runs = people + models
    votes = [
        {label: vote(run.predictions, label) for label in strong_labels or labels} for run in runs
    ]
    pairs = [
        _pair(runs[i].name, runs[j].name, votes[i], votes[j])
        for i, j in combinations(range(len(runs)), 2)
    ]
    reference, *others = votes[: len(people)]
    is_same = [other[label] == reference[label] for other in others for label in reference]
    unanimous = float(np.all(is_same, axis=0).mean())
    return LabellerAgreement("frames" if strong_labels else "files", pairs, unanimous)


def _best_match(path: Path, namesakes: list[DatasetItem]) -> DatasetItem | None:
    """Match by the longest shared ending, since people work on copies in their own folders."""
    folders = _folders_upwards(path)

    def shared_parts(item: DatasetItem) -> int:
        item_folders = _folders_upwards(item.recording.path)
        shared = os.path.commonprefix([folders, item_folders])  # noqa: RUF071
        return len(shared) + (path.name == item.recording.path.name)

    ranked = sorted(namesakes, key=shared_parts, reverse=True)
    if len(ranked) > 1 and shared_parts(ranked[0]) == shared_parts(ranked[1]):
        raise LabelError(
            f"{path} could mean {ranked[0].recording.path} or {ranked[1].recording.path}. "
            "Give its folder too."
        )
    return ranked[0] if ranked else None


def _folders_upwards(path: Path) -> list[str]:
    return list(reversed(Path(os.path.realpath(path)).parent.parts))


def _respelt(recording: LabelledRecording, validation: CrossValidation) -> LabelledRecording:
    spellings = validation.spellings(recording.labels)
    annotations = [replace(a, label=spellings.get(a.label, a.label)) for a in recording.annotations]
    return replace(recording, annotations=annotations)


def _file_votes(predictions: list[Prediction], label: str) -> Flags:
    return np.array([label in prediction.detections for prediction in predictions])


def _frame_votes(predictions: list[Prediction], label: str) -> Flags:
    """Mark where the label is given, in the recordings where the reference times every label."""
    brief = is_brief(predictions, label)
    fully_timed = [prediction for prediction in predictions if not prediction.truth.weak_labels]
    marks = [
        prediction.detected_frames(label, keep_brief=brief)
        for prediction in fully_timed or predictions
    ]
    return np.concatenate(marks)


def _pair(first_name: str, second_name: str, first: _Votes, second: _Votes) -> Pair:
    given = [label for label in first if first[label].any() or second[label].any()]
    f1_scores = [float(f1(count_outcomes(first[label], second[label]))) for label in given]
    kappas = [cohen_kappa(first[label], second[label]) for label in given]
    return Pair(first_name, second_name, mean_of_known(f1_scores), mean_of_known(kappas))
