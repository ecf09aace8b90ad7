"""The results of `evaluate`, `compare` and `agreement`, and how predictions become them."""

from dataclasses import dataclass, field
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import ClassVar

import numpy as np

from wingbeat.evaluation.protocol import Split
from wingbeat.evaluation.study import Attempt, Study
from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.metrics.levels import judge_level, levels_for
from wingbeat.metrics.mistakes import confuse_files, confuse_frames, worst_mistakes
from wingbeat.metrics.resampling import FEWEST_GROUPS, Resampler, difference
from wingbeat.metrics.results import Confusion, Figures, Level, Mistake


@dataclass(frozen=True)
class Result:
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
    levels: dict[str, Figures]


@dataclass(frozen=True)
class SplitFiles:
    name: str
    train: list[Path]
    test: list[Path]


@dataclass(frozen=True)
class Report:
    """``problems`` name the inputs that could not be used; ``notes`` are worth knowing."""

    kind: ClassVar[str]

    protocol: str
    recordings: int
    groups: int
    audio_s: float
    threshold: float | None
    seed: int
    results: list[Result]
    differences: list[Difference]
    splits: list[SplitFiles] = field(repr=False)
    notes: list[str]
    problems: list[str]

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the JSON and the self-contained HTML report, and give the latter's path."""
        from wingbeat.evaluation.html import save_report  # Matplotlib is slow to load

        return save_report(self, Path(folder))


class Evaluation(Report):
    kind = "evaluation"

    @property
    def levels(self) -> dict[str, Level]:
        return self.results[0].levels


class Comparison(Report):
    kind = "comparison"


@dataclass(frozen=True)
class Pair:
    """Two labellers' agreement in ``unit``, as means over the classes."""

    first: str
    second: str
    f1: float | None
    kappa: float | None


@dataclass(frozen=True)
class Agreement(Report):
    """``unanimous`` is the share of frames or files on which all the people say the same."""

    kind = "agreement"

    unit: str
    pairs: list[Pair]
    unanimous: float


def gather(
    study: Study, protocol: str, splits: list[Split], attempts: list[Attempt], labels: list[str]
) -> Report:
    truths = list(dict.fromkeys(each.truth for each in attempts[0].predictions))
    groups = len({truth.group for truth in truths})
    if groups < FEWEST_GROUPS:
        study.notes.append(f"Intervals need {FEWEST_GROUPS} groups of recordings, not {groups}.")
    levels = levels_for(truths, labels)
    results = [_judge(attempt, levels, labels, len(splits)) for attempt in attempts]
    files = [
        SplitFiles(s.name, *([e.recording.path for e in side] for side in (s.train, s.test)))
        for s in splits
    ]
    return Report(
        *(protocol, len(truths), groups, sum(truth.duration_s for truth in truths)),
        *(study.threshold, study.seed, results),
        [_subtract(*pair) for pair in combinations(results, 2)],
        *(files, study.notes, study.problems),
    )


def _judge(
    attempt: Attempt, levels: dict[str, list[str]], labels: list[str], splits: int
) -> Result:
    predictions, confusions = attempt.predictions, {}
    resampler = Resampler(predictions, splits)
    if "frames" in levels:
        confusions["frames"] = confuse_frames(predictions, levels["frames"])
    if "best_label" in levels or "frames" not in levels:
        confusions["files"] = confuse_files(predictions)
    return Result(
        attempt.name,
        {name: judge_level(name, predictions, own, resampler) for name, own in levels.items()},
        {unit: own for unit, own in confusions.items() if own.labels},
        worst_mistakes(predictions, labels),
        attempt.curves,
        {stage: float(np.mean(own)) for stage, own in attempt.seconds.items()},
        attempt.method,
    )


def _subtract(first: Result, second: Result) -> Difference:
    levels = {
        name: {
            key: difference(own, other)
            for key, own in level.overall.items()
            if (other := second.levels[name].overall.get(key))
        }
        for name, level in first.levels.items()
    }
    return Difference(first.name, second.name, levels)
