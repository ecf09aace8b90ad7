"""Latitudes and longitudes as people write them. A bad one raises ValueError."""

import re

from wingbeat.core.recording import Position

_NO_FIX = ((0, 0), (-1, -1))  # as GPS receivers and BirdNET write "unknown"
_HEMISPHERE = re.compile(r"north|south|east|west|[nsew]", re.IGNORECASE)
_EXPONENT = re.compile(r"[+-]?\d+(?:[.,]\d+)?[eE][+-]\d\d?")
# In 33d30m15s the "s" is not south.
_LETTERED_SECONDS = re.compile(r"(?<=\d)( ?m(?:in)? ?[\d.,]+ ?)s(?:ec)?(?!outh)")
_MARK_WORDS = re.compile(r"(?<=[\d ])(?:deg(?:rees?)?|min|sec|[dm])(?![a-z])|[º˚]|(?<=\d)o(?= ?\d)")
_NUMBER = r"\d+(?:[.,]\d+)?"
_MARK = "[ °*:'\"`\u00b4\u2018\u2019\u201c\u201d\u2032\u2033\u02b9\u02ba\u02bc]"
_ANGLE = re.compile(rf"[+-]? ?{_NUMBER}(?:(?:{_MARK}+|-){_NUMBER}){{0,2}}{_MARK}*")
_PAIR_DIVIDERS = (r"[;/]", r", ", r",", r"(?<=[NSns]) (?=.*[EWew]$)", r" (?=[EWew] ?\d)", r" ")


def parse_position(latitude: str, longitude: str) -> Position | None:
    """Read a position. ``0,0`` and ``-1,-1`` are none.

    >>> parse_position("33°30'00''S", "W 70,25"), parse_position("0", "0")
    ((-33.5, -70.25), None)
    """
    position = (
        _degrees(latitude, "latitude", 90, "NS"),
        _degrees(longitude, "longitude", 180, "EW"),
    )
    return None if position in _NO_FIX else position


def split_position(cell: str) -> tuple[str, str]:
    """Divide a cell that holds a latitude and then a longitude."""
    for divider in _PAIR_DIVIDERS:
        parts = re.split(divider, cell.strip("()[] "))
        if len(parts) == 2:
            return parts[0].strip(), parts[1].strip()
    raise ValueError(f"{cell!r} is not a latitude and a longitude; write it as 47.51, 5.25")


def _degrees(cell: str, name: str, limit: int, hemispheres: str) -> float:
    """Read an angle. ``hemispheres`` holds the positive one's letter, then the negative's."""
    from lat_lon_parser import parse

    text = re.sub("[\u2212\u2010-\u2014]", "-", cell)
    if _EXPONENT.fullmatch(text):  # as a spreadsheet writes a very small number
        text = f"{float(text.replace(',', '.')):.9f}"
    text = _MARK_WORDS.sub(" ", _LETTERED_SECONDS.sub(r"\1 ", text))
    letters = {word[0].upper() for word in _HEMISPHERE.findall(text)}
    text = re.sub(r"^([+-]?)(?=[.,]\d)", r"\g<1>0", _HEMISPHERE.sub(" ", text).strip())
    if re.fullmatch(r"-?\d{4,}(?:[.,]\d+)?", text):
        raise ValueError(f"{cell!r} is not in degrees; convert a grid such as UTM to degrees")
    try:
        # The parser would take any text with digits in it, such as a grid reference.
        if not _ANGLE.fullmatch(text):
            raise ValueError(text)
        angle = float(parse(text))
    except ValueError:
        example = f"-33.51, 33.51 {hemispheres[1]} or 33°30'36\"{hemispheres[1]}"
        raise ValueError(f"{cell!r} is not a {name}; write it as {example}") from None
    if not letters <= set(hemispheres):
        raise ValueError(f"{cell!r} is not a {name}, which is {' or '.join(hemispheres)}")
    if len(letters) > 1 or (angle < 0 and hemispheres[0] in letters):
        raise ValueError(f"{cell!r} could be {' or '.join(hemispheres)}; give a sign or a letter")
    if abs(angle) > limit:
        raise ValueError(f"{cell!r} is not in degrees from -{limit} to {limit}")
    return -abs(angle) if hemispheres[1] in letters else angle
