"""The bump wavelets of a filter bank."""

import numpy as np
from matplotlib.figure import Figure

from wingbeat.features.wavelet import bump, reach_s
from wingbeat.reports.figures.canvas import COLOURS, log_ticks, new_figure

_HIGHLIGHTED = 12


def draw_filters(centres_hz: np.ndarray, mu: float, sigma: float) -> Figure:
    """Draw the whole bank, and below it the middle wavelet in frequency and in time."""
    figure = new_figure(12, 6)
    panels = figure.subplot_mosaic([["bank", "bank"], ["frequency", "time"]])
    offsets = np.linspace(-1, 1, 201)
    gains = bump(offsets)
    ratios = 1 + offsets * sigma / mu
    highlight_every = max(1, len(centres_hz) // _HIGHLIGHTED)
    for index, centre_hz in enumerate(centres_hz):
        if index % highlight_every == 0:
            panels["bank"].plot(centre_hz * ratios, gains, c=COLOURS[0], linewidth=1.5, zorder=3)
        else:
            panels["bank"].plot(centre_hz * ratios, gains, c="0.8", linewidth=0.5)
    panels["bank"].set(xscale="log", xlabel="Frequency (Hz)", ylabel="Gain", xmargin=0.01)
    log_ticks(panels["bank"].xaxis)

    middle_hz = centres_hz[len(centres_hz) // 2]
    times_s = np.linspace(-0.4, 0.4, 4001) * reach_s(middle_hz, mu=mu, sigma=sigma)
    wavelet = np.exp(2j * np.pi * np.outer(times_s, middle_hz * ratios)) @ gains / gains.sum()
    panels["frequency"].plot(middle_hz * ratios, gains, color=COLOURS[0])
    panels["frequency"].set(xlabel="Frequency (Hz)", ylabel="Gain")
    panels["frequency"].set_title(f"The wavelet at {middle_hz:,.0f} Hz", fontsize=11)
    panels["time"].plot(1000 * times_s, wavelet.real, color=COLOURS[0], linewidth=0.5)
    panels["time"].plot(1000 * times_s, np.abs(wavelet), color=COLOURS[2])
    panels["time"].set(xlabel="Time (ms)", xmargin=0)
    panels["time"].set_title("Its real part and envelope", fontsize=11)
    figure.suptitle(f"{len(centres_hz)} bump wavelets with mu {mu:g} and sigma {sigma:g}")
    return figure
