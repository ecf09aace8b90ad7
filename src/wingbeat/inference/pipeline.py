"""The one way through: blocks, resampling, tiles, front end, network, scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wingbeat.audio.resample import resample
from wingbeat.audio.source import AudioSource
from wingbeat.core.errors import AudioError
from wingbeat.core.parallel import map_in_threads
from wingbeat.core.runtime import single_threaded_blas
from wingbeat.core.signals import Floats, Scores
from wingbeat.features.embedding import EmbeddingFrontEnd
from wingbeat.features.front_end import FrontEnd
from wingbeat.inference.tiles import Grid, Tile, cut_tiles
from wingbeat.models.model import Model

_TILE_SAMPLES = 3_000_000
_TILE_VALUES = 7_000_000
_TILE_STEPS = (1200, 900, 600, 300, 150, 100, 60, 30, 15, 10, 6, 4, 2)  # they fit pictures' pages


def stream_scores(source: AudioSource, model: Model, *, threads: int = 1) -> Iterator[Scores]:
    """Yield a recording's scores tile by tile, in constant memory."""

    def score(tile: Tile) -> Scores:
        # A triggered recorder's night is nearly all gaps.
        is_blank = not (tile.samples[::1009].any() or tile.samples.any())
        if is_blank and not isinstance(model.front_end, EmbeddingFrontEnd):
            own = tile.own_frames
            return _placed(np.zeros((own.stop - own.start, len(model.labels)), "f4"), tile, model)
        return score_tile(tile, model.front_end.power(tile.samples), model)

    # Starting threads would cost a short clip more than scoring it.
    tile_s = model.manifest.tile_steps * model.front_end.step_s
    threads = min(threads, model.front_end.most_threads, 1 + int(source.expected_s / tile_s))
    with single_threaded_blas():
        yield from map_in_threads(score, model_tiles(source, model), threads=threads)


def score_tile(tile: Tile, power: Floats, model: Model) -> Scores:
    scores = _placed(model.score_power(power)[tile.own_frames], tile, model)
    if isinstance(model.front_end, EmbeddingFrontEnd):
        return replace(scores, embeddings=power.T[tile.own_frames])
    return scores


def _placed(values: Floats, tile: Tile, model: Model) -> Scores:
    step = model.front_end.step
    return Scores(values, model.labels, step, model.rate_hz, tile.end_sample, tile.first_frame)


def tile_steps(front_end: FrontEnd, *, values_a_step: int = 1) -> int:
    """Long tiles waste less work on context. Memory sets the limit: that of the samples, or of
    the values in the classifier's widest layer.
    """
    most = min(_TILE_SAMPLES // front_end.step, _TILE_VALUES // values_a_step)
    return next((steps for steps in _TILE_STEPS if steps <= most), 1)


def model_tiles(source: AudioSource, model: Model) -> Iterator[Tile]:
    manifest = model.manifest
    return stream_tiles(source, model.front_end, manifest.tile_steps, manifest.network_steps)


def stream_tiles(
    source: AudioSource, front_end: FrontEnd, steps: int, network_steps: int
) -> Iterator[Tile]:
    """Cut a recording into tiles with all the context that the front end and network need."""
    check_band(source, front_end)
    grid = Grid(front_end.step, steps, front_end.context_steps + network_steps)
    tile = None
    for tile in cut_tiles(resample(source, from_hz=source.rate_hz, to_hz=front_end.rate_hz), grid):
        yield tile
    if tile is None:
        raise AudioError(f"{source.name} is only {source.samples_read} samples long. Leave it out.")


def own_power(tile: Tile, power: Floats, front_end: FrontEnd) -> Floats:
    """Drop the context from a tile's power."""
    own = tile.own_frames
    return power[:, own.start * front_end.stride : own.stop * front_end.stride]


def check_band(source: AudioSource, front_end: FrontEnd) -> None:
    top_hz = source.rate_hz / 2
    share = (top_hz - front_end.low_hz) / (front_end.high_hz - front_end.low_hz)
    listens = f"this model listens up to {front_end.high_hz / 1000:.3g} kHz"
    if share < front_end.least_band_share:
        raise AudioError(
            f"{source.name} was recorded at {source.rate_hz / 1000:g} kHz, so it holds nothing "
            f"above {top_hz / 1000:g} kHz, but {listens}. Train one on recordings like it."
        )
    if share < 2 * front_end.least_band_share:
        source.note(f"holds nothing above {top_hz / 1000:g} kHz, while {listens}")
