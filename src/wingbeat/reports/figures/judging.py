"""Pictures of how well a model did."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.metrics.results import Confusion
from wingbeat.reports.figures.canvas import COLOURS, as_png, new_figure, shorten

_MOST_CURVES = 20
_MOST_ROWS = 60
_MOST_NUMBERED = 25


@as_png
def draw_precision_recall(curves: Mapping[str, tuple[list[float], list[float]]]) -> Figure:
    """Of many curves, the worst are named and the rest are grey."""
    figure = new_figure(5.4 if len(curves) == 1 else 7.6, 4.4)
    axes = figure.subplots()
    names = list(curves)
    if len(names) > _MOST_CURVES:
        names.sort(key=lambda name: sum(curves[name][1]) / max(1, len(curves[name][1])))
    lines = []
    for place, name in enumerate(names):
        recall, precision = curves[name]
        style: dict[str, Any] = {
            "color": COLOURS[place % 10],
            "linestyle": "--" if place >= 10 else "-",
        }
        style = style if place < _MOST_CURVES else {"color": "0.85", "zorder": 1}
        # A person's labels have no scores, so give points where a model gives a curve.
        if len(set(recall)) <= 2:
            lines += axes.plot(recall[:1], precision[:1], "o", color=style["color"])
        else:
            lines += axes.step([0, *recall], [precision[0], *precision], where="pre", **style)
    axes.set(xlim=(0, 1.01), ylim=(0, 1.02), xlabel="Recall (sensitivity)", ylabel="Precision")
    axes.grid(alpha=0.3)
    if len(curves) > 1:
        shown = [shorten(name) for name in names[:_MOST_CURVES]]
        figure.legend(
            lines[: len(shown)], shown, loc="outside right upper", frameon=False, fontsize=8
        )
    return figure


@as_png
def draw_confusion(confusion: Confusion) -> Figure:
    counts, size = np.array(confusion.counts), len(confusion.labels)
    side_in = min(11.0, max(4.4, 2.6 + 0.38 * size))
    figure = new_figure(side_in + 0.6, side_in)
    axes = figure.subplots()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(image, ax=axes, shrink=0.6, label="Share of the row")
    if size <= _MOST_ROWS:
        names = [shorten(label) for label in confusion.labels]
        axes.set_xticks(range(size), names, rotation=45, ha="right", fontsize=9)
        axes.set_yticks(range(size), names, fontsize=9)
    for row, column in np.argwhere(counts * (size <= _MOST_NUMBERED)):
        colour = "white" if shares[row, column] > 0.55 else "black"
        text = f"{counts[row, column]:,}"
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
    axes.set(xlabel="Taken for", ylabel="Labelled")
    return figure


@as_png
def draw_learning(splits: Sequence[LearningCurves]) -> Figure:
    figure = new_figure(9, 3.4)
    loss, accuracy = figure.subplots(1, 2)
    lines = {}
    for own in splits:
        for name, colour, pair in (
            ("training", COLOURS[0], (own.loss, own.accuracy)),
            ("held out", COLOURS[2], (own.held_out_loss, own.held_out_accuracy)),
        ):
            for axes, values in zip((loss, accuracy), pair, strict=True):
                if values:
                    [lines[name]] = axes.plot(own.at, values, c=colour, alpha=0.7, linewidth=1.2)
    for axes, name in ((loss, "Loss"), (accuracy, "Accuracy")):
        axes.set(xlabel=splits[0].unit.capitalize(), ylabel=name)
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=2, frameon=False)
    return figure


@as_png
def draw_boxes(panels: Mapping[str, Mapping[str, Sequence[float | None]]]) -> Figure:
    """Draw a panel for each metric, with a box and the splits' own points for each name."""
    names = list(next(iter(panels.values())))[-_MOST_ROWS:]
    figure = new_figure(9, 1.1 + 0.32 * len(names))
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (metric, by_name) in zip(row, panels.items(), strict=True):
        values = [[each for each in by_name.get(name, []) if each is not None] for name in names]
        axes.boxplot(values, orientation="horizontal", widths=0.6, showfliers=False)
        for place, own in enumerate(values, 1):
            axes.plot(own, [place] * len(own), ".", color=COLOURS[0], alpha=0.7)
        axes.set_yticks(range(1, len(names) + 1), [shorten(name) for name in names])
        axes.set(xlabel=metric, ylim=(len(names) + 0.6, 0.4))
        axes.grid(axis="x", alpha=0.3)
    return figure
