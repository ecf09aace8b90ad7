"""Effort and detections by site and local hour, from which every summary is made."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo

from wingbeat.core.events import JudgedDetection, Status
from wingbeat.core.recording import Position, Recording
from wingbeat.project.clock import Hour, hour_of, later_by
from wingbeat.project.effort import seconds_by_hour
from wingbeat.project.project import Counts, Project


@dataclass
class SiteTally:
    """``found`` is all that counts. The rest, but for ``confirmed_hours``, is of what was scanned.

    The tables by hour leave out recordings that have no known time.
    """

    position: Position | None = None
    zone: tzinfo | None = None
    found: Counter[str] = field(default_factory=Counter)
    confirmed_hours: dict[str, set[Hour]] = field(default_factory=lambda: defaultdict(set))
    recordings: int = 0
    undated: int = 0
    recorded_s: float = 0.0
    found_in_scanned: Counter[str] = field(default_factory=Counter)
    seconds_by_hour: dict[Hour, float] = field(default_factory=lambda: defaultdict(float))
    found_by_hour: dict[str, Counter[Hour]] = field(default_factory=lambda: defaultdict(Counter))

    def add(
        self, recording: Recording, detections: Sequence[JudgedDetection], is_scanned: bool = True
    ) -> None:
        start = recording.start
        self.position = self.position or recording.position
        self.zone = self.zone or (start.tzinfo if start else None)
        for found in detections:
            self.found[found.label] += 1
            self.found_in_scanned[found.label] += is_scanned
            if start is None:
                continue
            hour = hour_of(later_by(start, found.start_s))
            if found.status is Status.CONFIRMED:
                self.confirmed_hours[found.label].add(hour)
            if is_scanned:
                self.found_by_hour[found.label][hour] += 1
        if not is_scanned:
            return
        self.recordings += 1
        self.recorded_s += recording.listened_s
        if start is None:
            self.undated += 1
            return
        hours = seconds_by_hour(start, recording.duration_s, recording.listened_s)
        for hour, seconds in hours.items():
            self.seconds_by_hour[hour] += seconds


def tally_sites(project: Project, counts: Counts) -> dict[str, SiteTally]:
    """Sum by site. A recording with a stray date counts as one with no time."""
    sites: dict[str, SiteTally] = defaultdict(SiteTally)
    for recording, detections in counts:
        if recording.key in project.now.strays:
            recording = replace(recording, start=None)
        sites[recording.site].add(recording, detections, project.now.is_scanned(recording))
    return dict(sorted(sites.items()))
