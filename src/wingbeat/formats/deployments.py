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
from wingbeat.formats.rows import read_table
from wingbeat.formats.text import parse_number, tidy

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
_DATE = re.compile(r"(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})(?:[ T](\d\d?):(\d\d)(?::(\d\d))?)?")
_ANGLE = re.compile(
    r"([NSEW]?) ?([+-]?[\d.,]+(?:E[+-]\d+)?) ?°? ?(?:([\d.,]+) ?['\u2032] ?)?"
    r"(?:([\d.,]+) ?(?:\"|''|\u2033) ?)?([NSEW]?)"
)


@dataclass(frozen=True, eq=False)
class Deployment:
    """``folder`` and ``device`` are as `name_key` gives them. The dates are on the local clock."""

    origin: str
    site: str
    folder: tuple[str, ...]
    device: str | None
    position: Position | None
    zone: tzinfo | None
    start: datetime | None
    end: datetime | None


def name_key(name: str) -> str:
    return tidy(name).casefold()


def folder_key(path: str) -> tuple[str, ...]:
    return tuple(name_key(part) for part in re.split(r"[/\\]", path) if part.strip(". "))


def read_deployments(path: Path) -> list[Deployment]:
    """A wrong row could put a season at the wrong hour, so any fault stops the reading."""
    table = read_table(path, lambda headings: bool(set(headings) & set(_SPELLINGS["site"])))
    if table is None:
        raise LabelError(f"{path} has no 'site' column. Give a table of sites and their recorders.")
    places = table.columns(_SPELLINGS)
    if ("latitude" in places) != ("longitude" in places):
        raise LabelError(f"{table.path} has only one of latitude and longitude. Add the other.")
    rows = [
        (
            origin,
            {
                k: cells[p]
                for k, p in places.items()
                if cells[p].casefold() not in _UNKNOWN or k == "site"
            },
        )
        for origin, cells in table.rows()
    ]
    dates = [row[name] for _, row in rows for name in ("start", "end") if name in row]
    deployments, day_first = [], _day_comes_first(dates)
    for origin, row in rows:
        try:
            deployments.append(
                _deployment(row, origin, day_first, "folder" in places or "device" in places)
            )
        except ValueError as error:
            raise LabelError(f"{origin}: {error}. Correct the row.") from error
    return deployments


def _deployment(
    row: dict[str, str], origin: str, day_first: bool | None, keyed: bool
) -> Deployment:
    if not row["site"]:
        raise ValueError("it names no site")
    if ("latitude" in row) != ("longitude" in row):
        raise ValueError("it has only one of latitude and longitude")
    position = None
    if "latitude" in row:
        position = _degrees(row["latitude"], 90, "NS"), _degrees(row["longitude"], 180, "EW")
    start, end = (_date(row[n], day_first) if n in row else None for n in ("start", "end"))
    if end and end.year == MAXYEAR:  # as databases write "no end"
        end = None
    elif end and ":" not in row["end"]:
        end += timedelta(days=1)  # the last day counts whole
    if start and end and end <= start:
        raise ValueError("it ends before it starts")
    device = name_key(row["device"]).removeprefix("audiomoth ") if "device" in row else None
    # With nothing else to go by, a site's recordings are in a folder of its name.
    folder = folder_key(row.get("folder", "" if device and keyed else row["site"]))
    zone = parse_zone(row["zone"]) if "zone" in row else None
    return Deployment(origin, row["site"], folder, device, position, zone, start, end)


def _degrees(cell: str, limit: int, sides: str) -> float:
    parts = _ANGLE.fullmatch(cell.upper().replace("\u2212", "-"))
    side = parts[1] + parts[5] if parts else ""
    if parts and len(side) < 2 and side in sides:
        size = sum(abs(parse_number(parts[2 + i] or "0")) / 60**i for i in range(3))
        if size <= limit:
            return -size if side == sides[1] or parts[2].startswith("-") else size
    raise ValueError(f"{cell!r} is not in degrees from -{limit} to {limit}")


def parse_zone(cell: str) -> tzinfo:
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


def _day_comes_first(dates: list[str]) -> bool | None:
    """One date such as 25/03/2024 settles the order for the whole table."""
    found = [parts for parts in map(_DATE.fullmatch, dates) if parts and len(parts[1]) < 4]
    day_first = any(int(parts[1]) > 12 or parts[2] == "." for parts in found)
    month_first = any(int(parts[3]) > 12 for parts in found)
    return day_first if day_first != month_first else None


def _date(cell: str, day_first: bool | None) -> datetime:
    for form in ("%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%B %d, %Y", "%b %d, %Y"):
        with suppress(ValueError):
            return datetime.strptime(cell, form)
    parts = _DATE.fullmatch(cell)
    if not parts or 4 not in (len(parts[1]), len(parts[4])):
        raise ValueError(f"{cell!r} is not a date; write it as 2024-05-31 or 2024-05-31 18:00")
    year, month, day = map(int, parts.group(1, 3, 4))
    if len(parts[1]) < 4:
        if day_first is None and year != month:
            raise ValueError(f"{cell!r} could have its day or its month first; write 2024-05-31")
        year, month, day = (day, month, year) if day_first else (day, year, month)
    try:
        hour, minute, second = (int(own or 0) for own in parts.group(5, 6, 7))
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        raise ValueError(f"there is no date {cell!r}") from None
