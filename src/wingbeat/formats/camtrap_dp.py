"""A Camera Trap Data Package as deployments and events, in which each class counts once."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.wording import counted, some
from wingbeat.formats.angles import parse_position
from wingbeat.formats.camera import (
    ANIMAL,
    MIN_EVENT_S,
    PERSON,
    VEHICLE,
    CameraDeployment,
    CameraEvent,
    CameraResults,
    PictureFolder,
    Sighting,
    names_people,
    split_into_events,
    taxon_label,
)
from wingbeat.formats.camtrap_dp_tables import Package, Row, is_url, parse_time
from wingbeat.formats.numbers import parse_number
from wingbeat.formats.result_sheet import UNNAMED_AUTHOR

PROGRAM = "Camtrap DP"

_UNCLASSIFIED = "unclassified"
_LABELS = {
    "animal": ANIMAL,
    "human": PERSON,
    "vehicle": VEHICLE,
    **dict.fromkeys(("blank", "unknown", _UNCLASSIFIED), ""),
}
_TRUE = ("true", "1")


@dataclass(slots=True)
class _Media:
    time: datetime
    path: Path | None
    is_private: bool


@dataclass(frozen=True, slots=True)
class _Observation:
    """``label`` is empty if nothing was seen, and ``author`` is None unless a person said so."""

    start: datetime
    end: datetime
    event_id: str
    media_id: str
    is_of_event: bool
    is_classified: bool
    label: str
    score: float | None
    author: str | None
    shows_people: bool


@dataclass
class _Camera:
    """A deployment while its rows are read. ``doubtful_ids`` are media and events of bad rows."""

    deployment: CameraDeployment
    start: datetime
    end: datetime
    media: dict[str, _Media] = field(default_factory=dict)
    observations: list[_Observation] = field(default_factory=list)
    doubtful_ids: set[str] = field(default_factory=set)
    is_all_private: bool = False

    @cached_property
    def _in_order(self) -> list[_Media]:
        return sorted(self.media.values(), key=lambda media: media.time)

    def media_of(self, event: list[_Observation]) -> list[_Media]:
        """Give the pictures that were taken during an event, and those that its rows name."""
        start = min(row.start for row in event)
        end = max(row.end for row in event)
        first = bisect_left(self._in_order, start, key=lambda media: media.time)
        stop = bisect_right(self._in_order, end, key=lambda media: media.time)
        named = [self.media[row.media_id] for row in event if row.media_id in self.media]
        return named + self._in_order[first:stop]


def read(
    package: Package, media_folder: Path | None = None, progress: Progress = no_progress
) -> CameraResults:
    """Read a package. Pictures that it lacks may lie under ``media_folder``, by the same paths."""
    return _PackageReader(package, media_folder).read(progress)


class _PackageReader:
    def __init__(self, package: Package, media_folder: Path | None) -> None:
        self._package = package
        self._folders = [PictureFolder(root) for root in (package.root, media_folder) if root]
        self._english_names = package.english_names()
        self._results = CameraResults(PROGRAM, package.credit)
        self._cameras: dict[str, _Camera] = {}
        self._wrong_clocks: list[str] = []
        self._types = Counter[str]()
        self._url_count = 0
        self._missing_count = 0

    def read(self, progress: Progress) -> CameraResults:
        advance = progress("Reading the package", 4)
        self._read_table("deployments", self._add_deployment)
        advance()
        self._read_table("media", self._add_media)
        advance()
        self._read_table("observations", self._add_observation)
        advance()
        self._results.deployments = list(map(_with_events, self._cameras.values()))
        self._add_notes()
        advance()
        return self._results

    def _read_table(self, name: str, add_row: Callable[[Row], None]) -> None:
        for origin, row in self._package.rows(name):
            try:
                add_row(row)
            except ValueError as error:
                self._results.bad_rows.append(f"{origin}: {error}.")

    def _add_deployment(self, row: Row) -> None:
        name = row["deploymentID"]
        if not name or name in self._cameras:
            raise ValueError(f"its deploymentID {name!r} is empty, or was used before")
        start = parse_time(row, "deploymentStart")
        end = parse_time(row, "deploymentEnd")
        if end < start:
            raise ValueError("it ends before it starts")
        site = row["locationName"] or row["locationID"] or name
        deployment = CameraDeployment(
            identities=[f"{PROGRAM} {name} {site} {start.timestamp()}"],
            name=name if site == name else f"{site}/{name}",
            site=site,
            start=start,
            deployed_s=(end - start).total_seconds(),
            device_id=row["cameraID"] or None,
        )
        self._cameras[name] = _Camera(deployment, start, end)
        if row["timestampIssues"].lower() in _TRUE:
            self._wrong_clocks.append(deployment.name)
        if row["latitude"] or row["longitude"]:
            try:
                deployment.position = parse_position(row["latitude"], row["longitude"])
            except ValueError as error:
                raise ValueError(f"{error}. Only its position was left out") from error

    def _add_media(self, row: Row) -> None:
        camera = self._camera_of(row)
        if row["mediaID"] in camera.media:
            camera.media[row["mediaID"]].is_private = True
            raise ValueError(f"its mediaID {row['mediaID']!r} was used before")
        is_public = row["filePublic"].lower() in _TRUE
        media = _Media(parse_time(row, "timestamp"), None, is_private=not is_public)
        camera.media[row["mediaID"]] = media
        if is_url(row["filePath"]):
            self._url_count += 1
            return
        for folder in self._folders:
            media.path = folder.find(row["filePath"])
            if media.path:
                return
        self._missing_count += 1

    def _add_observation(self, row: Row) -> None:
        try:
            camera = self._camera_of(row)
            camera.observations.append(self._observation(row, camera))
        except ValueError:
            self._keep_private(row)
            raise
        self._types[row["observationType"].lower()] += 1

    def _observation(self, row: Row, camera: _Camera) -> _Observation:
        kind = row["observationType"].lower()
        if kind not in _LABELS:
            raise ValueError(f"its observationType {kind!r} is none of {', '.join(_LABELS)}")
        level = row["observationLevel"].lower() or ("media" if row["mediaID"] else "event")
        if level not in ("media", "event"):
            raise ValueError(f"its observationLevel {level!r} is neither media nor event")
        method = row["classificationMethod"].lower()
        if method not in ("human", "machine", ""):
            raise ValueError(f"its classificationMethod {method!r} is neither human nor machine")
        if not row["eventStart"] and row["mediaID"] in camera.media:
            start = camera.media[row["mediaID"]].time
        else:
            start = parse_time(row, "eventStart")
        end = parse_time(row, "eventEnd") if row["eventEnd"] else start
        if end < start:
            raise ValueError("it ends before it starts")
        if not camera.start <= start <= camera.end:
            raise ValueError("it lies outside the dates of its deployment")
        if not row["scientificName"].isprintable():
            raise ValueError(f"its scientificName {row['scientificName']!r} is not plain text")
        label = _LABELS[kind]
        if label == ANIMAL and row["scientificName"]:
            scientific = row["scientificName"]
            label = taxon_label(scientific, self._english_names.get(scientific, ""))
            label = PERSON if scientific.casefold() == "homo sapiens" else label
        return _Observation(
            start,
            min(end, camera.end),
            event_id=row["eventID"],
            media_id=row["mediaID"],
            is_of_event=level == "event",
            is_classified=kind != _UNCLASSIFIED,
            label=label,
            score=None if method == "human" else _probability(row["classificationProbability"]),
            author=(row["classifiedBy"] or UNNAMED_AUTHOR) if method == "human" else None,
            shows_people=_shows_people(row),
        )

    def _keep_private(self, row: Row) -> None:
        """A row that cannot be read may still be the one that tells of a person."""
        ids = {row["mediaID"], row["eventID"]} - {""}
        named = self._cameras.get(row["deploymentID"])
        for camera in [named] if named else self._cameras.values():
            camera.doubtful_ids |= ids
            is_its_camera = camera is named or row["mediaID"] in camera.media
            camera.is_all_private |= is_its_camera and _shows_people(row)

    def _camera_of(self, row: Row) -> _Camera:
        if row["deploymentID"] not in self._cameras:
            raise ValueError(f"there is no usable deployment {row['deploymentID']!r}")
        return self._cameras[row["deploymentID"]]

    def _add_notes(self) -> None:
        notes = self._results.notes
        events = [event for camera in self._results.deployments for event in camera.events]
        if self._types:
            empty = sum(not event.sightings for event in events)
            notes.append(
                f"{counted(self._types.total(), 'observation')} describe "
                f"{counted(len(events), 'event')}, of which {empty:,} blank, unknown or "
                "unclassified. A species counts once in an event."
            )
        if self._url_count:
            pictures = counted(self._url_count, "picture")
            notes.append(f"Not at hand: {pictures} at web addresses. Wingbeat downloads none.")
        if self._missing_count:
            files = counted(self._missing_count, "media file")
            notes.append(f"Not at hand: {files}, missing from the package or not a picture.")
        if self._wrong_clocks:
            notes.append(f"The package says that the clock of {some(self._wrong_clocks)} is wrong.")
        notes.append(self._results.credit)


def _shows_people(row: Row) -> bool:
    """Whoever sets a camera up is in its pictures too."""
    is_setup = bool(row["cameraSetupType"])
    return is_setup or names_people(f"{row['observationType']} {row['scientificName']}")


def _probability(cell: str) -> float | None:
    if not cell:
        return None
    with suppress(ValueError):
        probability = parse_number(cell)
        if 0 <= probability <= 1:
            return probability
    raise ValueError(f"its classificationProbability {cell!r} is not a number from 0 to 1")


def _with_events(camera: _Camera) -> CameraDeployment:
    events = _group_into_events(camera.observations)
    for media_id, media in camera.media.items():
        media.is_private |= camera.is_all_private or media_id in camera.doubtful_ids
    for rows in events:
        if any(row.shows_people or row.event_id in camera.doubtful_ids for row in rows):
            for media in camera.media_of(rows):
                media.is_private = True
    deployment = camera.deployment
    deployment.events = [_event(camera, rows) for rows in events]
    deployment.private_pictures = {
        media.path for media in camera.media.values() if media.path and media.is_private
    }
    return deployment


def _group_into_events(observations: list[_Observation]) -> list[list[_Observation]]:
    """A picture's row joins the event that it names, or else the one during which it was taken."""
    events: dict[object, list[_Observation]] = defaultdict(list)
    for row in observations:
        if row.is_of_event:
            events[row.event_id or (row.start, row.end)].append(row)
    stated = sorted(events.values(), key=lambda rows: rows[0].start)
    starts = [rows[0].start for rows in stated]
    unassigned = []
    for row in observations:
        if row.is_of_event:
            continue
        before = bisect_right(starts, row.start) - 1
        if row.event_id not in events and before >= 0 and row.start <= stated[before][0].end:
            stated[before].append(row)
        elif row.event_id:
            events[row.event_id].append(row)
        else:
            unassigned.append(row)
    return [*events.values(), *split_into_events(unassigned, lambda row: row.start)]


def _event(camera: _Camera, rows: list[_Observation]) -> CameraEvent:
    timed = [row for row in rows if row.is_of_event] or rows
    start_s = (min(row.start for row in timed) - camera.start).total_seconds()
    end_s = (max(row.end for row in timed) - camera.start).total_seconds()
    deciding = _deciding_rows(rows)
    sightings = []
    for label in dict.fromkeys(row.label for row in deciding if row.label):
        saying = [row for row in deciding if row.label == label]
        about = [row for row in rows if row.label == label]
        scores = _scores(saying) or _scores(about)
        media = _best_media(camera, rows, about)
        sighting = Sighting(
            label,
            max(scores, default=None),
            picture=media.path if media else None,
            is_private=not media or media.is_private,
            author=next((row.author for row in saying if row.author), None),
        )
        sightings.append(sighting)
    return CameraEvent(start_s, max(end_s, start_s + MIN_EVENT_S), sightings)


def _deciding_rows(rows: list[_Observation]) -> list[_Observation]:
    """A person's word beats a machine's, and then the event's beats that on single pictures."""
    classified = [row for row in rows if row.is_classified]
    of_event = [row for row in classified if row.is_of_event]
    by_people = [row for row in classified if row.author]
    if any(row.author for row in of_event):
        return [row for row in of_event if row.author]
    if of_event and not any(row.label for row in by_people):
        return of_event
    checked = {row.media_id for row in by_people}
    unchecked = [row for row in classified if not row.is_of_event and row.media_id not in checked]
    return by_people + unchecked


def _scores(rows: list[_Observation]) -> list[float]:
    return [row.score for row in rows if row.score is not None]


def _best_media(
    camera: _Camera, event: list[_Observation], about: list[_Observation]
) -> _Media | None:
    """Choose among the pictures that are said to show a class, or else among all of the event."""
    best_first = sorted(about, key=lambda row: -(row.score or 0))
    named = [camera.media[row.media_id] for row in best_first if row.media_id in camera.media]
    at_hand = [media for media in named or camera.media_of(event) if media.path]
    return min(at_hand, key=lambda media: media.is_private, default=None)
