"""Results as JSON."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wingbeat.core.atomic import write_atomically
from wingbeat.metrics.results import Estimate


def write_json(path: Path, result: object) -> None:
    text = json.dumps(_plain(result), indent=1, allow_nan=False)
    with write_atomically(path) as file:
        file.write(text.encode() + b"\n")


def _plain(value: Any) -> Any:
    if isinstance(value, Estimate):
        names = ("value", "low", "high", "mean", "deviation", "by_split")
        return {name: _plain(getattr(value, name)) for name in names}
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, float | np.floating):
        return round(float(value), 5)
    return str(value) if isinstance(value, Path) else value
