"""When, where and by which device a recording was made. What is not stated stays unknown."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone

from wingbeat.core.recording import Position

_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-]?)\s*(\d\d?)(?::?([0-5]\d))?(?::00)?", re.IGNORECASE)
_TIMESTAMP = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<dash>\D?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
    r"(?:[T_$ -]|\s+at\s+)?(?P<hour>\d\d)(?P<colon>[-_:.h]?)(?P<minute>\d\d)(?:(?P=colon)|m)"
    r"(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?(?!\d)"
)
# In a name, "-1" and "_0700" are more often a take's number than an offset.
_ZONE_IN_NAME = re.compile(r"[_ ]?\(?(Z|UTC(?![+-])|(?:UTC)?[+-][01]\d:?(?:00|30|45))(?![^\W_])")
_DEVICE_IN_NAME = re.compile(r"(?:(?:S4[AUZ]|SM[34AMU]|2M[AMU])\d{5}|24[0-9A-F]{14})(?=[_-])")
_POSITION_IN_NAME = re.compile(r"\[([+-]?\d+\.\d+)[ ,]+([+-]?\d+\.\d+)\]")
# Early AudioMoths wrote Unix time in hexadecimal. These are the years in which they were in use.
_HEXADECIMAL_NAME = re.compile(r"(?=.*[A-F])(?:5[89A-F]|6[0-3])[0-9A-F]{6}")


@dataclass(frozen=True, slots=True)
class Provenance:
    """A recording's origin. ``start`` has no ``tzinfo`` if the recorder named no zone.

    Its ``repr`` is part of every stored digest, so its name and fields must never change.
    """

    start: datetime | None = None
    device_id: str | None = None
    position: Position | None = None
    clock_unset: bool = False

    def filled_from(self, other: "Provenance") -> "Provenance":
        """Take from ``other`` what is unknown here."""
        start = self.start or other.start
        if start and other.start and start == other.start.replace(tzinfo=None):
            start = other.start  # the same reading of the clock, with its zone
        return Provenance(
            start,
            self.device_id or other.device_id,
            self.position or other.position,
            clock_unset=(self.clock_unset or other.clock_unset) and start is None,
        )


def plausible_provenance(
    start: datetime | None, device_id: str | None = None, position: Position | None = None
) -> Provenance:
    """Keep what a recorder states, but not the defaults that it has before it is set."""
    device_id = (device_id or "").strip()[:100] or None
    if position and not (any(position) and abs(position[0]) <= 90 and abs(position[1]) <= 180):
        position = None
    if start and (start.year <= 1980 or (start.year, start.month) == (2000, 1)):
        return Provenance(None, device_id, position, clock_unset=True)
    return Provenance(start, device_id, position)


def from_name(stem: str) -> Provenance:
    """Read the time, device and position that recorders put in a file's name."""
    start = None
    if timestamp := _TIMESTAMP.search(stem):
        zone = _ZONE_IN_NAME.match(stem, timestamp.end())
        start = _to_datetime(timestamp, zone[1] if zone else "")
    elif _HEXADECIMAL_NAME.fullmatch(stem):
        start = datetime.fromtimestamp(int(stem, 16), UTC)
    device = _DEVICE_IN_NAME.match(stem)
    degrees = _POSITION_IN_NAME.search(stem)
    position = (float(degrees[1]), float(degrees[2])) if degrees else None
    return plausible_provenance(start, device and device[0], position)


def parse_timestamp(text: str) -> datetime | None:
    """Read the near-ISO times of recorders' headers.

    >>> parse_timestamp("2024-12-25 05:00:00-3:00").isoformat()
    '2024-12-25T05:00:00-03:00'
    """
    text = text.strip()
    timestamp = _TIMESTAMP.match(text)
    return _to_datetime(timestamp, text[timestamp.end() :]) if timestamp else None


def parse_offset(text: str) -> timezone | None:
    """Read an offset from UTC, such as Z, UTC+2, -3:30 or +0100."""
    text = text.strip().replace("\u2212", "-")
    if text.upper() in ("Z", "UTC", "GMT"):
        return UTC
    match = _OFFSET.fullmatch(text)
    if not match or int(match[2]) > 14:
        return None
    sign, hours, minutes = match.groups()
    offset = timedelta(hours=int(hours), minutes=int(minutes or 0))
    return timezone(-offset if sign == "-" else offset)


def _to_datetime(timestamp: re.Match[str], zone: str) -> datetime | None:
    year, month, day = map(int, timestamp.group("year", "month", "day"))
    hour, minute, second = map(int, timestamp.group("hour", "minute", "second"))
    microsecond = int((timestamp["fraction"] or "").ljust(6, "0")[:6])
    try:
        return datetime(year, month, day, hour, minute, second, microsecond, parse_offset(zone))
    except ValueError:
        return None
