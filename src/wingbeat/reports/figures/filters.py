"""The bump wavelets of a filter bank."""

from os import PathLike
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from wingbeat.core.errors import WingbeatError
from wingbeat.features.transform import BumpBands
from wingbeat.features.wavelet import bump, reach_s
from wingbeat.models.registry import ModelLike, load_model
from wingbeat.reports.figures.canvas import COLOURS, log_ticks, new_figure, save_picture

_MARKED = 12


def plot_filters(
    model: ModelLike | None = None,
    *,
    output: str | PathLike[str],
    mu: float = 3.0,
    sigma: float = 0.1,
    low_hz: float = 120.0,
    high_hz: float = 3600.0,
    bands: int = 256,
) -> Path:
    """Draw a model's wavelet filter bank or, without one, the bank with these settings."""
    if model is not None:
        loaded = load_model(model)
        if not isinstance(front := loaded.front_end, BumpBands):
            raise WingbeatError(f"{loaded.name} has no wavelets: its front end is {front.name}.")
        mu, sigma, bands = front.mu, front.sigma, front.bands
        low_hz, high_hz = front.low_hz, front.high_hz
    if not (0 < sigma < mu < np.inf and 0 < low_hz < high_hz < np.inf and 2 <= bands <= 1024):
        raise WingbeatError(
            "Sigma must lie between 0 and mu, the low frequency between 0 and the high one, and "
            "the bands from 2 to 1,024."
        )
    return save_picture(Path(output), _draw, np.geomspace(low_hz, high_hz, bands), mu, sigma)


def _draw(centres_hz: np.ndarray, mu: float, sigma: float) -> Figure:
    figure = new_figure(12, 6)
    panels = figure.subplot_mosaic([["bank", "bank"], ["frequency", "time"]])
    places = np.linspace(-1, 1, 201)
    gains, ratios = bump(places), 1 + places * sigma / mu
    every = max(1, len(centres_hz) // _MARKED)
    for index, centre_hz in enumerate(centres_hz):
        marked = index % every == 0
        colour, order = (COLOURS[0], 3) if marked else ("0.8", 2)
        panels["bank"].plot(
            centre_hz * ratios, gains, c=colour, linewidth=0.5 + marked, zorder=order
        )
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
