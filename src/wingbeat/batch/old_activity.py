"""Detections for each recorded hour, through the day and the season, and the sun's times."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from astral import Observer, sun

from wingbeat.batch.old_tally import Hour, SiteTally, as_day

_SUN_SAMPLES = 2000


@dataclass(frozen=True)
class Rates:
    """Only the periods that were recorded are in ``recorded_h``."""

    recorded_h: dict[int, float]
    found: dict[str, Counter[int]]

    def an_hour(self, label: str, period: int) -> float:
        return self.found[label][period] / self.recorded_h[period]


@dataclass(frozen=True)
class SunTimes:
    """The earliest, the median and the latest, in hours on the local clock."""

    rise_h: tuple[float, float, float]
    set_h: tuple[float, float, float]


def rates_by(sites: Iterable[SiteTally], period_of: Callable[[Hour], int]) -> Rates:
    recorded_h: dict[int, float] = defaultdict(float)
    found: dict[str, Counter[int]] = defaultdict(Counter)
    for site in sites:
        for hour, seconds in site.seconds_by_hour.items():
            recorded_h[period_of(hour)] += seconds / 3600
        for label, by_hour in site.found_by_hour.items():
            for hour, count in by_hour.items():
                found[label][period_of(hour)] += count
    return Rates(dict(sorted(recorded_h.items())), found)


def sun_times(sites: Iterable[SiteTally]) -> SunTimes | None:
    """Over the recorded days of the sites that have a position and a time zone."""
    days: list[tuple[SiteTally, date]] = [
        (site, day) for site in sites for day in sorted(set(map(as_day, site.seconds_by_hour)))
    ]
    pairs = []
    for site, day in days[:: len(days) // _SUN_SAMPLES + 1]:
        if site.position and site.zone:
            with suppress(ValueError):  # a polar day or night
                times = (
                    e(Observer(*site.position), day, site.zone) for e in (sun.sunrise, sun.sunset)
                )
                pairs.append([moment.hour + moment.minute / 60 for moment in times])
    if not pairs:
        return None
    rise, fall = ((min(own), statistics.median(own), max(own)) for own in zip(*pairs, strict=True))
    return SunTimes(rise, fall)
