"""A survey's figures. What was not recorded is left grey, and never drawn as a zero."""
# mypy: allow-untyped-calls

import math
from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
from matplotlib import colormaps, dates
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from wingbeat.reports.figures.canvas import COLOURS, new_figure, shorten

SunHours = tuple[float, float, float]
"""The earliest, the usual and the latest hour of sunrise, or of sunset."""

_UNRECORDED_COLOUR = "#d9d9d9"
_NIGHT_COLOUR = "#1b2a49"
_MAX_NAMES = 60
_RATE_LABEL = "Detections per hour"


def draw_effort(sites: Sequence[str], first: date, hours: np.ndarray) -> Figure:
    """Draw the hours recorded, from ``hours[site, day]``."""
    figure = new_figure(10, min(12, 1.6 + 0.22 * len(sites)))
    axes = figure.subplots()
    left = dates.date2num(first)
    image = axes.imshow(
        np.where(hours > 0, hours, np.nan),
        aspect="auto",
        interpolation="nearest",
        vmin=0,
        cmap=colormaps["YlGnBu"].with_extremes(bad=_UNRECORDED_COLOUR),
        extent=(left, left + hours.shape[1], len(sites) - 0.5, -0.5),
    )
    _name_rows(axes, sites)
    _date_ticks(axes, hours.shape[1])
    figure.colorbar(image, label="Hours recorded")
    return figure


def draw_species_by_site(labels: Sequence[str], sites: Sequence[str], rates: np.ndarray) -> Figure:
    """Draw detections per hour, from ``rates[label, site]``."""
    figure = new_figure(min(14, 5.5 + 0.35 * len(sites)), min(14, 2 + 0.24 * len(labels)))
    axes = figure.subplots()
    scale = PowerNorm(0.5, vmin=0)
    colours = colormaps["Blues"].with_extremes(bad=_UNRECORDED_COLOUR)
    image = axes.imshow(rates, aspect="auto", interpolation="nearest", cmap=colours, norm=scale)
    _name_rows(axes, labels)
    if len(sites) <= _MAX_NAMES:
        axes.set_xticks(range(len(sites)), map(shorten, sites), rotation=40, ha="right")
    figure.colorbar(image, label=_RATE_LABEL)
    return figure


def draw_daily(rates: Mapping[str, np.ndarray], sun: tuple[SunHours, SunHours] | None) -> Figure:
    """Draw each label's 24 hourly rates, NaN where nothing was recorded, and sunrise and sunset."""
    figure, panels = _panels(list(rates))
    for axes, hourly in zip(panels, rates.values(), strict=True):
        axes.bar(np.arange(24) + 0.5, np.nan_to_num(hourly), width=0.9, color=COLOURS[0], zorder=3)
        for hour in np.flatnonzero(np.isnan(hourly)).tolist():
            axes.axvspan(hour, hour + 1, 0, 0.06, color="0.55", linewidth=0, zorder=4)
        if sun:
            _shade_night(axes, *sun)
        axes.set(xlim=(0, 24), xticks=range(0, 25, 6))
    figure.supxlabel("Local time (h)", fontsize="medium")
    return figure


def draw_seasonal(first: date, days: int, rates: Mapping[str, np.ndarray]) -> Figure:
    """Draw each label's rate in every period of ``days``, NaN where nothing was recorded."""
    figure, panels = _panels(list(rates))
    for axes, by_period in zip(panels, rates.values(), strict=True):
        edges = dates.date2num(first) + days * np.arange(len(by_period) + 1)
        axes.stairs(np.nan_to_num(by_period), edges, fill=True, color=COLOURS[0])
        gap_edges = np.flatnonzero(np.diff(np.isnan(by_period), prepend=False, append=False))
        for start, stop in gap_edges.reshape(-1, 2):
            axes.axvspan(edges[start], edges[stop], color=_UNRECORDED_COLOUR, linewidth=0)
        axes.set_xlim(edges[0], edges[-1])
        _date_ticks(axes, days * len(by_period))
    return figure


def draw_positions(positions: Mapping[str, tuple[float, float]], rates: Sequence[float]) -> Figure:
    """Draw each site at its latitude and longitude, coloured by its rate."""
    figure = new_figure(7.5, 5.5)
    axes = figure.subplots()
    north, east = np.array(list(positions.values())).T
    dots = axes.scatter(east, north, 90, rates, cmap="Blues", vmin=0, edgecolors="black")
    if len(positions) <= _MAX_NAMES:
        for site, (y, x) in positions.items():
            name = shorten(site)
            axes.annotate(name, (x, y), (7, 4), textcoords="offset points", fontsize="small")
    axes.update_datalim(
        [(east.min() - 0.005, north.min() - 0.005), (east.max() + 0.005, north.max() + 0.005)]
    )
    axes.set_aspect(1 / max(math.cos(math.radians(north.mean())), 0.05), adjustable="datalim")
    axes.set(xlabel="Longitude (°)", ylabel="Latitude (°)", xmargin=0.12, ymargin=0.12)
    axes.ticklabel_format(useOffset=False)
    figure.colorbar(dots, label=_RATE_LABEL)
    return figure


def _shade_night(axes: Axes, sunrise: SunHours, sunset: SunHours) -> None:
    _, rise_h, _ = sunrise
    _, set_h, _ = sunset
    nights = [(0, rise_h), (set_h, 24)] if rise_h < set_h else [(set_h, rise_h)]
    for night in nights:
        axes.axvspan(*night, color=_NIGHT_COLOUR, alpha=0.1, linewidth=0)
    for earliest, usual, latest in (sunrise, sunset):
        axes.axvspan(earliest, latest, color="orange", alpha=0.2, linewidth=0)
        axes.axvline(usual, color="darkorange", linewidth=1)


def _panels(titles: list[str]) -> tuple[Figure, list[Axes]]:
    columns = min(3, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure = new_figure(max(7, 3.5 * columns), max(2.8, 0.6 + 1.8 * rows))
    panels = [figure.add_subplot(rows, columns, index + 1) for index in range(len(titles))]
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(shorten(title), fontsize="medium")
        axes.spines[["top", "right"]].set_visible(False)
    figure.supylabel(_RATE_LABEL, fontsize="medium")
    return figure, panels


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    step = math.ceil(len(names) / _MAX_NAMES)
    axes.set_yticks(range(0, len(names), step), map(shorten, names[::step]))


def _date_ticks(axes: Axes, days: int) -> None:
    ticks = dates.DayLocator() if days < 5 else dates.AutoDateLocator(minticks=3, maxticks=7)
    axes.xaxis.set_major_locator(ticks)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(ticks))
