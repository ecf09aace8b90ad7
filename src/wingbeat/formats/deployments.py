"""The deployments table: which recorder or folder stood where, when, and on what clock."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import MAXYEAR, datetime, timedelta, timezone, tzinfo
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from wingbeat.audio.provenance import parse_offset
from wingbeat.core.errors import LabelError
from wingbeat.core.recording import Position
from wingbeat.formats.numbers import parse_number
from wingbeat.formats.tables import read_table
from wingbeat.formats.text import name_key

_SPELLINGS = {
    "site": ("site", "sitename", "siteid", "location", "locationname", "station", "plot"),
    "folder": ("folder", "directory", "dir", "path", "foldername", "card"),
    "device": ("device", "deviceid", "recorder", "recorderid", "serial", "serialnumber", "unit"),
    "latitude": ("latitude", "lat", "decimallatitude", "latdd"),
    "longitude": ("longitude", "lon", "long", "lng", "decimallongitude", "londd", "longdd"),
    "zone": ("timezone", "tz", "zone", "utcoffset", "offset"),
    "start": ("start", "startdate", "from", "deployed", "begin", "deploymentstart", "starttime"),
    "end": ("end", "enddate", "to", "until", "retrieved", "collected", "deploymentend", "endtime"),
}
_UNKNOWN = ("", "na", "n/a", "-", "?")
_DATE = re.compile(
    r"(?P<first>\d{1,4})(?P<separator>[-/.])(?P<middle>\d\d?)(?P=separator)(?P<last>\d{1,4})"
    r"(?:[ T](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
)
_ANGLE = re.compile(
    r"([NSEW]?) ?([+-]?[\d.,]+(?:E[+-]\d+)?) ?°? ?(?:([\d.,]+) ?['\u2032] ?)?"
    r"(?:([\d.,]+) ?(?:\"|''|\u2033) ?)?([NSEW]?)"
)


@dataclass(frozen=True, eq=False)
class Deployment:
    """One row. ``folder`` and ``device`` are as `name_key` gives them; dates are local."""

    origin: str
    site: str
    folder: tuple[str, ...]
    device: str | None
    position: Position | None
    zone: tzinfo | None
    start: datetime | None
    end: datetime | None


def folder_key(path: str) -> tuple[str, ...]:
    """Give the `name_key` of each part of a path, written for any system."""
    return tuple(name_key(part) for part in re.split(r"[/\\]", path) if part.strip(". "))


def read_deployments(path: Path) -> list[Deployment]:
    """Read the table. Any fault stops it, since a wrong row could move a whole season's times."""
    table = read_table(path, lambda headings: bool(set(headings) & set(_SPELLINGS["site"])))
    if table is None:
        raise LabelError(f"{path} has no 'site' column. Give a table of sites and their recorders.")
    columns = table.columns(_SPELLINGS)
    if ("latitude" in columns) != ("longitude" in columns):
        raise LabelError(f"{table.path} has only one of latitude and longitude. Add the other.")
    rows = [(origin, _known_cells(cells, columns)) for origin, cells in table.rows()]
    dates = [row[name] for _, row in rows for name in ("start", "end") if name in row]
    day_first = _day_comes_first(dates)
    deployments = []
    for origin, row in rows:
        try:
            deployments.append(_deployment(row, origin, day_first))
        except ValueError as error:
            raise LabelError(f"{origin}: {error}. Correct the row.") from error
    return deployments


def parse_zone(cell: str) -> tzinfo:
    """Read an offset from UTC or a zone's name. Raises ValueError with the cause."""
    if offset := parse_offset(cell):
        return offset
    # A spreadsheet keeps +5:30 as a number of hours.
    if re.fullmatch(r"[+-]?(1[0-3]|\d)[.,](0|00|5|50|75)", cell):
        return timezone(timedelta(hours=parse_number(cell)))
    if name := known_zones().get(cell.casefold().replace(" ", "_")):
        return ZoneInfo(name)
    raise ValueError(
        f"{cell!r} is not a time zone; write an offset such as UTC+2, or a name such as "
        "Europe/Paris"
    )


@cache
def known_zones() -> dict[str, str]:
    # Abbreviations such as EST and CET mean different things to people and to the database.
    return {name.casefold(): name for name in available_timezones() if "/" in name}


def _known_cells(cells: list[str], columns: dict[str, int]) -> dict[str, str]:
    """Name a row's cells, leaving out those such as NA. A site may be called anything."""
    return {
        name: cells[index]
        for name, index in columns.items()
        if name == "site" or cells[index].casefold() not in _UNKNOWN
    }


def _deployment(row: dict[str, str], origin: str, day_first: bool | None) -> Deployment:
    if not row["site"]:
        raise ValueError("it names no site")
    if ("latitude" in row) != ("longitude" in row):
        raise ValueError("it has only one of latitude and longitude")
    position = None
    if "latitude" in row:
        position = _degrees(row["latitude"], 90, "NS"), _degrees(row["longitude"], 180, "EW")
    start = _date(row["start"], day_first) if "start" in row else None
    end = _date(row["end"], day_first) if "end" in row else None
    if end and end.year == MAXYEAR:  # as databases write "no end"
        end = None
    elif end and ":" not in row["end"]:
        end += timedelta(days=1)  # the last day counts whole
    if start and end and end <= start:
        raise ValueError("it ends before it starts")
    device = name_key(row["device"]).removeprefix("audiomoth ") if "device" in row else None
    # With nothing else to go by, a site's recordings are in a folder of its name.
    folder = folder_key(row.get("folder", "" if device else row["site"]))
    zone = parse_zone(row["zone"]) if "zone" in row else None
    return Deployment(origin, row["site"], folder, device, position, zone, start, end)


def _degrees(cell: str, limit: int, hemispheres: str) -> float:
    """Read an angle. ``hemispheres`` holds the positive one's letter, then the negative's."""
    if match := _ANGLE.fullmatch(cell.upper().replace("\u2212", "-")):
        prefix, degrees, minutes, seconds, suffix = match.groups()
        hemisphere = prefix + suffix
        angle = abs(parse_number(degrees))
        angle += parse_number(minutes or "0") / 60
        angle += parse_number(seconds or "0") / 3600
        if hemisphere in ("", *hemispheres) and angle <= limit:
            return -angle if hemisphere == hemispheres[1] or degrees.startswith("-") else angle
    raise ValueError(f"{cell!r} is not in degrees from -{limit} to {limit}")


def _day_comes_first(cells: list[str]) -> bool | None:
    """Tell the order of day and month. One date such as 25/03/2024 settles it for the table."""
    dates = [date for date in map(_DATE.fullmatch, cells) if date and len(date["first"]) < 4]
    day_first = any(int(date["first"]) > 12 or date["separator"] == "." for date in dates)
    month_first = any(int(date["middle"]) > 12 for date in dates)
    return day_first if day_first != month_first else None


def _date(cell: str, day_first: bool | None) -> datetime:
    for pattern in ("%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%B %d, %Y", "%b %d, %Y"):
        with suppress(ValueError):
            return datetime.strptime(cell, pattern)
    date = _DATE.fullmatch(cell)
    if not date or 4 not in (len(date["first"]), len(date["last"])):
        raise ValueError(f"{cell!r} is not a date; write it as 2024-05-31 or 2024-05-31 18:00")
    numbers = [int(digits) for digits in date.group("first", "middle", "last")]
    if len(date["first"]) == 4:
        year, month, day = numbers
    elif day_first or numbers[0] == numbers[1]:
        day, month, year = numbers
    elif day_first is None:
        raise ValueError(f"{cell!r} could have its day or its month first; write 2024-05-31")
    else:
        month, day, year = numbers
    hour, minute, second = (int(digits or 0) for digits in date.group("hour", "minute", "second"))
    try:
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        raise ValueError(f"there is no date {cell!r}") from None
