"""What camera traps saw, whichever program's results told of it."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from wingbeat.core.recording import Position
from wingbeat.formats.photos import is_photo

T = TypeVar("T")

ANIMAL = "animal"
PERSON = "person"
VEHICLE = "vehicle"
EVENT_GAP = timedelta(seconds=60)
"""Where a program names no events, pictures at most this far apart are one."""
MIN_EVENT_S = 1.0

# A vehicle has its driver or its rider.
_PEOPLE = re.compile(r"(?i)(?<![a-z])(persons?|people|humans?|homo|vehicles?)(?![a-z])")


@dataclass(frozen=True, slots=True)
class Sighting:
    """One class in one event, with the picture that shows it best, if one is at hand.

    ``score`` is a program's. ``author`` is None unless a person said so.
    """

    label: str
    score: float | None
    picture: Path | None
    is_private: bool
    author: str | None = None


@dataclass(frozen=True, slots=True)
class CameraEvent:
    """One visit, in seconds from the start of its deployment. A blank one has no sightings."""

    start_s: float
    end_s: float
    sightings: list[Sighting]


@dataclass
class CameraDeployment:
    """One camera at one site. A later import that shares any of its ``identities`` is of it too.

    Without times, only ``results_id`` shows that: it is of the very results that told of it.
    ``deployed_s`` is 0 if it is unknown. It ``is_estimated`` if pictures alone gave it.
    """

    identities: list[str]
    name: str
    site: str
    start: datetime | None
    deployed_s: float
    position: Position | None = None
    device_id: str | None = None
    is_estimated: bool = False
    results_id: str = ""
    events: list[CameraEvent] = field(default_factory=list)
    private_pictures: set[Path] = field(default_factory=set)


@dataclass
class CameraResults:
    """``bad_rows`` say where each stands, and why it was left out."""

    program: str
    credit: str = ""
    deployments: list[CameraDeployment] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    bad_rows: list[str] = field(default_factory=list)


class PictureFolder:
    """Finds pictures below one folder, and never outside it. Each subfolder is listed once."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._listings: dict[str, dict[str, os.DirEntry[str]]] = {}

    def find(self, relative: str) -> Path | None:
        """Raises ValueError for a path that leads outside."""
        folder, separator, name = relative.replace("\\", "/").rpartition("/")
        if folder + separator not in self._listings:
            self._listings[folder + separator] = self._list(folder + separator)
        entry = self._listings[folder + separator].get(name)
        if entry is None:
            return None
        path = path_within(self.root, relative) if entry.is_symlink() else Path(entry.path)
        return path if is_photo(path) else None

    def _list(self, folder: str) -> dict[str, os.DirEntry[str]]:
        try:
            with os.scandir(path_within(self.root, folder)) as entries:
                return {entry.name: entry for entry in entries}
        except OSError:
            return {}


@lru_cache(maxsize=4096)
def names_people(label: str) -> bool:
    """Tell whether a picture of this class may show a person.

    >>> names_people("Homo sapiens_human"), names_people("Sylvia personata")
    (True, False)
    """
    return bool(_PEOPLE.search(label))


def taxon_label(scientific: str, common: str) -> str:
    """Join the two names as BirdNET does. A genus or a family keeps only its scientific one."""
    is_pair = " " in scientific and common and "_" not in scientific + common
    return f"{scientific}_{common[0].upper()}{common[1:]}" if is_pair else scientific


def seconds_between(start: datetime, end: datetime) -> float:
    """If only one of them has a zone, both are on the same clock."""
    if start.tzinfo and end.tzinfo:
        return end.timestamp() - start.timestamp()
    return (end.replace(tzinfo=None) - start.replace(tzinfo=None)).total_seconds()


def split_into_events(items: Iterable[T], time_of: Callable[[T], datetime]) -> list[list[T]]:
    """Sort by time, and cut wherever more than `EVENT_GAP` lies between two."""
    events: list[list[T]] = []
    for item in sorted(items, key=time_of):
        if not events or time_of(item) - time_of(events[-1][-1]) > EVENT_GAP:
            events.append([])
        events[-1].append(item)
    return events


def path_within(root: Path, relative: str) -> Path:
    """Give a path below the resolved ``root``. Raises ValueError if it, or a link, leads out."""
    path = Path(os.path.realpath(root / relative.replace("\\", "/")))
    if not path.is_relative_to(root):
        raise ValueError(f"{relative!r} leads outside {root}")
    return path
