"""A recording's scalogram, with the model's scores and detections on it."""

import math
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from os import PathLike
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from wingbeat.audio.source import open_audio
from wingbeat.core.atomic import write_atomically
from wingbeat.core.events import Detection
from wingbeat.core.signals import Floats, Scores
from wingbeat.core.wording import legible
from wingbeat.features.embedder import Embedder
from wingbeat.features.front_end import FrontEnd
from wingbeat.features.patches import StftPatches
from wingbeat.features.transform import WaveletTransform
from wingbeat.inference.pipeline import kept_power, model_tiles, score_tile
from wingbeat.models.model import Model
from wingbeat.models.registry import ModelLike, load_model
from wingbeat.reports.figures.canvas import COLOURS, LEVEL_WORDS, as_png, draw_power, new_figure

MOST_PAGES = 10

_PAGE_STEPS, _PAGE_WINDOWS = 300, 10
_MOST_LABELS = 8


def plot_detections(
    path: str | PathLike[str],
    detections: list[Detection],
    model: ModelLike | None = None,
    *,
    output: str | PathLike[str],
    threshold: float | None = None,
) -> list[Path]:
    """Draw a recording to the PNG file ``output``, and give the files written.

    A picture holds 300 scores, usually 30 s. A longer recording gives the `MOST_PAGES` stretches
    with the best detections, each but the first with its start time added to its name.
    """
    loaded, target = load_model(model), Path(output)
    thresholds = loaded.rule.with_threshold(threshold).thresholds
    written = []
    for power, scores in _pages(path, loaded, detections):
        suffix = f"-{scores.first_frame * scores.step_s:05.0f}s" if scores.first_frame else ""
        written.append(target.with_stem(target.stem + suffix))
        with write_atomically(written[-1]) as file:
            file.write(_draw(power, scores, detections, thresholds, loaded, Path(path).name))
    return written


def _pages(
    path: str | PathLike[str], model: Model, detections: list[Detection]
) -> Iterator[tuple[Floats, Scores]]:
    front, view = model.front_end, _view(model)
    steps = math.gcd(_PAGE_STEPS if view is front else _PAGE_WINDOWS, model.manifest.tile_steps)
    firsts = sorted(page * steps for page in _best_pages(detections, steps * front.step_s))
    with open_audio(path) as source:
        for tile in model_tiles(source, model):
            stop = -(-tile.end_sample // front.step)
            if here := [first for first in firsts if tile.first_frame <= first < stop]:
                power = front.power(tile.samples)
                scores = score_tile(tile, power, model)
                power = kept_power(tile, power if view is front else view.power(tile.samples), view)
            for first in here:
                start = first - tile.first_frame
                values = scores.values[start : start + steps]
                end = min(tile.end_sample, (first + steps) * front.step)
                page = replace(scores, values=values, first_frame=first, end_sample=end)
                yield power[:, start * view.stride : (start + steps) * view.stride], page
            if stop > firsts[-1]:
                return


def _view(model: Model) -> FrontEnd:
    """Embeddings make no picture, so a scalogram on the same steps stands in."""
    if not isinstance(front := model.front_end, Embedder):
        return front
    frames = next(count for count in range(150, 0, -1) if front.step % count == 0)
    low_hz = max(front.low_hz, front.high_hz / 100)
    shape = 160, front.step // frames, frames, 0
    return WaveletTransform(front.rate_hz, low_hz, 0.95 * front.high_hz, *shape, mu=3.0, sigma=0.1)


def picture_names(files: list[Path]) -> list[Path]:
    """Mirror the recordings' folders, so that namesakes from two sites keep a picture each."""
    parts = [Path(os.path.normpath(file.absolute())).parts for file in files]
    levels = zip(*(own[:-1] for own in parts), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [Path(*(p.strip(":\\/") for p in own[shared:-1]), own[-1] + ".png") for own in parts]


def _best_pages(detections: list[Detection], page_s: float) -> set[int]:
    pages: dict[int, None] = {}
    for found in sorted(detections, key=lambda found: -found.score):
        first, last = int(found.start_s / page_s + 1e-9), int(found.end_s / page_s - 1e-9)
        pages.update(dict.fromkeys(range(first, last + 1)))
    return set(list(pages)[:MOST_PAGES]) or {0}


@as_png
def _draw(
    power: Floats,
    scores: Scores,
    detections: list[Detection],
    thresholds: dict[str, float],
    model: Model,
    name: str,
) -> Figure:
    figure, front = new_figure(14, 6.5), _view(model)
    figure.suptitle(legible(f"{name}, scanned with {model.name}"))
    picture, track = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    start_s = scores.first_frame * scores.step_s
    times_s = start_s + np.arange(power.shape[1]) * front.hop / front.rate_hz
    mesh = draw_power(
        picture, power[: front.bands], times_s, front.frequencies_hz,
        logarithmic=not isinstance(front, StftPatches),
    )  # fmt: skip
    figure.colorbar(mesh, ax=picture, pad=0.01, label=LEVEL_WORDS)

    here = [each for each in detections if each.start_s < scores.end_s and each.end_s > start_s]
    counts = Counter(each.label for each in here)
    shown = [label for label, _ in counts.most_common(_MOST_LABELS)]
    shown = shown or [scores.labels[scores.values.max(axis=0).argmax()]]
    lines = []
    for lane, (label, colour) in enumerate(zip(shown, COLOURS, strict=False)):
        lines += track.plot(scores.times_s, scores.values[:, scores.labels.index(label)], c=colour)
        track.axhline(thresholds[label], color=colour, linestyle=":", linewidth=1)
        for found in (each for each in here if each.label == label):
            span, top = (found.start_s, found.end_s), 1 - 0.03 * lane
            picture.axvspan(*span, top - 0.03, top, color=colour, linewidth=0)
            picture.axvspan(*span, fill=False, edgecolor=colour, linewidth=1.2)
            track.axvspan(*span, color=colour, alpha=0.15, linewidth=0)
    names = [f"{label} ({counts[label]})" for label in shown]
    figure.legend(lines, names, loc="outside lower center", ncols=4, frameon=False)
    track.set(xlim=(start_s, scores.end_s), ylim=(-0.03, 1.03), xlabel="Time (s)")
    track.set_ylabel("Score\n(dotted: threshold)")
    return figure
