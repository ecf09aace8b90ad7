"""The folder that ``detect --output`` fills."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wingbeat.batch.scan import FileResult
from wingbeat.core.atomic import check_writable, write_atomically
from wingbeat.core.errors import OutputError
from wingbeat.formats.results import DETECTION_COLUMNS, detection_row, open_csv
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import Model

FORMAT_VERSION = 1

_SETTINGS, _DETECTIONS, _RECORDINGS = "settings.json", "detections.csv", "recordings.csv"
_RECORDING_COLUMNS = ("file", "outcome", "cause", "duration_s", "sample_rate", "detections")


@contextmanager
def open_run(
    folder: Path, paths: list[Path], model: Model, rule: EventRule
) -> Iterator[Callable[[FileResult], None]]:
    """Give a function that records each result. The tables appear, whole, when the block ends."""
    settings = {
        "format_version": FORMAT_VERSION,
        "paths": sorted(str(path.resolve()) for path in paths),
        "model": {"name": model.name, "sha256": model.digest},
        "rule": asdict(rule),
    }
    check_writable(folder / _SETTINGS)
    _check_same_run(folder, settings)
    with (
        open_csv(folder / _DETECTIONS, (*DETECTION_COLUMNS, "model")) as detections,
        open_csv(folder / _RECORDINGS, _RECORDING_COLUMNS) as recordings,
    ):

        def record(result: FileResult) -> None:
            detections.write(
                (*detection_row(result.file, d), model.name) for d in result.detections
            )
            recordings.write([_recording_row(result)])

        yield record
        with write_atomically(folder / _SETTINGS) as file:
            file.write(json.dumps(settings, indent=2).encode())


def _recording_row(result: FileResult) -> list[str | float | None]:
    if result.duration_s is None:
        return [str(result.file), "refused", result.problem, None, None, None]
    facts = [round(result.duration_s, 4), result.rate_hz, len(result.detections)]
    return [str(result.file), "read", "; ".join(result.notes), *facts]


def _check_same_run(folder: Path, settings: dict[str, Any]) -> None:
    """Repeating a scan may replace its results; a different scan may not."""
    if not any((folder / name).exists() for name in (_SETTINGS, _DETECTIONS, _RECORDINGS)):
        return
    try:
        same = json.loads((folder / _SETTINGS).read_bytes()) == settings
    except (OSError, ValueError):
        same = False
    if not same:
        raise OutputError(
            f"{folder} holds results from other recordings, another model or another threshold, "
            "and they would be lost. Choose another folder, or delete that one."
        )
