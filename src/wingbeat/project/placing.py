"""Giving each recording its site and its clock time, from its header and the deployments."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import lru_cache

from wingbeat.audio.provenance import Provenance
from wingbeat.core.recording import Position
from wingbeat.formats.deployments import Deployment, folder_key
from wingbeat.formats.text import name_key

_SAME_PLACE_KM = 1.0
_EARTH_RADIUS_KM = 6371.0


@dataclass(frozen=True, slots=True)
class Unplaced:
    """``folder`` is the first one below the path that was scanned."""

    location: str
    folder: str
    provenance: Provenance


@dataclass(frozen=True, slots=True)
class Placement:
    """``site_from`` is "deployments", "device" or "folder". ``start`` is in local time, and has
    no ``tzinfo`` if nothing names its zone.
    """

    site: str
    site_from: str
    start: datetime | None
    position: Position | None
    conflicts: tuple[str, ...] = ()


def place_all(recordings: Sequence[Unplaced], deployments: Sequence[Deployment]) -> list[Placement]:
    finder = _Finder(deployments)
    matches = [finder.find(recording) for recording in recordings]
    # A recorder keeps the offset that it was set to, whatever the clocks do afterwards.
    clock_set: dict[tuple[Deployment | None, str | None], datetime] = {}
    for recording, (row, _) in zip(recordings, matches, strict=True):
        if row and (start := recording.provenance.start) and not start.tzinfo:
            key = row, recording.provenance.device_id
            clock_set[key] = row.start or min(start, clock_set.get(key, start))
    return [
        _place(each, row, conflicts, clock_set.get((row, each.provenance.device_id)))
        for each, (row, conflicts) in zip(recordings, matches, strict=True)
    ]


def _place(
    recording: Unplaced, row: Deployment | None, conflicts: list[str], clock_set: datetime | None
) -> Placement:
    own = recording.provenance
    if row is None:
        site = (own.device_id, "device") if own.device_id else (recording.folder, "folder")
        return Placement(*site, own.start, own.position, tuple(conflicts))
    start = own.start
    if start and row.zone:
        if clock_set and not start.tzinfo:
            start = start.replace(tzinfo=timezone(row.zone.utcoffset(clock_set) or timedelta()))
        elif (offset := start.utcoffset()) and offset not in _offsets(row, start.year):
            conflicts.append(f"says it is at {timezone(offset)}, unlike {row.origin}; its own wins")
        start = start.astimezone(row.zone)
    if own.position and row.position and (km := _km(own.position, row.position)) > _SAME_PLACE_KM:
        conflicts.append(f"says it is {km:,.0f} km from where {row.origin} has it; its own wins")
    return Placement(row.site, "deployments", start, own.position or row.position, tuple(conflicts))


class _Finder:
    def __init__(self, deployments: Sequence[Deployment]) -> None:
        self._any = bool(deployments)
        self._by_device: dict[str | None, list[Deployment]] = defaultdict(list)
        self._by_folder = defaultdict(list)
        for row in deployments:
            if row.folder:
                self._by_folder[row.folder[-1]].append(row)
            else:
                self._by_device[row.device].append(row)
        self._in_folder = lru_cache(maxsize=1024)(self._rows_for_folder)

    def find(self, recording: Unplaced) -> tuple[Deployment | None, list[str]]:
        """Give the row that fits best, and what speaks against it."""
        if not self._any:
            return None, []
        own = recording.provenance
        device = own.device_id and name_key(own.device_id)
        folder = recording.location.replace("\\", "/").rpartition("/")[0]
        named = [*self._in_folder(folder), *self._by_device.get(device, [])]
        current = [row for row in named if _covers(row, own.start)]
        fitting = [row for row in current if not (device and row.device and row.device != device)]
        if not (rows := fitting or current):
            cause = (
                f"lies outside the dates of {named[0].origin}" if named else "is in no deployment"
            )
            return None, [cause]
        best = max(rows, key=lambda row: (bool(row.folder and row.device), len(row.folder)))
        if not fitting:
            return best, [f"was made by {own.device_id}, but {best.origin} names another device"]
        rivals = [row for row in rows if row.site != best.site and not _lies_within(best, row)]
        if not rivals:
            return best, []
        words = f"fits both {best.origin} and {rivals[0].origin}"
        # Folder against device has a winner. Two rows of one kind have none.
        if (rivals[0].folder, rivals[0].device) == (best.folder, best.device):
            return None, [f"{words}, so it was given neither"]
        return best, [f"{words}; the first was used"]

    def _rows_for_folder(self, folder: str) -> list[Deployment]:
        parts = folder_key(folder)
        return [
            row
            for end in range(len(parts), 0, -1)
            for row in self._by_folder.get(parts[end - 1], [])
            if parts[:end][-len(row.folder) :] == row.folder
        ]


def _lies_within(inner: Deployment, outer: Deployment) -> bool:
    longer = len(inner.folder) > len(outer.folder) > 0
    return longer and inner.folder[: len(outer.folder)] == outer.folder


def _covers(row: Deployment, start: datetime | None) -> bool:
    if start is None:
        return True
    local = (start.astimezone(row.zone) if start.tzinfo and row.zone else start).replace(
        tzinfo=None
    )
    return (row.start or local) <= local < (row.end or datetime.max)


def _offsets(row: Deployment, year: int) -> set[timedelta | None]:
    return {datetime(year, month, 1, tzinfo=row.zone).utcoffset() for month in (1, 7)}


def _km(one: Position, other: Position) -> float:
    north, east, other_north, other_east = map(math.radians, (*one, *other))
    across = math.cos(north) * math.cos(other_north) * math.sin((east - other_east) / 2) ** 2
    chord = math.sqrt(math.sin((north - other_north) / 2) ** 2 + across)
    return 2 * _EARTH_RADIUS_KM * math.asin(min(1, chord))
