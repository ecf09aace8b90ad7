"""The chunks of a WAV file, including those that a recorder never finished."""

import io
import re
import struct
from dataclasses import dataclass
from typing import BinaryIO

_UNKNOWN_SIZE = 0xFFFFFFFF
_MOST_CHUNKS = 1000
_KEPT = (b"fmt ", b"ds64", b"LIST", b"guan", b"wamd", b"bext")
_LARGEST_KEPT_BYTES = 1 << 20
# Tags and padding after the samples are shorter than this; more is sound that the header omits.
_LEAST_OMITTED_BYTES = 2048
_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")


@dataclass(frozen=True)
class Riff:
    """``promised_bytes`` is None if the size of the samples was never filled in."""

    chunks: dict[bytes, bytes]
    offset: int
    data_bytes: int
    promised_bytes: int | None
    is_streamed: bool = False


def read_riff(file: BinaryIO) -> Riff | None:
    """Give None for anything but a WAV, RF64 or BW64 file with a chunk of samples."""
    end = file.seek(0, io.SEEK_END)
    file.seek(0)
    head = file.read(12)
    if head[:4] not in (b"RIFF", b"RF64", b"BW64") or head[8:] != b"WAVE":
        return None
    chunks: dict[bytes, bytes] = {}
    if (stated := _walk(file, end, chunks)) is None:
        return None
    offset = file.tell()
    present = end - offset
    if stated == _UNKNOWN_SIZE and len(chunks.get(b"ds64", b"")) >= 16:
        stated = int.from_bytes(chunks[b"ds64"][8:16], "little")
    # A recorder that lost power, or wrote to a pipe, never came back to fill in the size.
    if stated == _UNKNOWN_SIZE or (stated == 0 and not _chunk_at(file, offset, end)):
        return Riff(chunks, offset, present, None, is_streamed=stated == _UNKNOWN_SIZE)
    stated += max(0, present - stated) >> 32 << 32  # past 4 GB the size wraps round
    after = offset + stated
    # Some writers leave out the byte that pads an odd chunk.
    if any(_chunk_at(file, place, end) for place in (after + stated % 2, after)):
        _walk(file, end, chunks)
    elif end - after >= _LEAST_OMITTED_BYTES and _holds_sound(file, after):
        return Riff(chunks, offset, present, None)  # it updated the size only now and then
    return Riff(chunks, offset, min(stated, present), stated)


def subchunks(content: bytes, header: str, *, padded: bool) -> dict[bytes | int, bytes]:
    """Split fields that each start with a name and a size, in the `struct` form ``header``."""
    fields: dict[bytes | int, bytes] = {}
    place, length = 0, struct.calcsize(header)
    while place + length <= len(content) and len(fields) < _MOST_CHUNKS:
        name, size = struct.unpack_from(header, content, place)
        fields.setdefault(name, content[place + length : place + length + size])
        place += length + size + (padded and size % 2)
    return fields


def _walk(file: BinaryIO, end: int, chunks: dict[bytes, bytes]) -> int | None:
    """Collect chunks up to the samples, and give their stated size."""
    for _ in range(_MOST_CHUNKS):
        if len(header := file.read(8)) < 8:
            break
        name, size = struct.unpack("<4sI", header)
        if name == b"data":
            return int(size)
        after = file.tell() + size
        if name in _KEPT and size <= _LARGEST_KEPT_BYTES:
            content = file.read(size)
            chunks.setdefault(content[:4] if name == b"LIST" else name, content)
        if size % 2 == 0 or not _chunk_at(file, after, end, any_size=True):
            file.seek(min(after + size % 2, end))
    return None


def _chunk_at(file: BinaryIO, place: int, end: int, *, any_size: bool = False) -> bool:
    """If one starts there, leave the file there."""
    if place + 8 > end:
        return False
    file.seek(place)
    name, size = struct.unpack("<4sI", file.read(8))
    file.seek(place)
    return bool(_NAME.fullmatch(name)) and (any_size or place + 8 + size <= end)


def _holds_sound(file: BinaryIO, place: int) -> bool:
    """Space that was set aside and never written is all one value."""
    file.seek(place)
    tail = file.read(_LEAST_OMITTED_BYTES)
    return len(set(tail)) > 1 and not tail.lstrip(b"\0").startswith((b"ID3", b"TAG", b"APETAGEX"))
