"""A run's detections.csv and recordings.csv, which can always be made again."""

from collections.abc import Iterator
from pathlib import Path

from wingbeat.core.events import JudgedDetection
from wingbeat.formats.results import replace_csv
from wingbeat.project.counting import DetectionQuery
from wingbeat.project.detection_set import DetectionSet
from wingbeat.project.folder.accounting import FileReport
from wingbeat.project.folder.records import WAITING
from wingbeat.project.store import Store
from wingbeat.project.tables import RUN_COLUMNS, run_row

DETECTIONS = "detections.csv"
RECORDINGS = "recordings.csv"

_RECORDING_COLUMNS = (
    *("file", "outcome", "cause", "duration_s", "sample_rate", "detections", "channels"),
    *("recorded_s", "site", "site_from", "start_local", "start_utc", "device_id"),
    *("latitude", "longitude"),
)


def source_output(
    store: Store, in_use: DetectionSet | None, reports: list[FileReport]
) -> Iterator[tuple[FileReport, list[JudgedDetection]]]:
    """Yield each file with what the set found in it, before any verdict or chosen threshold."""
    query = DetectionQuery(store, in_use, {}) if in_use else None
    for report in reports:
        is_scanned = report.outcome != WAITING
        if query and report.recording and is_scanned:
            yield report, query.judged(report.recording, None)
        else:
            yield report, []


def write_tables(
    run: Path, store: Store, in_use: DetectionSet | None, reports: list[FileReport]
) -> None:
    name = in_use.name if in_use else ""
    with (
        replace_csv(run / RECORDINGS, _RECORDING_COLUMNS) as recording_rows,
        replace_csv(run / DETECTIONS, RUN_COLUMNS) as detection_rows,
    ):
        for report, detections in source_output(store, in_use, reports):
            row = report.facts()
            row["detections"] = None
            if report.recording and report.outcome != WAITING:
                row["detections"] = len(detections)
                detection_rows.write(run_row(report.recording, found, name) for found in detections)
            recording_rows.write([[row[column] for column in _RECORDING_COLUMNS]])
