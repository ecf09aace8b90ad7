"""How much of each class there is."""

from collections.abc import Mapping

from matplotlib import ticker
from matplotlib.figure import Figure

from wingbeat.reports.figures.canvas import COLOURS, new_figure, shorten

_MOST_CLASSES = 150


def draw_classes(counts: Mapping[str, Mapping[str, float]]) -> Figure:
    """Draw a panel for each measure. The first sets the order of the classes."""
    first = next(iter(counts.values()))
    names = sorted(first, key=lambda name: -first[name])[:_MOST_CLASSES]
    figure = new_figure(4 + 3 * len(counts), 1.2 + 0.28 * len(names))
    row = figure.subplots(1, len(counts), sharey=True, squeeze=False)[0]
    for axes, (measure, own) in zip(row, counts.items(), strict=True):
        values = [own.get(name, 0) for name in names]
        texts = [
            f"{value:,.{int(value % 1 > 0 and value < 10)}f}" if value else "" for value in values
        ]
        axes.bar_label(axes.barh(range(len(names)), values, color=COLOURS[0]), texts, padding=3)
        axes.set_yticks(range(len(names)), [shorten(name) for name in names])
        axes.set(xlabel=measure, ylim=(len(names) - 0.4, -0.6))
        axes.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
        axes.margins(x=0.18)
    if len(names) < len(first):
        figure.suptitle(f"The commonest {len(names)} of {len(first):,} classes")
    return figure
