"""The times, devices and positions that recorders and phones put in their files' names."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import NamedTuple

from wingbeat.audio.provenance import Provenance, parse_offset, plausible_provenance

_DATE = r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<dash>\D?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
_SHORT_DATE = r"(?<!\d)(?P<year>[1-9]\d)(?P<month>\d\d)(?P<day>\d\d)"
_GAP = r"(?:[T_$ -]|,?\s+(?:at|um|à|om|kl\.?|a las)\s+|,\s|\s-\s|-birdnet-(?:RTSP_\d+-)?)"
_HOUR = r"(?P<hour>\d\d|(?<!\d)\d(?=[:.]|[-_]\d\d(?:[-_]\d\d)?[\s_-]?[AaPp]\.?[Mm]))"
# Some systems show a colon in a name as U+F03A or U+A789.
_MINUTE = r"(?P<colon>[-_:.h\uf03a\ua789]?)(?P<minute>\d\d)"
_SECOND = r"(?:(?P=colon)|m)(?P<second>\d\d)"
_FRACTION = r"(?:[.,](?P<fraction>\d+))?"
_END = r"(?!\d)(?:[\s_-]?(?P<half>[AaPp])\.?\s?[Mm]\.?(?![^\W_]))?"
# The first form that gives a real time is used, so the least doubtful stand first.
_FORMS = (
    rf"{_DATE}{_GAP}?{_HOUR}{_MINUTE}{_SECOND}{_FRACTION}{_END}",
    rf"{_DATE}{_GAP}{_HOUR}{_MINUTE}{_SECOND}(?P<fraction>\d{{3}}|\d{{6}}){_END}",
    rf"{_SHORT_DATE}{_GAP}?{_HOUR}{_MINUTE}{_SECOND}{_END}",
    rf"{_DATE}{_GAP}?{_HOUR}{_MINUTE}{_END}",
    rf"{_SHORT_DATE}{_GAP}{_HOUR}{_MINUTE}{_END}",
)
# In a name, "-1" and "_0700" are more often a take's number than an offset.
_ZONE = re.compile(r"[_ ]?\(?(Z|UTC(?![+-])|(?:UTC)?[+-][01]\d:?(?:00|30|45))(?![^\W_])")
_DEVICE = re.compile(
    r"(?:(?:S[45][AUZ]|SM[345AMU]|2[A-Z]{2})\d{5}|24[0-9A-F]{14})(?=[_-])"  # Song Meter, AudioMoth
    r"|\d{3,10}(?=\.\d{12}(?!\d))"  # SoundTrap
)
_POSITION = re.compile(
    r"\[([+-]?\d+\.\d+)[ ,]+([+-]?\d+\.\d+)\]"
    r"|(?<![^\W_])([+-]\d\d?\.\d{3,})[ _]?([+-]\d{1,3}\.\d{3,})"
)
# Early AudioMoths wrote Unix time in hexadecimal. These are the years in which they were in use.
_HEXADECIMAL_NAME = re.compile(r"(?=.*[A-F])(?:5[89A-F]|6[0-3])[0-9A-F]{6}")
_SCHEDULE_STEP_MINUTES = 5


class NamedTime(NamedTuple):
    """The time in a name. ``doubt`` says what else its digits could mean."""

    start: datetime | None = None
    doubt: str = ""


def from_name(stem: str) -> Provenance:
    """Read the time, device and position that recorders put in a file's name.

    >>> from_name("Recording 2025-06-10 at 8.15.22 PM").start.isoformat()
    '2025-06-10T20:15:22'
    """
    device = _DEVICE.match(stem)
    position = None
    if match := _POSITION.search(stem):
        latitude, longitude = filter(None, match.groups())
        position = (float(latitude), float(longitude))
    return plausible_provenance(time_in_name(stem).start, device and device[0], position)


def time_in_name(stem: str) -> NamedTime:
    """Read a name's time, even if it is that of a clock that was never set."""
    if _HEXADECIMAL_NAME.fullmatch(stem):
        return NamedTime(datetime.fromtimestamp(int(stem, 16), UTC))
    for match in _matches(stem):
        start = _to_datetime(match)
        if start and not _is_another_number(match, start):
            return NamedTime(start, _doubt(match, start))
    return NamedTime()


def _matches(stem: str) -> Iterator[re.Match[str]]:
    for form in _FORMS:
        yield from re.finditer(form, stem)


def _to_datetime(match: re.Match[str]) -> datetime | None:
    parts = match.groupdict()
    year, month, day, hour, minute = map(int, match.group("year", "month", "day", "hour", "minute"))
    if len(parts["year"]) == 2:
        year += 2000
    if parts["half"] and 1 <= hour <= 12:
        hour = hour % 12 + (12 if parts["half"] in "Pp" else 0)
    second = int(parts.get("second") or 0)
    microsecond = int((parts.get("fraction") or "").ljust(6, "0")[:6])
    zone = _ZONE.match(match.string, match.end())
    offset = parse_offset(zone[1]) if zone else None
    try:
        return datetime(year, month, day, hour, minute, second, microsecond, offset)
    except ValueError:
        return None


def _is_another_number(match: re.Match[str], start: datetime) -> bool:
    """Tell a take's number, a serial or a damaged time from a time in one of the short forms."""
    if len(match["year"]) == 2 and start.date() > date.today():
        return True
    if "second" in match.re.groupindex:
        return False
    if match["colon"]:
        return bool(
            re.match(re.escape(match["colon"]) + r"\d\d(?!\d)", match.string[match.end() :])
        )
    is_on_schedule = start.minute % _SCHEDULE_STEP_MINUTES == 0 and len(match["year"]) == 4
    return start.hour == 0 and not is_on_schedule


def _doubt(match: re.Match[str], start: datetime) -> str:
    if len(match["year"]) == 4:
        return ""
    if "second" not in match.re.groupindex and not match["colon"]:
        return f"{match['hour']}{match['minute']} may be the number of a take"
    # With the day first the digits nearly always give a date too. A more recent one is credible.
    year = 2000 + start.day
    if year > start.year and (year, start.month) <= (date.today().year, date.today().month):
        return f"the day may come first, and the year be {year}"
    return ""
