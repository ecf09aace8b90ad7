"""From a candidate's predictions to its figures. The field names are keys of the saved JSON."""

from dataclasses import dataclass, field

import numpy as np

from wingbeat.evaluation.cross_validation import CandidateRun
from wingbeat.metrics.bootstrap import GroupBootstrap, paired_difference
from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.metrics.levels import labels_by_level, score_level
from wingbeat.metrics.mistakes import file_confusion, frame_confusion, worst_mistakes
from wingbeat.metrics.results import Confusion, Estimates, Level, Mistake


@dataclass(frozen=True)
class CandidateResult:
    """One model's, recipe's or person's figures.

    ``levels`` has those of "frames", "events", "best_label", "files" and "alarms" that the labels
    allow, the most telling first. ``seconds`` are means over the splits.
    """

    name: str
    levels: dict[str, Level]
    confusions: dict[str, Confusion] = field(repr=False)
    mistakes: list[Mistake] = field(repr=False)
    curves: list[LearningCurves] = field(repr=False)
    seconds: dict[str, float]
    method: list[str]


@dataclass(frozen=True)
class Difference:
    """The overall figures of ``first`` minus those of ``second``, at each level."""

    first: str
    second: str
    levels: dict[str, Estimates]


def score_run(run: CandidateRun, labels: list[str], splits: int) -> CandidateResult:
    predictions = run.predictions
    level_labels = labels_by_level([prediction.truth for prediction in predictions], labels)
    bootstrap = GroupBootstrap(predictions, splits)
    confusions = {}
    if "frames" in level_labels:
        confusions["frames"] = frame_confusion(predictions, level_labels["frames"])
    if "best_label" in level_labels or "frames" not in level_labels:
        confusions["files"] = file_confusion(predictions)
    return CandidateResult(
        name=run.name,
        levels={
            level: score_level(level, predictions, classes, bootstrap)
            for level, classes in level_labels.items()
        },
        confusions={unit: matrix for unit, matrix in confusions.items() if matrix.labels},
        mistakes=worst_mistakes(predictions, labels),
        curves=run.curves,
        seconds={stage: float(np.mean(seconds)) for stage, seconds in run.seconds.items()},
        method=run.method,
    )


def subtract_results(first: CandidateResult, second: CandidateResult) -> Difference:
    levels = {}
    for name, level in first.levels.items():
        others = second.levels[name].overall
        levels[name] = {
            metric: paired_difference(estimate, others[metric])
            for metric, estimate in level.overall.items()
            if metric in others
        }
    return Difference(first.name, second.name, levels)
