"""PCM and floating-point WAV, read straight into NumPy: many times faster than a decoder."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO

import numpy as np

from wingbeat.audio import triggered
from wingbeat.audio.riff import Riff
from wingbeat.core.signals import Floats

_PCM = 1
_FLOAT = 3
_EXTENSIBLE = 0xFFFE
_SAMPLE_BYTES = {_PCM: (1, 2, 3, 4), _FLOAT: (4, 8)}
_BLOCK_SAMPLES = 1 << 17


@dataclass(frozen=True)
class WavLayout:
    """Where a WAV's samples lie and how they are stored."""

    rate_hz: int
    channels: int
    sample_bytes: int
    is_float: bool
    offset: int
    frames: int
    promised_frames: int | None

    def without_first(self, frames: int) -> "WavLayout":
        offset = self.offset + frames * self.channels * self.sample_bytes
        return replace(self, offset=offset, frames=self.frames - frames)


def describe(riff: Riff) -> WavLayout | None:
    """Give the layout of plain samples. Any other coding is None, and goes to the decoder."""
    fmt = riff.chunks.get(b"fmt ", b"")
    if len(fmt) < 16:
        return None
    encoding, channels, rate_hz, _, frame_bytes, bits = struct.unpack_from("<HHIIHH", fmt)
    if encoding == _EXTENSIBLE:
        encoding = int.from_bytes(fmt[24:26], "little")
    sample_bytes = (bits + 7) // 8
    if sample_bytes not in _SAMPLE_BYTES.get(encoding, ()):
        return None
    if channels == 0 or frame_bytes != channels * sample_bytes:
        return None
    return WavLayout(
        rate_hz=rate_hz,
        channels=channels,
        sample_bytes=sample_bytes,
        is_float=encoding == _FLOAT,
        offset=riff.offset,
        frames=riff.data_bytes // frame_bytes,
        promised_frames=None if riff.promised_bytes is None else riff.promised_bytes // frame_bytes,
    )


def read_blocks(
    file: BinaryIO, layout: WavLayout, on_gap: Callable[[int], None] | None = None
) -> Iterator[Floats]:
    """Yield the samples in blocks of ``[channel, sample]``.

    With ``on_gap``, AudioMoth's dropped silences are put back, and it is told their lengths.
    """
    pieces: Iterator[bytes | int] = _read_pieces(file, layout, first_bytes=0)
    if on_gap and (layout.channels, layout.sample_bytes, layout.offset % 2) == (1, 2, 0):
        to_boundary = -layout.offset % triggered.BLOCK_BYTES
        pieces = triggered.restore_gaps(_read_pieces(file, layout, first_bytes=to_boundary))
    for piece in pieces:
        if isinstance(piece, bytes) and piece:
            yield to_floats(piece, layout).reshape(-1, layout.channels).T
        elif on_gap and isinstance(piece, int):
            on_gap(piece)
            for first in range(0, piece, _BLOCK_SAMPLES):
                yield np.zeros((1, min(_BLOCK_SAMPLES, piece - first)), np.float32)


def _read_pieces(file: BinaryIO, layout: WavLayout, *, first_bytes: int) -> Iterator[bytes]:
    frame_bytes = layout.channels * layout.sample_bytes
    usual_bytes = max(1, _BLOCK_SAMPLES // layout.channels) * frame_bytes
    left_bytes = layout.frames * frame_bytes
    wanted_bytes = min(first_bytes or usual_bytes, left_bytes)
    file.seek(layout.offset)
    while wanted_bytes:
        raw = file.read(wanted_bytes)
        if len(raw) < wanted_bytes:
            raise OSError("the file shrank while it was being read")
        yield raw
        left_bytes -= wanted_bytes
        wanted_bytes = min(usual_bytes, left_bytes)


def to_floats(raw: bytes, layout: WavLayout) -> Floats:
    """Convert stored samples to float32, with full scale at 1."""
    size = layout.sample_bytes
    if layout.is_float:
        return np.frombuffer(raw, f"<f{size}").astype(np.float32)
    if size == 1:
        return (np.frombuffer(raw, np.uint8).astype(np.float32) - 128) / np.float32(128)
    if size == 3:
        # Read each sample with the byte before it as 32 bits, then shift that byte out.
        integers = np.ndarray(len(raw) // 3, "<i4", b"\0" + raw, strides=(3,)) >> 8
    else:
        integers = np.frombuffer(raw, f"<i{size}")
    samples: Floats = np.multiply(integers, np.float32(2.0 ** (1 - 8 * size)), dtype=np.float32)
    return samples
