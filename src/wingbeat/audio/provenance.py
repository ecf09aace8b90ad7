"""When, where and by which device a recording was made. What is not stated stays unknown."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone

from wingbeat.core.recording import Position

_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-]?)\s*(\d\d?)(?::?([0-5]\d))?(?::00)?", re.IGNORECASE)
_CLOCK = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(\D?)(\d\d)\2(\d\d)(?:[T_$ -]|\s+at\s+)?"
    r"(\d\d)([-_:.h]?)(\d\d)(?:\6|m)(\d\d)(?:[.,](\d+))?(?!\d)"
)
# In a name, "-1" and "_0700" are more often a take's number than an offset.
_ZONE_IN_NAME = re.compile(r"[_ ]?\(?(Z|UTC(?![+-])|(?:UTC)?[+-][01]\d:?(?:00|30|45))(?![^\W_])")
_DEVICE_IN_NAME = re.compile(r"(?:(?:S4[AUZ]|SM[34AMU]|2M[AMU])\d{5}|24[0-9A-F]{14})(?=[_-])")
_POSITION_IN_NAME = re.compile(r"\[([+-]?\d+\.\d+)[ ,]+([+-]?\d+\.\d+)\]")
# Early AudioMoths wrote Unix time in hexadecimal. These are the years in which they were in use.
_HEXADECIMAL_NAME = re.compile(r"(?=.*[A-F])(?:5[89A-F]|6[0-3])[0-9A-F]{6}")


@dataclass(frozen=True, slots=True)
class Provenance:
    """``start`` has no ``tzinfo`` if the recorder named no zone."""

    start: datetime | None = None
    device_id: str | None = None
    position: Position | None = None
    clock_unset: bool = False

    def filled_from(self, other: "Provenance") -> "Provenance":
        start = self.start or other.start
        if start and other.start and start == other.start.replace(tzinfo=None):
            start = other.start  # the same reading of the clock, with its zone
        device_id, position = self.device_id or other.device_id, self.position or other.position
        unset = (self.clock_unset or other.clock_unset) and start is None
        return Provenance(start, device_id, position, unset)


def stated(
    start: datetime | None, device_id: str | None = None, position: Position | None = None
) -> Provenance:
    """Keep what a recorder states, but not the defaults that it has before it is set."""
    found = Provenance(start, (device_id or "").strip()[:100] or None, position)
    if start and (start.year <= 1980 or (start.year, start.month) == (2000, 1)):
        found = replace(found, start=None, clock_unset=True)
    if position and not (any(position) and abs(position[0]) <= 90 and abs(position[1]) <= 180):
        found = replace(found, position=None)
    return found


def from_name(stem: str) -> Provenance:
    start = None
    if clock := _CLOCK.search(stem):
        zone = _ZONE_IN_NAME.match(stem, clock.end())
        start = _moment(clock, zone[1] if zone else "")
    elif _HEXADECIMAL_NAME.fullmatch(stem):
        start = datetime.fromtimestamp(int(stem, 16), UTC)
    device, place = _DEVICE_IN_NAME.match(stem), _POSITION_IN_NAME.search(stem)
    return stated(start, device and device[0], place and (float(place[1]), float(place[2])))


def parse_timestamp(text: str) -> datetime | None:
    """Read the near-ISO times of recorders' headers.

    >>> parse_timestamp("2024-12-25 05:00:00-3:00").isoformat()
    '2024-12-25T05:00:00-03:00'
    """
    clock = _CLOCK.match(text := text.strip())
    return _moment(clock, text[clock.end() :]) if clock else None


def parse_offset(text: str) -> timezone | None:
    """Read an offset from UTC, such as Z, UTC+2, -3:30 or +0100."""
    if (text := text.strip().replace("\u2212", "-")).upper() in ("Z", "UTC", "GMT"):
        return UTC
    if not (parts := _OFFSET.fullmatch(text)) or int(parts[2]) > 14:
        return None
    size = timedelta(hours=int(parts[2]), minutes=int(parts[3] or 0))
    return timezone(-size if parts[1] == "-" else size)


def _moment(clock: re.Match[str], zone: str) -> datetime | None:
    year, month, day, hour, minute, second = map(int, clock.group(1, 3, 4, 5, 7, 8))
    microsecond = int((clock[9] or "").ljust(6, "0")[:6])
    try:
        return datetime(year, month, day, hour, minute, second, microsecond, parse_offset(zone))
    except ValueError:
        return None
