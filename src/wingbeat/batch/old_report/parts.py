"""A report's tables, and the figure that is drawn from each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from wingbeat.formats.results import Row
from wingbeat.inference.species import split_name
from wingbeat.reports.figures import survey
from wingbeat.batch.old_report.summary import Summary
from wingbeat.batch.old_activity import Rates, rates_by, sun_times
from wingbeat.batch.old_calibration import Interval

MOST_PANELS, MOST_ROWS = 12, 50
_DAILY_UP_TO_DAYS = 200
_RATE_COLUMNS = ("detections", "recorded_h", "detections_an_hour")


@dataclass(frozen=True)
class Part:
    """``name`` is that of its files. The table is whole even where the figure shows only some."""

    name: str
    title: str
    caption: str
    columns: tuple[str, ...]
    rows: list[Row]
    draw: Callable[[], Figure] | None = None


def species_rows(summary: Summary) -> Part:
    columns = (
        *(
            "label",
            "detections",
            "confirmed",
            "detections_an_hour",
            "sites",
            "threshold",
            "audited_clips",
        ),
        *("precision", "precision_low", "precision_high", "recall", "recall_low", "recall_high"),
    )
    rows: list[Row] = []
    for label in dict.fromkeys([*summary.labels, *summary.audited]):
        count, (audited, point) = summary.found[label], summary.audited.get(label, (0, None))
        rows.append((
            label, count, summary.confirmed[label], _rate(count, summary.recorded_h),
            sum(label in site.found for site in summary.sites.values()),
            summary.collection.rule.thresholds[label], audited,
            *_cells(point.precision if point else None), *_cells(point.recall if point else None),
        ))  # fmt: skip
    return Part("species", "Species", "", columns, rows)


def figures(summary: Summary) -> Iterator[Part]:
    """Each is left out if the survey lacks what it takes: times, detections or positions."""
    by_day = rates_by(summary.sites.values(), lambda hour: hour // 24)
    timed = [label for label in summary.labels if label in by_day.found]
    if by_day.recorded_h:
        yield _effort(summary, by_day)
    if summary.found:
        yield _species_by_site(summary)
    if timed:
        yield _daily(summary, timed)
        yield _seasonal(summary, timed, by_day)
    yield _positions(summary)


def _effort(summary: Summary, by_day: Rates) -> Part:
    first, names = min(by_day.recorded_h), list(summary.sites)
    hours = np.zeros((len(names), max(by_day.recorded_h) - first + 1))
    for row, site in zip(hours, summary.sites.values(), strict=True):
        for hour, seconds in site.seconds_by_hour.items():
            row[hour // 24 - first] += seconds / 3600
    rows: list[Row] = [
        (names[s], _day(first + d), round(float(hours[s, d]), 4))
        for s, d in np.argwhere(hours).tolist()
    ]
    caption = "Hours recorded at each site on each day. Grey days have no valid audio."
    draw = partial(survey.draw_effort, names, date.fromordinal(first), hours)
    return Part("effort", "Effort", caption, ("site", "date", "recorded_h"), rows, draw)


def _species_by_site(summary: Summary) -> Part:
    sites, shown = summary.sites, summary.labels[:MOST_ROWS]
    rows: list[Row] = [
        (name, label, *_counted(site.found[label], site.recorded_s / 3600))
        for name, site in sites.items()
        for label in summary.labels
    ]
    rates = [
        [_rate(s.found[label], s.recorded_s / 3600) for s in sites.values()] for label in shown
    ]
    draw = partial(
        survey.draw_species_by_site,
        [split_name(k)[1] for k in shown],
        list(sites),
        np.array(rates, float),
    )
    caption = "Detections for each recorded hour at each site." + _cut(summary.labels, MOST_ROWS)
    return Part(
        "species-by-site",
        "Species at each site",
        caption,
        ("site", "label", *_RATE_COLUMNS),
        rows,
        draw,
    )


def _daily(summary: Summary, labels: list[str]) -> Part:
    rates, sun = (
        rates_by(summary.sites.values(), lambda hour: hour % 24),
        sun_times(summary.sites.values()),
    )
    rows: list[Row] = [
        (k, hour, *_counted(rates.found[k][hour], own))
        for k in labels
        for hour, own in rates.recorded_h.items()
    ]
    caption = (
        "Detections for each recorded hour, by local time. A grey foot marks an hour that was "
        "never recorded. "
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
    draw = partial(
        survey.draw_daily,
        _series(rates, labels, range(24)),
        (sun.rise_h, sun.set_h) if sun else None,
    )
    return Part(
        "daily-activity",
        "Through the day",
        caption + _cut(labels, MOST_PANELS),
        ("label", "hour", *_RATE_COLUMNS),
        rows,
        draw,
    )


def _seasonal(summary: Summary, labels: list[str], by_day: Rates) -> Part:
    first, last = min(by_day.recorded_h), max(by_day.recorded_h)
    days = 1 if last - first < _DAILY_UP_TO_DAYS else 7
    rates = (
        by_day
        if days == 1
        else rates_by(summary.sites.values(), lambda h: h // 24 - (h // 24 - first) % days)
    )
    rows: list[Row] = [
        (k, _day(day), *_counted(rates.found[k][day], own))
        for k in labels
        for day, own in rates.recorded_h.items()
    ]
    caption = (
        f"Detections for each recorded hour, by {'day' if days == 1 else 'week'}. Grey stretches "
        "were not recorded."
    )
    draw = partial(
        survey.draw_seasonal,
        date.fromordinal(first),
        days,
        _series(rates, labels, range(first, last + 1, days)),
    )
    return Part(
        "seasonal-activity",
        "Through the season",
        caption + _cut(labels, MOST_PANELS),
        ("label", "date", *_RATE_COLUMNS),
        rows,
        draw if last > first else None,  # one day is no season
    )


def _positions(summary: Summary) -> Part:
    rows: list[Row] = [
        (
            name,
            *(s.position or (None, None)),
            s.recordings,
            s.undated,
            len(s.found),
            *_counted(s.found.total(), s.recorded_s / 3600),
        )
        for name, s in summary.sites.items()
    ]
    columns = ("site", "latitude", "longitude", "recordings", "undated", "labels", *_RATE_COLUMNS)
    placed = {name: site.position for name, site in summary.sites.items() if site.position}
    rates = [float(row[-1] or 0) for row in rows if row[0] in placed]
    caption = f"The {len(placed)} of {len(rows)} site(s) with a known position."
    return Part(
        "sites",
        "Sites",
        caption,
        columns,
        rows,
        partial(survey.draw_positions, placed, rates) if placed else None,
    )


def _series(rates: Rates, labels: list[str], periods: range) -> dict[str, np.ndarray]:
    return {
        split_name(k)[1]: np.array(
            [rates.an_hour(k, p) if p in rates.recorded_h else np.nan for p in periods]
        )
        for k in labels[:MOST_PANELS]
    }


def _counted(count: int, recorded_h: float) -> tuple[int, float, float | None]:
    return count, round(recorded_h, 4), _rate(count, recorded_h)


def _rate(count: int, recorded_h: float) -> float | None:
    return float(f"{count / recorded_h:.4g}") if recorded_h else None


def _cells(interval: Interval | None) -> list[float | None]:
    return [round(own, 3) for own in vars(interval).values()] if interval else [None] * 3


def _cut(labels: list[str], most: int) -> str:
    return (
        f" The {most} commonest of {len(labels)} classes are shown." if len(labels) > most else ""
    )


def _day(ordinal: int) -> str:
    return date.fromordinal(ordinal).isoformat()
