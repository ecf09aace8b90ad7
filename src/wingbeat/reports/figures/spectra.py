"""Each class's most confident test spectrum beside its training spectrum."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from wingbeat.evaluation.spectra import Spectra, standardised
from wingbeat.reports.figures.canvas import COLOURS, as_png, log_ticks, new_figure, shorten

_MAX_CLASSES = 40


@as_png
def draw_spectra(
    spectra: Mapping[str, Mapping[str, Spectra]], peaks_hz: Mapping[str, list[float]], title: str
) -> Figure:
    """Give each class a row, with a column for each transform and a mark at each peak."""
    labels = list(spectra)[:_MAX_CLASSES]
    transforms = list(spectra[labels[0]])
    row_in = 2.6 if len(labels) < 4 else 1.6
    figure = new_figure(13, 1.2 + row_in * len(labels))
    grid = figure.subplots(len(labels), len(transforms), sharex="col", squeeze=False)
    for row, label in zip(grid, labels, strict=True):
        row[0].set_ylabel(shorten(label), fontsize=9)
        for axes, transform in zip(row, transforms, strict=True):
            lines = _draw_panel(axes, spectra[label][transform], peaks_hz[label])
    for top, bottom, transform in zip(grid[0], grid[-1], transforms, strict=True):
        top.set_title(transform[0].upper() + transform[1:], fontsize=11)
        bottom.set_xlabel("Frequency (Hz)")
        if transform == "wavelet":
            bottom.set_xscale("log")
            log_ticks(bottom.xaxis)
    names = ["most confident test patches", "training patches"]
    figure.legend(lines, names, loc="outside lower center", ncols=2, frameon=False)
    more = f" (the first {len(labels)} classes)" if len(labels) < len(spectra) else ""
    figure.suptitle(f"{title}: mean decibels, standardised{more}")
    return figure


def _draw_panel(axes: Axes, spectra: Spectra, peaks_hz: list[float]) -> list[Line2D]:
    hz = spectra.frequencies_hz
    lines = axes.plot(hz, standardised(spectra.confident_db), color=COLOURS[0])
    lines += axes.plot(hz, standardised(spectra.training_db), color=COLOURS[2], linewidth=1)
    hz_and_height = axes.get_xaxis_transform()
    for peak_hz in peaks_hz:
        if peak_hz >= hz[0]:
            axes.axvline(peak_hz, color="0.4", linestyle=":", linewidth=1)
            text = f" {peak_hz:,.0f}"
            axes.text(peak_hz, 0.96, text, transform=hz_and_height, va="top", fontsize=8)
    axes.margins(x=0, y=0.15)
    return lines
