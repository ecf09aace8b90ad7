"""A survey's figures. What was not recorded is left grey, and never drawn as a zero."""

import math
from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
from matplotlib import colormaps, dates
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from wingbeat.reports.figures.canvas import COLOURS, new_figure, shorten

Triple = tuple[float, float, float]
_UNRECORDED, _NIGHT = "#d9d9d9", "#1b2a49"
_MOST_NAMED_ROWS = 60
_AN_HOUR = "Detections a recorded hour"


def draw_effort(sites: Sequence[str], first: date, hours: np.ndarray) -> Figure:
    """``hours`` is ``[site, day]``."""
    figure = new_figure(10, min(12, 1.6 + 0.22 * len(sites)))
    axes, left = figure.subplots(), dates.date2num(first)  # type: ignore[no-untyped-call]
    image = axes.imshow(
        np.where(hours > 0, hours, np.nan), aspect="auto", interpolation="nearest", vmin=0,
        cmap=colormaps["YlGnBu"].with_extremes(bad=_UNRECORDED),
        extent=(left, left + hours.shape[1], len(sites) - 0.5, -0.5),
    )  # fmt: skip
    _name_rows(axes, sites)
    _date_ticks(axes, hours.shape[1])
    figure.colorbar(image, label="Hours recorded")
    return figure


def draw_species_by_site(labels: Sequence[str], sites: Sequence[str], rates: np.ndarray) -> Figure:
    """``rates`` is ``[label, site]``."""
    figure = new_figure(min(14, 5.5 + 0.35 * len(sites)), min(14, 2 + 0.24 * len(labels)))
    axes, scale = figure.subplots(), PowerNorm(0.5, vmin=0)
    colours = colormaps["Blues"].with_extremes(bad=_UNRECORDED)
    image = axes.imshow(rates, aspect="auto", interpolation="nearest", cmap=colours, norm=scale)
    _name_rows(axes, labels)
    if len(sites) <= _MOST_NAMED_ROWS:
        axes.set_xticks(range(len(sites)), map(shorten, sites), rotation=40, ha="right")
    figure.colorbar(image, label=_AN_HOUR)
    return figure


def draw_daily(rates: Mapping[str, np.ndarray], sun: tuple[Triple, Triple] | None) -> Figure:
    """Each label has 24 rates, NaN where nothing was recorded. ``sun`` is its rise and its set."""
    figure, panels = _panels(list(rates))
    for axes, own in zip(panels, rates.values(), strict=True):
        axes.bar(np.arange(24) + 0.5, np.nan_to_num(own), width=0.9, color=COLOURS[0], zorder=3)
        for hour in np.flatnonzero(np.isnan(own)).tolist():
            axes.axvspan(hour, hour + 1, 0, 0.06, color="0.55", linewidth=0, zorder=4)
        if sun:
            rise_h, set_h = sun[0][1], sun[1][1]
            for night in [(0, rise_h), (set_h, 24)] if rise_h < set_h else [(set_h, rise_h)]:
                axes.axvspan(*night, color=_NIGHT, alpha=0.1, linewidth=0)
            for earliest, usual, latest in sun:
                axes.axvspan(earliest, latest, color="orange", alpha=0.2, linewidth=0)
                axes.axvline(usual, color="darkorange", linewidth=1)
        axes.set(xlim=(0, 24), xticks=range(0, 25, 6))
    figure.supxlabel("Local time (h)", fontsize="medium")
    return figure


def draw_seasonal(first: date, days: int, rates: Mapping[str, np.ndarray]) -> Figure:
    """Each label has a rate for every period of ``days``, NaN where nothing was recorded."""
    figure, panels = _panels(list(rates))
    for axes, own in zip(panels, rates.values(), strict=True):
        lefts = dates.date2num(first) + days * np.arange(len(own) + 1)  # type: ignore[no-untyped-call]
        axes.stairs(np.nan_to_num(own), lefts, fill=True, color=COLOURS[0])
        for start, stop in np.flatnonzero(
            np.diff(np.isnan(own), prepend=False, append=False)
        ).reshape(-1, 2):
            axes.axvspan(lefts[start], lefts[stop], color=_UNRECORDED, linewidth=0)
        axes.set_xlim(lefts[0], lefts[-1])
        _date_ticks(axes, days * len(own))
    return figure


def draw_positions(positions: Mapping[str, tuple[float, float]], rates: Sequence[float]) -> Figure:
    figure, (north, east) = new_figure(7.5, 5.5), np.array(list(positions.values())).T
    axes = figure.subplots()
    dots = axes.scatter(east, north, 90, rates, cmap="Blues", vmin=0, edgecolors="black")
    for name, (y, x) in positions.items() if len(positions) <= _MOST_NAMED_ROWS else ():
        axes.annotate(shorten(name), (x, y), (7, 4), textcoords="offset points", fontsize="small")
    axes.update_datalim(
        [(east.min() - 0.005, north.min() - 0.005), (east.max() + 0.005, north.max() + 0.005)]
    )
    axes.set_aspect(1 / max(math.cos(math.radians(north.mean())), 0.05), adjustable="datalim")
    axes.set(xlabel="Longitude (°)", ylabel="Latitude (°)", xmargin=0.12, ymargin=0.12)
    axes.ticklabel_format(useOffset=False)
    figure.colorbar(dots, label=_AN_HOUR)
    return figure


def _panels(titles: list[str]) -> tuple[Figure, list[Axes]]:
    columns = min(3, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure = new_figure(max(7, 3.5 * columns), max(2.8, 0.6 + 1.8 * rows))
    panels = [figure.add_subplot(rows, columns, n + 1) for n in range(len(titles))]
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(shorten(title), fontsize="medium")
        axes.spines[["top", "right"]].set_visible(False)
    figure.supylabel(_AN_HOUR, fontsize="medium")
    return figure, panels


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    step = math.ceil(len(names) / _MOST_NAMED_ROWS)
    axes.set_yticks(range(0, len(names), step), map(shorten, names[::step]))


def _date_ticks(axes: Axes, days: int) -> None:
    ticks = dates.DayLocator() if days < 5 else dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(ticks)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(ticks))  # type: ignore[no-untyped-call]
