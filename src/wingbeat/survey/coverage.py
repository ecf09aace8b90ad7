"""When each site was recorded, and the gaps that its schedule does not explain."""

import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from wingbeat.core.recording import Recording
from wingbeat.project.clock import later_by

_UNUSUAL_FACTOR = 1.5
_MIN_GAP_S = 120.0
_DAYS_FOR_A_SCHEDULE = 3

Period = tuple[datetime, datetime]


@dataclass(frozen=True)
class SiteCoverage:
    site: str
    recordings: int
    recorded_s: float
    undated: int
    first: datetime | None
    last: datetime | None
    gaps: list[Period]


def coverage_by_site(recordings: Iterable[Recording]) -> list[SiteCoverage]:
    by_site = defaultdict(list)
    for recording in recordings:
        by_site[recording.site].append(recording)
    return [_coverage(site, by_site[site]) for site in sorted(by_site)]


def length_s(period: Period) -> float:
    start, end = period
    if start.tzinfo and end.tzinfo:
        return end.timestamp() - start.timestamp()
    return (_wall_time(end) - _wall_time(start)).total_seconds()


def _coverage(site: str, recordings: list[Recording]) -> SiteCoverage:
    periods = [
        (recording.start, later_by(recording.start, recording.duration_s))
        for recording in recordings
        if recording.start and recording.recorded_s
    ]
    periods.sort(key=lambda period: _wall_time(period[0]))
    pauses = []
    last = None
    for start, end in periods:
        if last:
            pauses.append((last, start))
        last = max(last or end, end, key=_wall_time)
    max_pause_s = _UNUSUAL_FACTOR * _usual_pause_s(pauses) + _MIN_GAP_S
    return SiteCoverage(
        site=site,
        recordings=len(recordings),
        recorded_s=sum(recording.recorded_s for recording in recordings),
        undated=sum(not recording.start for recording in recordings),
        first=periods[0][0] if periods else None,
        last=last,
        gaps=[pause for pause in pauses if length_s(pause) > max_pause_s],
    )


def _usual_pause_s(pauses: list[Period]) -> float:
    """A recorder that sleeps by day has one long pause every day, which is no gap."""
    longest_s: dict[date, float] = defaultdict(float)
    for pause in pauses:
        day = pause[0].date()
        longest_s[day] = max(longest_s[day], length_s(pause))
    if len(longest_s) >= _DAYS_FOR_A_SCHEDULE:
        return statistics.median(longest_s.values())
    return statistics.median_low([max(0.0, length_s(pause)) for pause in pauses] or [0.0])


def _wall_time(moment: datetime) -> datetime:
    """Times with a zone and times without cannot be set in one order, so all are read as local."""
    return moment.replace(tzinfo=None)
