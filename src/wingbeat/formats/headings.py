"""The words in a column's heading, and the meanings that a reader looks for in them."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

_WORD = re.compile(r"[^\W\d_]+|\d+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])(?!(?<=k)Hz)|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_BRACKETED = re.compile(r"\(.*?\)|\[.*?\]")
_UNITS = re.compile(
    r"s|secs?|seconds?|hz|hertz|deg|degs|degrees?|decimal|dec|dd|dms|ddm|wgs|84|gps|"
    r"hh|mm|ss|yyyy|yy|mmss|hhmm|hhmmss|minsec|in|of|the"
)
_SCALES = {
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0),
    "khz": 1000.0,
}
_COUNTS = re.compile(r"samples?|frames?|px|pixels?|bins?")


@dataclass(frozen=True)
class Meaning:
    """One thing that a column may hold.

    ``spellings`` are its headings, best first, without marks: "starttime" also finds
    ``Start time (s)`` and ``time_start``. ``fillers`` are further words that may stand beside them.

    If no column has this meaning, an ignored one stops the reading when a word of its heading
    matches the pattern ``hint``, or all its cells match ``cell_hint``.

    A heading in ms, minutes or kHz is taken only if ``is_scaled``, by which the reader promises to
    apply `unit_scale`.
    """

    spellings: str
    fillers: str = ""
    hint: str = ""
    cell_hint: str = ""
    is_scaled: bool = False


Meanings = Mapping[str, Meaning]
"""By the name that the user writes in ``--columns``."""


@lru_cache(maxsize=4096)
def heading_words(title: str) -> tuple[str, ...]:
    """Split a heading into lower-case words without accents.

    >>> heading_words("GPSLat_2"), heading_words("Début (kHz)")
    (('gps', 'lat', '2'), ('debut', 'khz'))
    """
    letters = unicodedata.normalize("NFKD", title)
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return tuple(_WORD.findall(_CAMEL_CASE.sub(" ", plain).casefold()))


def unit_scale(title: str) -> float:
    """Give the factor that turns a column's numbers into seconds or hertz.

    >>> unit_scale("Start (ms)"), unit_scale("t_min"), unit_scale("start (min:sec)")
    (0.001, 1.0, 1.0)
    """
    words = heading_words(title)
    if len(words) < 2 or words[-2:] in (("mm", "ms"), ("ss", "ms")):
        return 1.0
    is_minimum = words[-1] == "min" and not _BRACKETED.search(title)
    if is_minimum and re.fullmatch(r"[tfxy]|time|freq\w*|hz", words[-2]):
        return 1.0
    return _SCALES.get(words[-1], 1.0)


@lru_cache(maxsize=65536)
def rank_heading(title: str, meaning: Meaning) -> tuple[int, int] | None:
    """Tell how well a heading fits a meaning: lower is better, and None is not at all."""
    words = heading_words(title)
    forms = [words]
    has_other_unit = unit_scale(title) != 1
    is_a_count = any(map(_COUNTS.fullmatch, words[1:]))
    if not is_a_count and (meaning.is_scaled or not has_other_unit):
        outside = heading_words(_BRACKETED.sub(" ", title))
        if has_other_unit and outside == words:
            outside = words[:-1]
        bare = tuple(word for word in outside if not _UNITS.fullmatch(word))
        fillers = meaning.fillers.split()
        essential = tuple(word for word in bare if word not in fillers)
        forms += [bare, bare[::-1], essential, essential[::-1]]
    spellings = meaning.spellings.split()
    for looseness, form in enumerate(forms):
        if "".join(form) in spellings:
            return looseness, spellings.index("".join(form))
    return None
