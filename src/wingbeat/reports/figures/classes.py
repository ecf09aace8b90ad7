"""How much of each class there is."""

from collections.abc import Mapping

from matplotlib import ticker
from matplotlib.figure import Figure

from wingbeat.reports.figures.canvas import COLOURS, new_figure, shorten

_MAX_CLASSES = 150


def draw_classes(counts: Mapping[str, Mapping[str, float]]) -> Figure:
    """Draw a panel for each measure. The first sets the order of the classes."""
    first = next(iter(counts.values()))
    labels = sorted(first, key=lambda label: -first[label])[:_MAX_CLASSES]
    figure = new_figure(4 + 3 * len(counts), 1.2 + 0.28 * len(labels))
    [panels] = figure.subplots(1, len(counts), sharey=True, squeeze=False)
    for axes, (measure, by_label) in zip(panels, counts.items(), strict=True):
        values = [by_label.get(label, 0) for label in labels]
        bars = axes.barh(range(len(labels)), values, color=COLOURS[0])
        axes.bar_label(bars, [_bar_text(value) for value in values], padding=3)
        axes.set_yticks(range(len(labels)), [shorten(label) for label in labels])
        axes.set(xlabel=measure, ylim=(len(labels) - 0.4, -0.6))
        axes.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
        axes.margins(x=0.18)
    if len(labels) < len(first):
        figure.suptitle(f"The commonest {len(labels)} of {len(first):,} classes")
    return figure


def _bar_text(value: float) -> str:
    if not value:
        return ""
    return f"{value:.1f}" if value < 10 and value % 1 else f"{value:,.0f}"
