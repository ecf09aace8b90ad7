"""How much each site was recorded, and when it was not."""

import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from wingbeat.project.clock import later_by

_UNUSUAL = 1.5
_LEAST_GAP_S = 120.0
_DAYS_FOR_A_SCHEDULE = 3


@dataclass(frozen=True)
class Stretch:
    site: str
    start: datetime | None
    duration_s: float
    recorded_s: float


@dataclass(frozen=True)
class SiteEffort:
    """``gaps`` are the pauses that the site's own schedule does not explain, in order of time."""

    site: str
    recordings: int
    recorded_s: float
    undated: int
    first: datetime | None
    last: datetime | None
    gaps: list[tuple[datetime, datetime]]


def effort_by_site(stretches: Iterable[Stretch]) -> list[SiteEffort]:
    by_site = defaultdict(list)
    for stretch in stretches:
        by_site[stretch.site].append(stretch)
    return [_effort(site, by_site[site]) for site in sorted(by_site)]


def _effort(site: str, own: list[Stretch]) -> SiteEffort:
    spans = [(s.start, later_by(s.start, s.duration_s)) for s in own if s.start and s.recorded_s]
    # Times with a zone and times without cannot be set in one order, so all are read as local.
    spans.sort(key=lambda span: _on_the_wall(span[0]))
    pauses, end = [], spans[0][1] if spans else None
    for next_start, next_end in spans[1:]:
        assert end is not None
        pauses.append((end, next_start))
        end = max(end, next_end, key=_on_the_wall)
    longest_s = _UNUSUAL * _usual_pause_s(pauses) + _LEAST_GAP_S
    gaps = [pause for pause in pauses if length_s(pause) > longest_s]
    recorded_s, undated = sum(s.recorded_s for s in own), sum(not s.start for s in own)
    return SiteEffort(
        site, len(own), recorded_s, undated, spans[0][0] if spans else None, end, gaps
    )


def length_s(span: tuple[datetime, datetime]) -> float:
    start, end = span
    if start.tzinfo and end.tzinfo:
        return end.timestamp() - start.timestamp()
    return (_on_the_wall(end) - _on_the_wall(start)) / timedelta(seconds=1)


def _usual_pause_s(pauses: list[tuple[datetime, datetime]]) -> float:
    """A recorder that sleeps by day has one long pause every day, which is no gap."""
    longest: dict[date, float] = defaultdict(float)
    for pause in pauses:
        longest[pause[0].date()] = max(longest[pause[0].date()], length_s(pause))
    if len(longest) >= _DAYS_FOR_A_SCHEDULE:
        return statistics.median(longest.values())
    return statistics.median_low([max(0.0, length_s(pause)) for pause in pauses] or [0.0])


def _on_the_wall(moment: datetime) -> datetime:
    return moment.replace(tzinfo=None)
