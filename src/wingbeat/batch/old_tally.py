"""Recorded time and detections by site and local hour, from which every summary is made."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, tzinfo

from wingbeat.core.events import Detection
from wingbeat.core.recording import Position
from wingbeat.project.clock import later_by

Hour = int
"""A count of hours on the local clock, whose day is ``date.fromordinal(hour // 24)``."""


@dataclass
class SiteTally:
    """``recorded_s`` and ``found`` count undated recordings too; the tables by hour do not."""

    position: Position | None = None
    zone: tzinfo | None = None
    recordings: int = 0
    undated: int = 0
    recorded_s: float = 0.0
    found: Counter[str] = field(default_factory=Counter)
    seconds_by_hour: dict[Hour, float] = field(default_factory=lambda: defaultdict(float))
    found_by_hour: dict[str, Counter[Hour]] = field(default_factory=lambda: defaultdict(Counter))

    def add(
        self,
        start: datetime | None,
        position: Position | None,
        duration_s: float,
        recorded_s: float,
        detections: Sequence[Detection],
    ) -> None:
        """Gaps in a triggered recording are taken to be spread evenly through it."""
        self.position, self.recordings = self.position or position, self.recordings + 1
        self.recorded_s += recorded_s
        self.found.update(each.label for each in detections)
        if start is None:
            self.undated += 1
            return
        self.zone = self.zone or start.tzinfo
        into_s = 60 * start.minute + start.second + start.microsecond / 1e6
        hours = list(_hours(start, into_s + duration_s))
        for index, hour in enumerate(hours if recorded_s else []):
            inside_s = min(into_s + duration_s, 3600 * (index + 1)) - max(into_s, 3600 * index)
            self.seconds_by_hour[hour] += inside_s * recorded_s / duration_s
        for each in detections:
            hour = hours[min(int(into_s + each.start_s) // 3600, len(hours) - 1)]
            self.found_by_hour[each.label][hour] += 1


@dataclass(frozen=True)
class History:
    """Sites by occasions. ``detected`` is None where a site was not recorded enough to say."""

    starts: list[datetime]
    detected: dict[str, list[int | None]]
    effort_h: dict[str, list[float]]


def detection_history(
    sites: dict[str, SiteTally], label: str, *, days: int = 1, day_starts_hour: int = 0
) -> History:
    """An occasion with no valid audio, or under half the site's usual, is never an absence."""
    hours = [hour for site in sites.values() for hour in site.seconds_by_hour]
    first = (min(hours) - day_starts_hour) // 24 * 24 + day_starts_hour
    count = (max(hours) - first) // (24 * days) + 1
    history = History([as_clock(first + 24 * days * n) for n in range(count)], {}, {})
    for name, site in sorted(sites.items()):
        effort_s = [0.0] * count
        for hour, seconds in site.seconds_by_hour.items():
            effort_s[(hour - first) // (24 * days)] += seconds
        heard = {(hour - first) // (24 * days) for hour in site.found_by_hour.get(label, ())}
        recorded = sorted(filter(None, effort_s)) or [0.0]
        usual_s = (recorded[len(recorded) // 2] + recorded[(len(recorded) - 1) // 2]) / 2
        enough = [own > 0 and own >= usual_s / 2 for own in effort_s]
        history.detected[name] = [int(n in heard) if enough[n] else None for n in range(count)]
        history.effort_h[name] = [own / 3600 for own in effort_s]
    return history


def as_clock(hour: Hour) -> datetime:
    return datetime.min + timedelta(hours=hour - 24)


def as_day(hour: Hour) -> date:
    return date.fromordinal(hour // 24)


def _hours(start: datetime, until_s: float) -> Iterator[Hour]:
    for index in range(max(1, -int(-until_s // 3600))):
        local = later_by(start, 3600 * index) if index else start
        yield 24 * local.toordinal() + local.hour
