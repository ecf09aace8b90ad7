"""A report's tables, and the figure that is drawn from each."""

from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from datetime import date
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from wingbeat.core.events import Status
from wingbeat.core.wording import counted
from wingbeat.formats.results import Row
from wingbeat.inference.species import split_name
from wingbeat.reports.figures import survey
from wingbeat.reports.survey.summary import Summary
from wingbeat.survey.activity import Rates, rates_by, sun_times
from wingbeat.survey.calibration import Interval
from wingbeat.survey.tally import SiteTally

_MAX_PANELS = 12
_MAX_ROWS = 50
_DAILY_UP_TO_DAYS = 200
_RATE_COLUMNS = ("detections", "recorded_h", "detections_an_hour")
_SPECIES_COLUMNS = (
    *("label", "detections", "confirmed", "detections_an_hour", "sites", "threshold"),
    *("audited_clips", "precision", "precision_low", "precision_high"),
    *("recall", "recall_low", "recall_high", "unsure", "disputed"),
)


@dataclass(frozen=True)
class Section:
    """``name`` is that of its files. The table is whole even where the figure shows only some."""

    name: str
    title: str
    caption: str
    columns: tuple[str, ...]
    rows: list[Row]
    draw: Callable[[], Figure] | None = None


def species_section(summary: Summary) -> Section:
    sites = summary.sites.values()
    rows: list[Row] = []
    for label in dict.fromkeys([*summary.labels, *sorted(summary.audited)]):
        statuses = summary.statuses[label]
        in_scanned = sum(site.found_in_scanned[label] for site in sites)
        effort_h = summary.recorded_h if summary.was_looked_for(label) else 0
        point = summary.estimates.get(label)
        row = (
            *(label, statuses.total(), statuses[Status.CONFIRMED], _rate(in_scanned, effort_h)),
            sum(label in site.found for site in sites),
            summary.project.now.thresholds.get(label),
            summary.audited[label],
            *_cells(point.precision if point else None),
            *_cells(point.recall if point else None),
            *(statuses[Status.UNSURE], statuses[Status.DISPUTED]),
        )
        rows.append(row)
    return Section("species", "Species", "", _SPECIES_COLUMNS, rows)


def figure_sections(summary: Summary) -> Iterator[Section]:
    """Each is left out if the survey lacks what it takes: times, detections or positions.

    A class that no model looked for has no effort, and so no rate.
    """
    by_day = rates_by(summary.sites.values(), lambda hour: hour // 24)
    rated = list(filter(summary.was_looked_for, summary.labels))
    dated = [label for label in rated if label in by_day.found]
    if by_day.recorded_h:
        yield _effort(summary, by_day)
    if summary.found:
        yield _species_by_site(summary, rated)
    if dated and by_day.recorded_h:
        yield _daily(summary, dated)
        yield _seasonal(summary, dated, by_day)
    yield _sites(summary)


def _effort(summary: Summary, by_day: Rates) -> Section:
    first = min(by_day.recorded_h)
    hours = np.zeros((len(summary.sites), max(by_day.recorded_h) - first + 1))
    rows: list[Row] = []
    for by_site, (name, site) in zip(hours, summary.sites.items(), strict=True):
        for day, recorded_h in rates_by([site], lambda hour: hour // 24).recorded_h.items():
            by_site[day - first] = recorded_h
            rows.append((name, _iso_day(day), round(recorded_h, 4)))
    caption = "Hours recorded at each site on each day. Grey days have no valid audio."
    draw = partial(survey.draw_effort, list(summary.sites), date.fromordinal(first), hours)
    return Section("effort", "Effort", caption, ("site", "date", "recorded_h"), rows, draw)


def _species_by_site(summary: Summary, rated: list[str]) -> Section:
    rows: list[Row] = []
    for name, site in summary.sites.items():
        for label in summary.labels:
            rate = _site_rate(site, label) if summary.was_looked_for(label) else None
            rows.append((name, label, site.found[label], round(site.recorded_s / 3600, 4), rate))
    shown = rated[:_MAX_ROWS]
    rates = [[_site_rate(site, label) for site in summary.sites.values()] for label in shown]
    names = [split_name(label)[1] for label in shown]
    draw = partial(survey.draw_species_by_site, names, list(summary.sites), np.array(rates, float))
    caption = "Detections per recorded hour at each site." + _cut_note(rated, _MAX_ROWS)
    columns = ("site", "label", *_RATE_COLUMNS)
    has_rates = bool(shown and summary.recorded_h)
    return Section(
        "species-by-site",
        "Species at each site",
        caption,
        columns,
        rows,
        draw if has_rates else None,
    )


def _daily(summary: Summary, labels: list[str]) -> Section:
    rates = rates_by(summary.sites.values(), lambda hour: hour % 24)
    sun = sun_times(summary.sites.values())
    caption = (
        "Detections per recorded hour, by local time. A grey foot marks an hour that was never "
        "recorded. "
    )
    if sun:
        caption += (
            "Orange lines are the median sunrise and sunset, and their bands the range over all "
            "sites and days."
        )
    else:
        caption += (
            "Sunrise and sunset need a position and a time zone, which a deployments table can "
            "give."
        )
    caption += _cut_note(labels, _MAX_PANELS)
    sun_h = (sun.rise_h, sun.set_h) if sun else None
    draw = partial(survey.draw_daily, _series(rates, labels, range(24)), sun_h)
    rows = _rate_rows(rates, labels, int)
    columns = ("label", "hour", *_RATE_COLUMNS)
    return Section("daily-activity", "Through the day", caption, columns, rows, draw)


def _seasonal(summary: Summary, labels: list[str], by_day: Rates) -> Section:
    first = min(by_day.recorded_h)
    last = max(by_day.recorded_h)
    days = 1 if last - first < _DAILY_UP_TO_DAYS else 7
    rates = by_day
    if days > 1:
        rates = rates_by(summary.sites.values(), lambda h: h // 24 - (h // 24 - first) % days)
    caption = (
        f"Detections per recorded hour, by {'day' if days == 1 else 'week'}. Grey stretches "
        f"were not recorded.{_cut_note(labels, _MAX_PANELS)}"
    )
    series = _series(rates, labels, range(first, last + 1, days))
    draw = partial(survey.draw_seasonal, date.fromordinal(first), days, series)
    rows = _rate_rows(rates, labels, _iso_day)
    columns = ("label", "date", *_RATE_COLUMNS)
    is_a_season = last > first
    return Section(
        "seasonal-activity",
        "Through the season",
        caption,
        columns,
        rows,
        draw if is_a_season else None,
    )


def _sites(summary: Summary) -> Section:
    rows: list[Row] = []
    positions = {}
    rates = []
    for name, site in summary.sites.items():
        recorded_h = site.recorded_s / 3600
        rate = _rate(site.found_in_scanned.total(), recorded_h)
        counts = (site.recordings, site.undated, len(site.found), site.found.total())
        rows.append((name, *(site.position or (None, None)), *counts, round(recorded_h, 4), rate))
        if site.position:
            positions[name] = site.position
            rates.append(rate or 0)
    columns = ("site", "latitude", "longitude", "recordings", "undated", "labels", *_RATE_COLUMNS)
    caption = f"The position is known for {len(positions):,} of {counted(len(rows), 'site')}."
    draw = partial(survey.draw_positions, positions, rates) if positions else None
    return Section("sites", "Sites", caption, columns, rows, draw)


def _rate_rows(rates: Rates, labels: list[str], name_of: Callable[[int], int | str]) -> list[Row]:
    rows: list[Row] = []
    for label in labels:
        for period, recorded_h in rates.recorded_h.items():
            count = rates.found[label][period]
            rate = _rate(count, recorded_h)
            rows.append((label, name_of(period), count, round(recorded_h, 4), rate))
    return rows


def _series(rates: Rates, labels: list[str], periods: range) -> dict[str, np.ndarray]:
    return {
        split_name(label)[1]: np.array([rates.per_hour(label, period) for period in periods])
        for label in labels[:_MAX_PANELS]
    }


def _site_rate(site: SiteTally, label: str) -> float | None:
    return _rate(site.found_in_scanned[label], site.recorded_s / 3600)


def _rate(count: int, recorded_h: float) -> float | None:
    return float(f"{count / recorded_h:.4g}") if recorded_h else None


def _cells(interval: Interval | None) -> list[float | None]:
    return [round(figure, 3) for figure in astuple(interval)] if interval else [None] * 3


def _cut_note(labels: list[str], shown: int) -> str:
    if len(labels) <= shown:
        return ""
    return f" The {shown} commonest of {len(labels)} classes are shown."


def _iso_day(ordinal: int) -> str:
    return date.fromordinal(ordinal).isoformat()
