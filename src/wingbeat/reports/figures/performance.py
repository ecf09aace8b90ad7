"""Pictures of how well a model did."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.metrics.results import Confusion, Curve
from wingbeat.reports.figures.canvas import COLOURS, as_png, new_figure, shorten

_MAX_NAMED_CURVES = 20
_MAX_NAMED_ROWS = 60
_MAX_NUMBERED_ROWS = 25


@as_png
def draw_precision_recall(curves: Mapping[str, Curve]) -> Figure:
    """Draw precision against recall. Of many curves, the worst are named and the rest are grey."""
    figure = new_figure(5.4 if len(curves) == 1 else 7.6, 4.4)
    axes = figure.subplots()
    names = list(curves)
    if len(names) > _MAX_NAMED_CURVES:
        names.sort(key=lambda name: _mean_precision(curves[name]))
    lines = []
    for index, name in enumerate(names):
        recall, precision = curves[name]
        style = _line_style(index)
        # A person's labels have no scores, so give points where a model gives a curve.
        if len(set(recall)) <= 2:
            lines += axes.plot(recall[:1], precision[:1], "o", color=style["color"])
        else:
            lines += axes.step([0, *recall], [precision[0], *precision], where="pre", **style)
    axes.set(xlim=(0, 1.01), ylim=(0, 1.02), xlabel="Recall (sensitivity)", ylabel="Precision")
    axes.grid(alpha=0.3)
    if len(curves) > 1:
        shown = [shorten(name) for name in names[:_MAX_NAMED_CURVES]]
        figure.legend(
            lines[: len(shown)], shown, loc="outside right upper", frameon=False, fontsize=8
        )
    return figure


@as_png
def draw_confusion(confusion: Confusion) -> Figure:
    counts = np.array(confusion.counts)
    size = len(confusion.labels)
    side_in = min(11.0, max(4.4, 2.6 + 0.38 * size))
    figure = new_figure(side_in + 0.6, side_in)
    axes = figure.subplots()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(image, ax=axes, shrink=0.6, label="Share of the row")
    if size <= _MAX_NAMED_ROWS:
        names = [shorten(label) for label in confusion.labels]
        axes.set_xticks(range(size), names, rotation=45, ha="right", fontsize=9)
        axes.set_yticks(range(size), names, fontsize=9)
    if size <= _MAX_NUMBERED_ROWS:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            text = f"{counts[row, column]:,}"
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
    axes.set(xlabel="Taken for", ylabel="Labelled")
    return figure


@as_png
def draw_learning_curves(splits: Sequence[LearningCurves]) -> Figure:
    figure = new_figure(9, 3.4)
    loss, accuracy = figure.subplots(1, 2)
    training = {"color": COLOURS[0], "alpha": 0.7, "linewidth": 1.2}
    held_out = training | {"color": COLOURS[2]}
    lines = {}
    for curves in splits:
        loss.plot(curves.at, curves.loss, **training)
        [lines["training"]] = accuracy.plot(curves.at, curves.accuracy, **training)
        if curves.held_out_loss:
            loss.plot(curves.at, curves.held_out_loss, **held_out)
            [lines["held out"]] = accuracy.plot(curves.at, curves.held_out_accuracy, **held_out)
    for axes, name in ((loss, "Loss"), (accuracy, "Accuracy")):
        axes.set(xlabel=splits[0].unit.capitalize(), ylabel=name)
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=2, frameon=False)
    return figure


@as_png
def draw_box_plots(by_metric: Mapping[str, Mapping[str, Sequence[float | None]]]) -> Figure:
    """Draw a panel for each metric, with a box and a point for each split beside each name."""
    names = list(next(iter(by_metric.values())))[-_MAX_NAMED_ROWS:]
    figure = new_figure(9, 1.1 + 0.32 * len(names))
    [panels] = figure.subplots(1, len(by_metric), sharey=True, squeeze=False)
    for axes, (metric, by_name) in zip(panels, by_metric.items(), strict=True):
        rows = [[value for value in by_name.get(name, []) if value is not None] for name in names]
        axes.boxplot(rows, orientation="horizontal", widths=0.6, showfliers=False)
        for position, values in enumerate(rows, 1):
            axes.plot(values, [position] * len(values), ".", color=COLOURS[0], alpha=0.7)
        axes.set_yticks(range(1, len(names) + 1), [shorten(name) for name in names])
        axes.set(xlabel=metric, ylim=(len(names) + 0.6, 0.4))
        axes.grid(axis="x", alpha=0.3)
    return figure


def _mean_precision(curve: Curve) -> float:
    _, precision = curve
    return sum(precision) / max(1, len(precision))


def _line_style(index: int) -> dict[str, Any]:
    if index >= _MAX_NAMED_CURVES:
        return {"color": "0.85", "zorder": 1}
    is_repeat, colour = divmod(index, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": "--" if is_repeat else "-"}
