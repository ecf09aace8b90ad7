"""Each class's most confident test spectrum beside its training spectrum."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from wingbeat.metrics.spectra import Spectra, standardised
from wingbeat.reports.figures.canvas import COLOURS, as_png, log_ticks, new_figure, shorten

MOST_CLASSES = 40


@as_png
def draw_spectra(
    classes: Mapping[str, tuple[Mapping[str, Spectra], list[float]]], title: str
) -> Figure:
    """Give each class a row, with a column for each front end and a mark at each peak."""
    rows = list(classes.items())[:MOST_CLASSES]
    figure = new_figure(13, 1.2 + (2.6 if len(rows) < 4 else 1.6) * len(rows))
    grid = figure.subplots(len(rows), len(rows[0][1][0]), sharex="col", squeeze=False)
    for row, (label, (views, peaks_hz)) in zip(grid, rows, strict=True):
        row[0].set_ylabel(shorten(label), fontsize=9)
        for axes, spectra in zip(row, views.values(), strict=True):
            hz = spectra.frequencies_hz
            lines = axes.plot(hz, standardised(spectra.confident_db), color=COLOURS[0])
            lines += axes.plot(hz, standardised(spectra.training_db), color=COLOURS[2], linewidth=1)
            for peak_hz in (each for each in peaks_hz if each >= hz[0]):
                axes.axvline(peak_hz, color="0.4", linestyle=":", linewidth=1)
                where = axes.get_xaxis_transform()
                axes.text(peak_hz, 0.96, f" {peak_hz:,.0f}", transform=where, va="top", fontsize=8)
            axes.margins(x=0, y=0.15)
    for top, bottom, name in zip(grid[0], grid[-1], rows[0][1][0], strict=True):
        top.set_title(name[0].upper() + name[1:], fontsize=11)
        bottom.set_xlabel("Frequency (Hz)")
        if name == "wavelet":
            bottom.set_xscale("log")
            log_ticks(bottom.xaxis)
    names = ["most confident test patches", "training patches"]
    figure.legend(lines, names, loc="outside lower center", ncols=2, frameon=False)
    more = f" (the first {len(rows)} classes)" if len(rows) < len(classes) else ""
    figure.suptitle(f"{title}: mean decibels, standardised{more}")
    return figure
