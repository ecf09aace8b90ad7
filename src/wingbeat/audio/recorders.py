"""What AudioMoth, GUANO, Song Meter and broadcast-WAV headers say."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import reduce

from wingbeat.audio.provenance import Provenance, parse_timestamp, stated
from wingbeat.audio.riff import subchunks
from wingbeat.core.recording import Position

_MOTH_TIME = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d) (\d\d)/(\d\d)/(\d{4})(?: \((UTC[^)]{0,8})\))? (?:by|during)"
)
_MOTH_DEVICE = re.compile(r"AudioMoth ([0-9A-F]{16})")
_WAMD_SERIAL, _WAMD_TIME, _WAMD_POSITION, _WAMD_EXPANSION = 2, 5, 6, 15
_DEGREES = re.compile(r"([+-]?\d+(?:\.\d+)?)[ ,]*([NSEW]?)")
_BEXT_DATE, _BEXT_TIME = slice(320, 330), slice(330, 338)
_MOST_EXPANSION = 1000


@dataclass(frozen=True)
class Header:
    """A time-expanded file plays ``expansion`` times slower than life."""

    provenance: Provenance
    is_audiomoth: bool = False
    expansion: int = 1
    real_rate_hz: int | None = None

    def rate_in_life(self, stored_hz: int) -> int:
        if self.expansion == 1:
            return stored_hz
        # The stored rate may have been rounded, or already put right by an editor.
        real_hz, scaled_hz = self.real_rate_hz or 0, stored_hz * self.expansion
        return real_hz if real_hz == stored_hz or abs(real_hz - scaled_hz) < 100 else scaled_hz


def from_chunks(chunks: Mapping[bytes, bytes]) -> Header:
    info = subchunks(chunks.get(b"INFO", b"")[4:], "<4sI", padded=True)
    wamd = subchunks(chunks.get(b"wamd", b""), "<HI", padded=False)
    words = _text(info.get(b"ICMT", b"")) + " " + _text(info.get(b"IART", b""))
    song_meter = stated(
        parse_timestamp(_text(wamd.get(_WAMD_TIME, b""))),
        _text(wamd.get(_WAMD_SERIAL, b"")),
        _position(_text(wamd.get(_WAMD_POSITION, b"")).partition(",")[2]),
    )
    expansion = int.from_bytes(wamd.get(_WAMD_EXPANSION, b"")[:2], "little")
    others = [song_meter, _broadcast(chunks.get(b"bext", b""))]
    return _combine(words, _guano(_text(chunks.get(b"guan", b""))), others, expansion)


def from_tags(tags: Mapping[str, str]) -> Header:
    """Converting a card to FLAC usually carries the recorder's comment along."""
    words = "\n".join(tags.values())
    return _combine(
        words, _guano(words[words.find("GUANO|") :]) if "GUANO|" in words else {}, [], 0
    )


def guano_chunk(provenance: Provenance) -> bytes:
    """The content of a ``guan`` chunk, which `from_chunks` and other programs read."""
    fields = {
        "GUANO|Version": "1.0",
        "Timestamp": provenance.start and provenance.start.isoformat(),
        "Serial": provenance.device_id and " ".join(provenance.device_id.split()),
        "Loc Position": provenance.position and "{} {}".format(*provenance.position),
    }
    text = "\n".join(f"{name}: {value}" for name, value in fields.items() if value)
    content = text.encode(errors="replace")
    return content + b"\n" * (len(content) % 2)


def _combine(words: str, guano: dict[str, str], others: list[Provenance], expansion: int) -> Header:
    device = _MOTH_DEVICE.search(words)
    moth = stated(_audiomoth_time(words), device and device[1])
    start, place = parse_timestamp(guano.get("timestamp", "")), guano.get("loc position", "")
    sources = [stated(start, guano.get("serial"), _position(place)), moth, *others]
    expansion = _whole(guano.get("te", "")) or expansion
    return Header(
        reduce(Provenance.filled_from, sources),
        bool(device or moth.start or guano.get("model") == "AudioMoth"),
        expansion if 1 <= expansion <= _MOST_EXPANSION else 1,
        _whole(guano.get("samplerate", "")),
    )


def _audiomoth_time(words: str) -> datetime | None:
    if not (parts := _MOTH_TIME.search(words)):
        return None
    clock, day, month, year, zone = parts.groups()
    return parse_timestamp(f"{year}-{month}-{day} {clock}{zone or 'Z'}")  # the first knew only UTC


def _broadcast(content: bytes) -> Provenance:
    return stated(parse_timestamp(f"{_text(content[_BEXT_DATE])} {_text(content[_BEXT_TIME])}"))


def _guano(text: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in text.splitlines())
    return {name.strip().lower(): value.strip() for name, _, value in pairs}


def _position(text: str) -> Position | None:
    found = [
        float(size) * (-1 if side in ("S", "W") else 1)
        for size, side in _DEGREES.findall(text[:200])
    ]
    return (found[0], found[1]) if len(found) > 1 else None


def _whole(text: str) -> int | None:
    digits = re.fullmatch(r"(\d{1,9})(?:\.0*)?", text)
    return int(digits[1]) if digits else None


def _text(raw: bytes) -> str:
    return raw.partition(b"\0")[0].decode(errors="replace")
