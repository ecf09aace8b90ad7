"""The tables of a run folder, which are made from its journal and can always be made again."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import xxhash

from wingbeat.audio.listing import RUN_MARK, InputFile
from wingbeat.batch.catalogue import Recording
from wingbeat.batch.journal import Place, Record
from wingbeat.batch.run_settings import DETECTIONS, RECORDINGS
from wingbeat.core.atomic import write_atomically
from wingbeat.core.errors import OutputError
from wingbeat.core.events import Detection
from wingbeat.core.recording import Position
from wingbeat.formats.results import DETECTION_COLUMNS, detection_row, replace_csv
from wingbeat.project.clock import later_by
from wingbeat.project.placing import Placement

RUN_COLUMNS = (*DETECTION_COLUMNS, "site", "time", "model")

_INDEX = "index.jsonl"
_RECORDING_COLUMNS = (
    *("file", "outcome", "cause", "duration_s", "sample_rate", "detections", "channels"),
    *("recorded_s", "site", "site_from", "start_local", "start_utc", "device_id"),
    *("latitude", "longitude"),
)


@dataclass(frozen=True, slots=True)
class Counted:
    """A recording that counts in a run's results, and the place of its scores.

    ``key`` follows its content, wherever it is moved.
    """

    file: str
    location: str
    stamp: str
    duration_s: float
    site: str
    start: datetime | None
    device_id: str | None
    position: Position | None
    place: Place
    recorded_s: float
    key: str

    @property
    def is_gapless(self) -> bool:
        return self.recorded_s > self.duration_s - 1e-5


def recording_key(digest: str, start: datetime | None) -> str:
    """Its letter keeps it text in a spreadsheet."""
    return "r" + xxhash.xxh3_64_hexdigest(f"{digest} {start}".encode(errors="replace"))


def clock_time(start: datetime | None, seconds: float) -> str | None:
    if start is None:
        return None
    return later_by(start, round(seconds, 3)).isoformat(timespec="milliseconds")


def run_row(
    file: str, found: Detection, site: str, start: datetime | None, model: str
) -> Sequence[str | float | None]:
    return (*detection_row(file, found), site, clock_time(start, found.start_s), model)


def write_tables(
    folder: Path,
    entries: Sequence[tuple[Recording, Record | None]],
    found_in: Callable[[Record, Placement], list[Detection]],
    model: str,
) -> None:
    unread = [recording.listed for recording, record in entries if record is None]
    with (
        replace_csv(folder / RECORDINGS, _RECORDING_COLUMNS) as recordings,
        replace_csv(folder / DETECTIONS, RUN_COLUMNS) as detections,
        write_atomically(folder / RUN_MARK / _INDEX) as index,
    ):
        rows = [[e.name, e.location, e.folder, e.size, e.stamp, e.skipped] for e in unread]
        index.write(json.dumps(rows).encode())
        for recording, record in entries:
            facts = recording.facts()
            where = recording.placement if recording.counts else None
            events = found_in(record, where) if record and where and record.detections else []
            facts["detections"] = len(events) if where else None
            recordings.write([[facts[name] for name in _RECORDING_COLUMNS]])
            if not (record and where):
                continue
            detections.write(
                run_row(recording.file, e, where.site, where.start, model) for e in events
            )
            zone = where.start.tzinfo if where.start else None
            line = [
                *(recording.file, record.listed.location, record.listed.stamp),
                *(record.result.duration_s, where.site, facts["start_local"]),
                *(facts["device_id"], where.position, record.place, facts["recorded_s"]),
                recording_key(
                    record.result.digest or record.listed.location, record.result.provenance.start
                ),
                getattr(zone, "key", None),
            ]
            index.write(b"\n" + json.dumps(line).encode())


def read_unread(folder: Path) -> list[InputFile]:
    """The files that were skipped or still waiting when the tables were last written."""
    try:
        with (folder / RUN_MARK / _INDEX).open("rb") as file:
            return [InputFile(*row) for row in json.loads(file.readline())]
    except (OSError, ValueError, TypeError):
        return []


def read_index(folder: Path) -> tuple[list[Counted], int]:
    """Give the recordings that count, and how many are still waiting to be scanned."""
    try:
        with (folder / RUN_MARK / _INDEX).open("rb") as file:
            waiting = sum(not InputFile(*row).skipped for row in json.loads(file.readline()))
            return list(_counted(map(json.loads, file))), waiting
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise OutputError(
            f"{folder} has no finished results yet. Run its scan again, which carries on."
        ) from error


def _counted(lines: Iterator[list[Any]]) -> Iterator[Counted]:
    for *named, text, device_id, position, place, recorded_s, key, zone in lines:
        file, location, stamp, duration_s, site = named
        start = text and datetime.fromisoformat(text)
        start = start.astimezone(ZoneInfo(zone)) if zone else start
        where = site, start, device_id, position and tuple(position)
        yield Counted(file, location, stamp, duration_s, *where, tuple(place), recorded_s, key)
