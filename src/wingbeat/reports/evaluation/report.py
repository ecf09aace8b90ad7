"""The results of `evaluate`, `compare` and `agreement`. Field names are keys of the saved JSON."""

from dataclasses import dataclass, field
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

from wingbeat.evaluation.agreement import LabellerAgreement
from wingbeat.evaluation.cross_validation import CandidateRun, CrossValidation
from wingbeat.evaluation.results import CandidateResult, Difference, score_run, subtract_results
from wingbeat.evaluation.splitting import SplitPlan
from wingbeat.metrics.bootstrap import MIN_GROUPS
from wingbeat.metrics.results import Level


@dataclass(frozen=True)
class SplitFiles:
    name: str
    train: list[Path]
    test: list[Path]


@dataclass(frozen=True)
class Report:
    """Figures for one or more candidates on the same splits, which ``protocol`` describes.

    ``problems`` name the inputs that could not be used, and ``notes`` are worth knowing.
    """

    kind: ClassVar[str]

    protocol: str
    recordings: int
    groups: int
    audio_s: float
    threshold: float | None
    seed: int
    results: list[CandidateResult]
    differences: list[Difference]
    splits: list[SplitFiles] = field(repr=False)
    notes: list[str]
    problems: list[str]

    @classmethod
    def from_runs(
        cls,
        validation: CrossValidation,
        plan: SplitPlan,
        runs: list[CandidateRun],
        labels: list[str],
        **subclass_fields: Any,
    ) -> Self:
        truths = list(dict.fromkeys(prediction.truth for prediction in runs[0].predictions))
        groups = len({truth.group for truth in truths})
        if groups < MIN_GROUPS:
            validation.notes.append(
                f"Intervals need {MIN_GROUPS} groups of recordings, not {groups}."
            )
        results = [score_run(run, labels, len(plan.splits)) for run in runs]
        splits = []
        for split in plan.splits:
            train = [item.recording.path for item in split.train]
            test = [item.recording.path for item in split.test]
            splits.append(SplitFiles(split.name, train, test))
        return cls(
            protocol=plan.description,
            recordings=len(truths),
            groups=groups,
            audio_s=sum(truth.duration_s for truth in truths),
            threshold=validation.threshold,
            seed=validation.seed,
            results=results,
            differences=[subtract_results(*pair) for pair in combinations(results, 2)],
            splits=splits,
            notes=validation.notes,
            problems=validation.problems,
            **subclass_fields,
        )

    @property
    def main_level(self) -> str:
        """The most telling level that the labels allow."""
        return next(iter(self.results[0].levels))

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the JSON and the self-contained HTML report, and give the latter's path."""
        from wingbeat.reports.evaluation.page import save_report  # Matplotlib is slow to load

        return save_report(self, Path(folder))


class Evaluation(Report):
    """One model's or recipe's figures."""

    kind = "evaluation"

    @property
    def levels(self) -> dict[str, Level]:
        return self.results[0].levels


class Comparison(Report):
    """Several recipes' figures, and their paired differences."""

    kind = "comparison"


@dataclass(frozen=True)
class Agreement(LabellerAgreement, Report):
    """People's figures against a reference, and their agreement with each other."""

    kind = "agreement"
