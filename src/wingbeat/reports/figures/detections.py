"""A recording's scalogram, with the model's scores and detections on it."""

from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure

from wingbeat.core.events import Detection
from wingbeat.core.signals import Floats, Scores
from wingbeat.core.wording import legible
from wingbeat.features.patches import StftPatches
from wingbeat.features.transform import Transform
from wingbeat.reports.figures.canvas import (
    COLOURS,
    LEVEL_LABEL,
    SCORE_LABEL,
    as_png,
    draw_power,
    new_figure,
)

_MAX_LABELS = 8
_LANE_HEIGHT = 0.03


@as_png
def draw_detections(
    power: Floats,
    transform: Transform,
    scores: Scores,
    detections: list[Detection],
    thresholds: dict[str, float],
    title: str,
) -> Figure:
    """Draw the stretch that ``power`` and ``scores`` cover, with its commonest labels."""
    figure = new_figure(14, 6.5)
    figure.suptitle(legible(title))
    picture, track = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    start_s = scores.first_frame * scores.step_s
    times_s = start_s + np.arange(power.shape[1]) * transform.hop / transform.rate_hz
    bands = power[: transform.bands]
    logarithmic = not isinstance(transform, StftPatches)
    mesh = draw_power(picture, bands, times_s, transform.frequencies_hz, logarithmic=logarithmic)
    figure.colorbar(mesh, ax=picture, pad=0.01, label=LEVEL_LABEL)

    spans = defaultdict(list)
    for detection in detections:
        if detection.start_s < scores.end_s and detection.end_s > start_s:
            spans[detection.label].append((detection.start_s, detection.end_s))
    labels = sorted(spans, key=lambda label: -len(spans[label]))[:_MAX_LABELS]
    if not labels:
        labels = [scores.labels[scores.values.max(axis=0).argmax()]]
    lines = []
    for lane, (label, colour) in enumerate(zip(labels, COLOURS, strict=False)):
        lines += track.plot(scores.times_s, scores.values[:, scores.labels.index(label)], c=colour)
        track.axhline(thresholds[label], color=colour, linestyle=":", linewidth=1)
        top = 1 - _LANE_HEIGHT * lane
        for span in spans[label]:
            picture.axvspan(*span, top - _LANE_HEIGHT, top, color=colour, linewidth=0)
            picture.axvspan(*span, fill=False, edgecolor=colour, linewidth=1.2)
            track.axvspan(*span, color=colour, alpha=0.15, linewidth=0)
    names = [f"{label} ({len(spans[label])})" for label in labels]
    figure.legend(lines, names, loc="outside lower center", ncols=4, frameon=False)
    track.set(xlim=(start_s, scores.end_s), ylim=(-0.03, 1.03))
    track.set(xlabel="Time (s)", ylabel=SCORE_LABEL)
    return figure
