"""Cutting stretches out of a stream, and saving them as WAV."""

import struct
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from wingbeat.audio.provenance import Provenance
from wingbeat.audio.recorders import guano_chunk
from wingbeat.core.signals import Audio, Floats

MARGIN_S = 0.5
LONGEST_CLIP_S = 60.0


def clip_span_s(start_s: float, end_s: float) -> tuple[float, float]:
    """The stretch that is kept of an event."""
    first_s = max(0.0, start_s - MARGIN_S)
    return first_s, min(end_s + MARGIN_S, first_s + LONGEST_CLIP_S)


def cut_spans(
    blocks: Iterable[Floats],
    rate_hz: int,
    spans_s: Sequence[tuple[float, float]],
    *,
    first: int = 0,
) -> Iterator[tuple[int, Audio]]:
    """Yield each span's place and as much of its audio as there is, in one pass.

    ``first`` is the sample at which the blocks start.
    """
    bounds = [(round(start_s * rate_hz), round(end_s * rate_hz)) for start_s, end_s in spans_s]
    waiting = sorted(range(len(bounds)), key=bounds.__getitem__, reverse=True)
    growing: dict[int, list[Floats]] = {}
    for block in blocks:
        while waiting and bounds[waiting[-1]][0] < first + len(block):
            growing[waiting.pop()] = []
        for place in list(growing):
            start, end = bounds[place]
            growing[place].append(block[max(0, start - first) : end - first])
            if end <= first + len(block):
                yield place, Audio(np.concatenate(growing.pop(place)), rate_hz)
        first += len(block)
        if not (waiting or growing):
            return
    yield from ((place, Audio(np.concatenate(own), rate_hz)) for place, own in growing.items())
    yield from ((place, Audio(np.empty(0, np.float32), rate_hz)) for place in waiting)


def wav_bytes(audio: Audio, provenance: Provenance | None = None) -> bytes:
    """Give 16-bit WAV, turned down if it would clip, with what is known of it as GUANO."""
    scale = 32768 / max(1.0, float(np.abs(audio.samples).max(initial=0)))
    samples = np.round(audio.samples * scale).clip(-32768, 32767).astype("<i2")
    form = struct.pack("<HHIIHH", 1, 1, audio.rate_hz, 2 * audio.rate_hz, 2, 16)
    chunks = {b"fmt ": form, b"data": samples.tobytes()}
    if provenance and provenance != Provenance():
        chunks[b"guan"] = guano_chunk(provenance)
    body = b"".join(name + struct.pack("<I", len(own)) + own for name, own in chunks.items())
    return b"RIFF" + struct.pack("<I", 4 + len(body)) + b"WAVE" + body
