"""The result of `tune`."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from wingbeat.core.atomic import write_atomically
from wingbeat.evaluation.tuning import Candidate
from wingbeat.formats.results import open_csv
from wingbeat.reports.evaluation.report import Evaluation
from wingbeat.training.recipes.settings import as_toml

BEST_SETTINGS_FILE = "best.toml"

_COLUMNS = ("rank", "settings", "metric", "mean", "deviation", "folds", "training_s", "refusal")


@dataclass(frozen=True)
class Tuning:
    """The ``candidates`` of a search, ranked best first by ``metric`` at ``level``.

    ``test`` scores the best on the recordings that the search never saw, if any were set aside.
    ``resumed`` counts the fits that an earlier run had done.
    """

    recipe: str
    protocol: str
    level: str
    metric: str
    candidates: list[Candidate]
    test: Evaluation | None
    resumed: int
    notes: list[str]
    problems: list[str]

    @property
    def best(self) -> dict[str, Any]:
        """The winner's settings, ready for `train`."""
        return self.candidates[0].settings

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the ranking, the best settings and any test's report. Give the ranking's path."""
        ranking = Path(folder, "ranking.csv")
        with open_csv(ranking, _COLUMNS) as table:
            table.write([self._row(*ranked) for ranked in enumerate(self.candidates, 1)])
        lines = [f"{name} = {as_toml(value)}\n" for name, value in self.best.items()]
        with write_atomically(Path(folder, BEST_SETTINGS_FILE)) as file:
            file.write("".join([f"[{self.recipe}]\n", *lines]).encode())
        if self.test:
            self.test.save(folder)
        return ranking

    def _row(self, rank: int, candidate: Candidate) -> tuple[str | float | None, ...]:
        mean = candidate.mean and round(candidate.mean, 4)
        deviation = candidate.deviation and round(candidate.deviation, 4)
        folds = sum(score is not None for score in candidate.by_fold)
        seconds = round(candidate.training_s, 1)
        return (
            rank,
            candidate.title,
            self.metric,
            mean,
            deviation,
            folds,
            seconds,
            candidate.refusal,
        )
