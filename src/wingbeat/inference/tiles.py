"""Cutting a stream into overlapping tiles on a fixed grid."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from wingbeat.core.signals import Floats


@dataclass(frozen=True)
class TileGrid:
    """Tiles of ``tile_frames`` frames of ``hop`` samples, with context on each side."""

    hop: int
    tile_frames: int
    context_frames: int


@dataclass(frozen=True, eq=False)
class Tile:
    """A stretch of audio and as much of its context as the recording has.

    The stretch starts at frame ``first_frame`` of the recording and ends at ``end_sample``.
    ``kept_frames`` picks it from the frames of ``samples``.
    """

    samples: Floats
    first_frame: int
    end_sample: int
    kept_frames: slice


def cut_tiles(blocks: Iterable[Floats], grid: TileGrid) -> Iterator[Tile]:
    """Yield each tile as soon as its context has arrived. Block sizes change nothing."""
    step = grid.tile_frames * grid.hop
    context = grid.context_frames * grid.hop
    held: list[Floats] = []
    held_from = 0  # these three count samples from the start of the recording
    arrived = 0
    start = 0

    def cut() -> Tile:
        nonlocal held, held_from, start
        samples = held[0] if len(held) == 1 else np.concatenate(held)
        end = min(start + step, arrived)
        kept = slice((start - held_from) // grid.hop, math.ceil((end - held_from) / grid.hop))
        tile = Tile(samples[: end + context - held_from], start // grid.hop, end, kept)
        start += step
        keep_from = max(0, start - context)
        held = [samples[keep_from - held_from :]]
        held_from = keep_from
        return tile

    for block in blocks:
        held.append(block)
        arrived += len(block)
        while arrived >= start + step + context:
            yield cut()
    while start < arrived:
        yield cut()
