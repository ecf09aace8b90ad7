"""A stretch of a recording as waveform, spectrogram and scalogram, with labels and scores."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from wingbeat.core.events import Annotation
from wingbeat.core.recording import Span
from wingbeat.core.signals import Audio, Scores
from wingbeat.core.wording import legible
from wingbeat.features.fourier import stft
from wingbeat.features.wavelet import scalogram
from wingbeat.metrics.matching import overlaps
from wingbeat.models.manifest import EventRule
from wingbeat.reports.figures.canvas import (
    COLOURS,
    LEVEL_LABEL,
    SCORE_LABEL,
    as_png,
    draw_power,
    new_figure,
    shorten,
)

Colours = dict[str, tuple[float, float, float, float]]
Track = tuple[str, list[Annotation]]

_COLUMNS = 1200
_SCALES = 256
_OCTAVES = 6
_NAMELESS = "(no name)"


def draw_recording(
    audio: Audio,
    start_s: float,
    title: str,
    tracks: Sequence[Track],
    scored: tuple[Scores, EventRule] | None,
) -> Figure:
    """Draw the audio, and below it a lane for each of the named ``tracks`` and a model's scores."""
    span = (start_s, start_s + audio.duration_s)
    heights = [1.2, 3, 3]
    if tracks:
        heights.append(0.3 + 0.3 * len(tracks))
    if scored:
        heights.append(1.3)
    figure = new_figure(14, 1 + sum(heights) * 0.9)
    panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    waveform, fourier, wavelet = panels[:3]
    _draw_waveform(waveform, audio, start_s)
    stft_mesh = _draw_stft(fourier, audio, start_s, _COLUMNS)
    wavelet_mesh = _draw_scalogram(wavelet, audio, start_s)
    for axes, mesh, name in ((fourier, stft_mesh, "STFT"), (wavelet, wavelet_mesh, "Wavelet")):
        axes.set_ylabel(f"{name}\n{axes.get_ylabel()}")
        figure.colorbar(mesh, ax=axes, pad=0.01, label=LEVEL_LABEL)

    tracks = [(name, _in_span(annotations, span)) for name, annotations in tracks]
    counts = Counter(a.label or _NAMELESS for _, annotations in tracks for a in annotations)
    labels = [label for label, _ in counts.most_common()]
    if scored:
        labels += [label for label in _best_labels(*scored, span) if label not in labels]
    colours = dict(zip(labels, COLOURS, strict=False))
    if tracks:
        _draw_tracks(panels[3], tracks, colours, span)
    if scored:
        _draw_scores(panels[-1], *scored, colours)
    if colours:
        patches = [Patch(color=colour) for colour in colours.values()]
        texts = [shorten(label) for label in colours]
        figure.legend(patches, texts, loc="outside lower center", ncols=5, frameon=False)
    panels[-1].set(xlabel="Time (s)", xlim=span)
    figure.suptitle(legible(title))
    return figure


@as_png
def draw_clip(audio: Audio, start_s: float, marked: Span) -> Figure:
    """Draw a small spectrogram of audio from ``start_s``, with a box around ``marked``."""
    figure = Figure(figsize=(3.8, 1.8), dpi=100)
    axes = figure.add_axes((0.12, 0.14, 0.86, 0.83))
    _draw_stft(axes, audio, start_s, _COLUMNS // 5)
    axes.axvspan(*marked, fill=False, edgecolor=COLOURS[2], linewidth=1.5)
    axes.set(ylabel="kHz", xlim=(start_s, start_s + audio.duration_s))
    if 32_000 < audio.rate_hz <= 96_000:  # few audible calls reach higher
        axes.set_ylim(0, 11)
    axes.tick_params(labelsize=8)
    return figure


def _draw_waveform(axes: Axes, audio: Audio, start_s: float) -> None:
    starts = np.unique(np.linspace(0, len(audio.samples) - 1, 2 * _COLUMNS).astype(int))
    lows = np.minimum.reduceat(audio.samples, starts)
    highs = np.maximum.reduceat(audio.samples, starts)
    axes.fill_between(start_s + starts / audio.rate_hz, lows, highs, color="0.25", linewidth=0.5)
    axes.set_ylabel("Amplitude")


def _draw_stft(axes: Axes, audio: Audio, start_s: float, columns: int) -> QuadMesh:
    window = 512
    hop = min(window // 2, max(16, len(audio.samples) // columns))
    power = stft(audio.samples - audio.samples.mean(), window=window, hop=hop)
    starts = np.arange(0, power.shape[1], max(1, power.shape[1] // columns))
    sizes = np.diff(starts, append=power.shape[1])
    pooled = (np.add.reduceat(power, starts, axis=1) / sizes).astype(np.float32)
    times_s = start_s + (starts + (sizes - 1) / 2) * hop / audio.rate_hz
    frequencies_hz = np.fft.rfftfreq(window, 1 / audio.rate_hz).astype(np.float64)
    return draw_power(axes, pooled, times_s, frequencies_hz, logarithmic=False)


def _draw_scalogram(axes: Axes, audio: Audio, start_s: float) -> QuadMesh:
    high_hz = 0.45 * audio.rate_hz
    picture = scalogram(
        audio.samples - audio.samples.mean(),
        audio.rate_hz,
        frequencies_hz=np.geomspace(high_hz / 2**_OCTAVES, high_hz, _SCALES),
        hop=1 << max(4, (len(audio.samples) // _COLUMNS).bit_length() - 1),
    )
    times_s = start_s + picture.times_s
    return draw_power(axes, picture.power, times_s, picture.frequencies_hz, logarithmic=True)


def _draw_tracks(axes: Axes, tracks: Sequence[Track], colours: Colours, span: Span) -> None:
    for lane, (_, annotations) in enumerate(tracks):
        for annotation in annotations:
            start_s, end_s = annotation.span_s or span
            colour = colours.get(annotation.label or _NAMELESS, "0.6")
            alpha = 0.75 if annotation.span_s else 0.25
            axes.broken_barh(
                [(start_s, end_s - start_s)], (lane - 0.35, 0.7), color=colour, alpha=alpha
            )
    axes.set_yticks(range(len(tracks)), [shorten(name)[:20] for name, _ in tracks])
    axes.set_ylim(len(tracks) - 0.5, -0.5)


def _draw_scores(axes: Axes, scores: Scores, rule: EventRule, colours: Colours) -> None:
    edges_s = (scores.first_frame + np.arange(len(scores.values) + 1)) * scores.step_s
    for label, values in zip(scores.labels, scores.values.T, strict=True):
        if label in colours:
            axes.stairs(values, edges_s, color=colours[label], baseline=None, linewidth=1.3)
            axes.axhline(rule.thresholds[label], color=colours[label], linestyle=":", linewidth=1)
    axes.set(ylim=(-0.03, 1.03), ylabel=SCORE_LABEL)


def _best_labels(scores: Scores, rule: EventRule, span: Span) -> list[str]:
    """Give the labels that reach their threshold in the span, or else the highest one."""
    half_s = scores.step_s / 2
    is_shown = (scores.times_s + half_s >= span[0]) & (scores.times_s - half_s <= span[1])
    peaks = dict(zip(scores.labels, scores.values[is_shown].max(axis=0, initial=0), strict=True))
    ranked = sorted(peaks, key=lambda label: -peaks[label])
    return [label for label in ranked if peaks[label] >= rule.thresholds[label]] or ranked[:1]


def _in_span(annotations: list[Annotation], span: Span) -> list[Annotation]:
    spans = [annotation.span_s or span for annotation in annotations]
    return [annotations[index] for index, _ in sorted(overlaps(spans, [span]))]
