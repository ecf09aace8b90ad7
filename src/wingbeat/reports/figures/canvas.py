"""What all pictures share: colours, axes of frequency, and becoming a file."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec

import numpy as np
from matplotlib import colormaps, rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from numpy.typing import NDArray

from wingbeat.core.atomic import check_writable, write_atomically
from wingbeat.core.errors import OutputError
from wingbeat.core.signals import Floats
from wingbeat.core.wording import legible
from wingbeat.reports.figures.levels import above_usual_db

Arguments = ParamSpec("Arguments")

COLOURS = [colormaps["tab10"](index) for index in (0, 2, 1, 4, 9, 6, 8, 3, 5, 7)]
LEVEL_WORDS = "dB above the usual level"

_FORMATS = ("png", "svg", "pdf")
_LONGEST_NAME = 40


def new_figure(width_in: float, height_in: float) -> Figure:
    return Figure(figsize=(width_in, height_in), dpi=100, layout="constrained")


def render(
    form: str, draw: Callable[Arguments, Figure], *given: Arguments.args, **named: Arguments.kwargs
) -> bytes:
    """Draw with users' labels kept as text, whatever signs they hold."""
    with rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        draw(*given, **named).savefig(raw := io.BytesIO(), format=form)
    return raw.getvalue()


def as_png(draw: Callable[Arguments, Figure]) -> Callable[Arguments, bytes]:
    return lambda *given, **named: render("png", draw, *given, **named)


def check_picture_path(path: Path) -> None:
    if path.suffix.lower()[1:] not in _FORMATS:
        raise OutputError(f"{path} is no name for a picture. End it in .png, .svg or .pdf.")
    check_writable(path)


def save_picture(
    path: Path, draw: Callable[Arguments, Figure], *given: Arguments.args, **named: Arguments.kwargs
) -> Path:
    check_picture_path(path)
    picture = render(path.suffix.lower()[1:], draw, *given, **named)
    with write_atomically(path) as file:
        file.write(picture)
    return path


def shorten(name: str) -> str:
    name = legible(name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def log_ticks(axis: Axis) -> None:
    axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 3, 5)))
    axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axis.set_minor_formatter(ticker.NullFormatter())


def draw_power(
    axes: Axes,
    power: Floats,
    times_s: NDArray[np.float64],
    frequencies_hz: NDArray[np.float64],
    *,
    logarithmic: bool,
) -> QuadMesh:
    """Draw ``[band, frame]`` as `LEVEL_WORDS`."""
    power, frequencies_hz = power[frequencies_hz > 0], frequencies_hz[frequencies_hz > 0]
    levels_db = above_usual_db(power)
    top_db = max(12.0, float(np.percentile(levels_db, 99.8)))
    mesh = axes.pcolormesh(
        times_s,
        frequencies_hz / 1000,
        levels_db,
        cmap="gray_r",
        vmin=0,
        vmax=top_db,
        rasterized=True,
    )
    axes.set_ylabel("Frequency (kHz)")
    if logarithmic:
        axes.set_yscale("log")
        log_ticks(axes.yaxis)
    return mesh
