"""The folder that a search fills: its journal of fits, its ranking and its best settings."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wingbeat.core.atomic import cannot_write, check_writable, write_atomically
from wingbeat.formats.results import open_csv
from wingbeat.training.recipes.settings import as_toml

RANKING, BEST = "ranking.csv", "best.toml"

_JOURNAL = "fits.jsonl"
_COLUMNS = ("rank", "settings", "metric", "mean", "deviation", "folds", "training_s", "refusal")


@dataclass(frozen=True)
class Candidate:
    """A fold's score is None if it held nothing to find. ``refusal`` says why none was tried."""

    settings: dict[str, Any]
    by_fold: list[float | None]
    training_s: float
    refusal: str | None

    @property
    def mean(self) -> float | None:
        return float(np.mean(self._scores)) if self._scores else None

    @property
    def deviation(self) -> float | None:
        return float(np.std(self._scores, ddof=1)) if len(self._scores) > 1 else None

    @property
    def title(self) -> str:
        return " ".join(f"{k}={as_toml(v)}".replace('"', "") for k, v in self.settings.items())

    @property
    def _scores(self) -> list[float]:
        return [each for each in self.by_fold if each is not None]


class Journal:
    """Figures by a key that stands for all they depend on, so no run can pick up another's."""

    def __init__(self, folder: Path | None) -> None:
        self.done: dict[str, dict[str, float]] = {}
        self._path = folder and folder / _JOURNAL
        if self._path:
            check_writable(self._path)
            for line in self._path.read_bytes().splitlines() if self._path.exists() else []:
                with suppress(ValueError, TypeError):  # a kill can tear the last line
                    self.done.update(json.loads(line))

    def add(self, key: str, figures: dict[str, float]) -> None:
        self.done[key] = figures
        if not self._path:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(b"\n" + json.dumps({key: figures}).encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise cannot_write(self._path, error.strerror or str(error)) from error


def write_ranking(folder: Path, recipe: str, metric: str, candidates: list[Candidate]) -> None:
    with open_csv(folder / RANKING, _COLUMNS) as rows:
        for rank, each in enumerate(candidates, 1):
            figures = [own and round(own, 4) for own in (each.mean, each.deviation)]
            folds = len(each.by_fold) - each.by_fold.count(None)
            seconds = round(each.training_s, 1)
            rows.write([(rank, each.title, metric, *figures, folds, seconds, each.refusal)])
    lines = [f"{name} = {as_toml(value)}\n" for name, value in candidates[0].settings.items()]
    with write_atomically(folder / BEST) as file:
        file.write("".join([f"[{recipe}]\n", *lines]).encode())
