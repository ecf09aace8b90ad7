"""Numbers and times as people and spreadsheets write them. A bad one raises ValueError."""

import math
import re

_is_plain_number = re.compile(r"[0-9]{1,30}(?:\.[0-9]*)?").fullmatch
_GROUPED_THOUSANDS = re.compile(r"\d{1,3}(?:([,.'\u2019])\d{3})(?:\1\d{3})*(?!\1)[.,]\d+")
_CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):([0-5]?\d(?:[.,]\d+)?)")
_BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?", "-", "\u2013", "\u2014")


def is_blank(cell: str) -> bool:
    """Tell an empty cell, or one such as NA."""
    return cell.casefold() in _BLANKS


def parse_number(cell: str, *, comma_may_group: bool = False) -> float:
    """Read a number with a decimal point or comma."""
    if _is_plain_number(cell):
        return float(cell)
    text = re.sub(r"(?<=\d) (?=\d{3}(?!\d))", "", cell)
    if grouped := _GROUPED_THOUSANDS.fullmatch(text):
        text = text.replace(grouped[1], "")
    elif comma_may_group and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"{cell!r} could be a decimal or thousands; write it with a point")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{cell!r} is not a number")
    return value


def parse_seconds(cell: str, *, comma_may_group: bool = False) -> float:
    """Read seconds, ``mm:ss`` or ``hh:mm:ss``.

    >>> parse_seconds("1,5"), parse_seconds("02:03.5")
    (1.5, 123.5)
    """
    if _is_plain_number(cell):
        return float(cell)
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, seconds = clock.groups()
        return 3600 * int(hours or 0) + 60 * int(minutes) + parse_number(seconds)
    return parse_number(cell.removesuffix("s").rstrip() or cell, comma_may_group=comma_may_group)


def check_span(start_s: float, end_s: float) -> None:
    if start_s < 0:
        raise ValueError(f"it starts at {start_s:g} s, before the recording")
    if end_s < start_s:
        raise ValueError(f"it ends at {end_s:g} s, before its start at {start_s:g} s")
