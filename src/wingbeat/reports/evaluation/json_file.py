"""Results as JSON, rounded to five decimals."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wingbeat.core.atomic import write_atomically
from wingbeat.metrics.results import Estimate

_ESTIMATE_KEYS = ("value", "low", "high", "mean", "deviation", "by_split")


def write_json(path: Path, result: object) -> None:
    text = json.dumps(_to_builtins(result), indent=1, allow_nan=False)
    with write_atomically(path) as file:
        file.write(text.encode() + b"\n")


def _to_builtins(value: Any) -> Any:
    if isinstance(value, Estimate):
        return {key: _to_builtins(getattr(value, key)) for key in _ESTIMATE_KEYS}
    if is_dataclass(value):
        return {field.name: _to_builtins(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _to_builtins(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_to_builtins(item) for item in value]
    if isinstance(value, float | np.floating):
        return round(float(value), 5)
    return str(value) if isinstance(value, Path) else value
