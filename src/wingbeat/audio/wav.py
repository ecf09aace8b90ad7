"""PCM and floating-point WAV, read straight into NumPy: many times faster than a decoder."""

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from wingbeat.core.signals import Floats

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_SAMPLE_BYTES = {_PCM: (1, 2, 3, 4), _FLOAT: (4, 8)}
_UNKNOWN_SIZE = 0xFFFFFFFF
_MOST_CHUNKS = 1000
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


def read_layout(file: BinaryIO) -> WavLayout | None:
    """Read the header of a plain WAV. Anything else gives None, and goes to the decoder."""
    head = file.read(12)
    if head[:4] != b"RIFF" or head[8:] != b"WAVE":
        return None
    form = b""
    for _ in range(_MOST_CHUNKS):
        header = file.read(8)
        if len(header) < 8:
            break
        name, size = struct.unpack("<4sI", header)
        start = file.tell()
        if name == b"data":
            return _describe(form, start, size, os.fstat(file.fileno()).st_size - start)
        if name == b"fmt ":
            form = file.read(min(size, 40))
        file.seek(start + size + size % 2)
    return None


def _describe(form: bytes, offset: int, stated_bytes: int, present_bytes: int) -> WavLayout | None:
    if len(form) < 16:
        return None
    encoding, channels, rate_hz, _, frame_bytes, bits = struct.unpack_from("<HHIIHH", form)
    if encoding == _EXTENSIBLE:
        encoding = int.from_bytes(form[24:26], "little")
    sample_bytes = -(-bits // 8)
    if sample_bytes not in _SAMPLE_BYTES.get(encoding, ()):
        return None
    if channels == 0 or frame_bytes != channels * sample_bytes:
        return None
    # A recorder that lost power, or wrote to a pipe, never came back to fill in the size.
    unfinished = stated_bytes in (0, _UNKNOWN_SIZE)
    # Past 4 GB the size field wraps round.
    stated_bytes += max(0, present_bytes - stated_bytes) >> 32 << 32
    return WavLayout(
        rate_hz=rate_hz,
        channels=channels,
        sample_bytes=sample_bytes,
        is_float=encoding == _FLOAT,
        offset=offset,
        frames=(present_bytes if unfinished else min(stated_bytes, present_bytes)) // frame_bytes,
        promised_frames=None if unfinished else stated_bytes // frame_bytes,
    )


def read_blocks(file: BinaryIO, layout: WavLayout) -> Iterator[Floats]:
    """Yield the samples in blocks of ``[channel, sample]``."""
    frame_bytes = layout.channels * layout.sample_bytes
    block_frames = max(1, _BLOCK_SAMPLES // layout.channels)
    file.seek(layout.offset)
    for first in range(0, layout.frames, block_frames):
        wanted_bytes = min(block_frames, layout.frames - first) * frame_bytes
        raw = file.read(wanted_bytes)
        if len(raw) < wanted_bytes:
            raise OSError("the file shrank while it was being read")
        yield _to_floats(raw, layout).reshape(-1, layout.channels).T


def _to_floats(raw: bytes, layout: WavLayout) -> Floats:
    size = layout.sample_bytes
    if layout.is_float:
        return np.frombuffer(raw, f"<f{size}").astype(np.float32)
    if size == 1:
        return (np.frombuffer(raw, np.uint8).astype(np.float32) - 128) / np.float32(128)
    if size == 3:
        # Read each sample with the byte before it as 32 bits, then shift that byte out.
        whole = np.ndarray(len(raw) // 3, "<i4", b"\0" + raw, strides=(3,)) >> 8
    else:
        whole = np.frombuffer(raw, f"<i{size}")
    samples: Floats = whole.astype(np.float32)
    samples *= np.float32(2.0 ** (1 - 8 * size))
    return samples
