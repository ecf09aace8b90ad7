"""Detections for each recorded hour, through the day and the season, and the sun's times."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from astral import Observer, sun

from wingbeat.project.clock import Hour, day_of
from wingbeat.survey.tally import SiteTally

_SUN_SAMPLES = 2000


@dataclass(frozen=True)
class Rates:
    """Only the periods that were recorded are in ``recorded_h``."""

    recorded_h: dict[int, float]
    found: dict[str, Counter[int]]

    def per_hour(self, label: str, period: int) -> float:
        """A period that was not recorded gives NaN."""
        return self.found[label][period] / self.recorded_h.get(period, math.nan)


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
    """Give them over the recorded days of the sites that have a position and a time zone."""
    site_days = [
        (site, day) for site in sites for day in sorted(set(map(day_of, site.seconds_by_hour)))
    ]
    rises_h = []
    sets_h = []
    for site, day in site_days[:: len(site_days) // _SUN_SAMPLES + 1]:
        if site.position and site.zone:
            with suppress(ValueError):  # a polar day or night
                sunrise = sun.sunrise(Observer(*site.position), day, site.zone)
                sunset = sun.sunset(Observer(*site.position), day, site.zone)
                rises_h.append(sunrise.hour + sunrise.minute / 60)
                sets_h.append(sunset.hour + sunset.minute / 60)
    return SunTimes(_spread(rises_h), _spread(sets_h)) if rises_h else None


def _spread(hours: list[float]) -> tuple[float, float, float]:
    return min(hours), statistics.median(hours), max(hours)
