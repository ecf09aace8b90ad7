"""What the benchmarks share: where the data lie, and how figures are given."""

import json
import os
import time
from pathlib import Path
from typing import Any

import wingbeat
from wingbeat import Annotation, Model

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("WINGBEAT_DATA", ROOT.parent / "shared" / "data"))
RESULTS = ROOT / "benchmarks" / "results"


def timed_training(labels: list[Annotation], recipe: str) -> tuple[Model, float]:
    """Train with default settings, and give the seconds that it took."""
    started_s = time.perf_counter()
    model = wingbeat.train(labels, recipe)
    return model, time.perf_counter() - started_s


def report(name: str, figures: dict[str, Any]) -> None:
    text = json.dumps(_rounded(figures))
    print(name, text, flush=True)
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return round(value, 4) if isinstance(value, float) else value
