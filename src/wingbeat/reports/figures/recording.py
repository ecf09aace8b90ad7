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
from wingbeat.models.manifest import EventRule
from wingbeat.reports.figures.canvas import (
    COLOURS,
    LEVEL_WORDS,
    as_png,
    draw_power,
    new_figure,
    shorten,
)

Colours = dict[str, tuple[float, float, float, float]]
Track = tuple[str, list[Annotation]]

_COLUMNS = 1200
_SCALES, _OCTAVES = 256, 6
_NARROW_BAND_HZ = 8000
_NAMELESS = "(no name)"


def draw_recording(
    audio: Audio,
    start_s: float,
    title: str,
    tracks: Sequence[Track],
    scored: tuple[Scores, EventRule] | None,
) -> Figure:
    span = (start_s, start_s + audio.duration_s)
    heights = [1.2, 3, 3] + [0.3 + 0.3 * len(tracks)] * bool(tracks) + [1.3] * bool(scored)
    figure = new_figure(14, 1 + sum(heights) * 0.9)
    wave, fourier, wavelet, *rest = figure.subplots(
        len(heights), sharex=True, height_ratios=heights
    )
    _draw_waveform(wave, audio, start_s)
    meshes = [
        _draw_stft(fourier, audio, start_s, _COLUMNS),
        _draw_scalogram(wavelet, audio, start_s),
    ]
    for axes, mesh, name in zip((fourier, wavelet), meshes, ("STFT", "Wavelet"), strict=True):
        axes.set_ylabel(f"{name}\n{axes.get_ylabel()}")
        figure.colorbar(mesh, ax=axes, pad=0.01, label=LEVEL_WORDS)

    shown = [(name, [a for a in own if _meets(a.span_s or span, span)]) for name, own in tracks]
    counts = Counter(each.label or _NAMELESS for _, own in shown for each in own)
    names = [name for name, _ in counts.most_common()]
    if scored:
        names += [name for name in _best_labels(*scored, span) if name not in names]
    colours = dict(zip(names, COLOURS, strict=False))
    if tracks:
        _draw_tracks(rest[0], shown, colours, span)
    if scored:
        _draw_scores(rest[-1], *scored, colours)
    if colours:
        patches = [Patch(color=colour) for colour in colours.values()]
        texts = [shorten(name) for name in colours]
        figure.legend(patches, texts, loc="outside lower center", ncols=5, frameon=False)
    (rest or [wavelet])[-1].set(xlabel="Time (s)", xlim=span)
    figure.suptitle(legible(title))
    return figure


@as_png
def draw_clip(audio: Audio, start_s: float, marked: Span) -> Figure:
    figure = Figure(figsize=(3.8, 1.8), dpi=100)
    axes = figure.add_axes((0.12, 0.14, 0.86, 0.83))
    _draw_stft(axes, audio, start_s, _COLUMNS // 5)
    axes.axvspan(*marked, fill=False, edgecolor=COLOURS[2], linewidth=1.5)
    axes.set(ylabel="kHz", xlim=(start_s, start_s + audio.duration_s))
    if _NARROW_BAND_HZ < audio.rate_hz / 4 <= 24000:  # few audible calls reach higher
        axes.set_ylim(0, 11)
    axes.tick_params(labelsize=8)
    return figure


def _draw_waveform(axes: Axes, audio: Audio, start_s: float) -> None:
    firsts = np.unique(np.linspace(0, len(audio.samples) - 1, 2 * _COLUMNS).astype(int))
    lows, highs = (each.reduceat(audio.samples, firsts) for each in (np.minimum, np.maximum))
    axes.fill_between(start_s + firsts / audio.rate_hz, lows, highs, color="0.25", linewidth=0.5)
    axes.set_ylabel("Amplitude")


def _draw_stft(axes: Axes, audio: Audio, start_s: float, columns: int) -> QuadMesh:
    window = 512
    hop = min(window // 2, max(16, len(audio.samples) // columns))
    power = stft(audio.samples - audio.samples.mean(), window=window, hop=hop)
    firsts = np.arange(0, power.shape[1], max(1, power.shape[1] // columns))
    sizes = np.diff(firsts, append=power.shape[1])
    pooled = (np.add.reduceat(power, firsts, axis=1) / sizes).astype(np.float32)
    times_s = start_s + (firsts + (sizes - 1) / 2) * hop / audio.rate_hz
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
        for each in annotations:
            start_s, end_s = each.span_s or span
            colour = colours.get(each.label or _NAMELESS, "0.6")
            alpha = 0.75 if each.span_s else 0.25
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
    axes.set(ylim=(-0.03, 1.03), ylabel="Score\n(dotted: threshold)")


def _best_labels(scores: Scores, rule: EventRule, span: Span) -> list[str]:
    """Those that reach their threshold here, or else the one that comes nearest."""
    half_s = scores.step_s / 2
    here = (scores.times_s + half_s >= span[0]) & (scores.times_s - half_s <= span[1])
    peaks = dict(zip(scores.labels, scores.values[here].max(axis=0, initial=0), strict=True))
    ranked = sorted(peaks, key=lambda label: -peaks[label])
    return [label for label in ranked if peaks[label] >= rule.thresholds[label]] or ranked[:1]


def _meets(one: Span, other: Span) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]
