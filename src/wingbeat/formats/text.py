"""What the label readers share: text, cells, numbers and the form of their result."""

import codecs
import logging
import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.core.events import Annotation

LARGEST_LABEL_FILE_BYTES = 256 << 20
MOST_ROWS = 2_000_000

_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "cp1252")
# Decoders and labelling programs disagree a little about where a compressed file ends.
_OVERRUN_S = 0.25
_CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):([0-5]?\d(?:[.,]\d+)?)")
_is_plain_number = re.compile(r"[0-9]{1,30}(?:\.[0-9]*)?").fullmatch
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_GROUPED = re.compile(r"\d{1,3}(?:([,.'\u2019])\d{3})(?:\1\d{3})*(?!\1)[.,]\d+")

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # our error says it better


@dataclass(frozen=True)
class BadRow:
    """A row that could not be read, and the audio it was about, if that is known."""

    message: str
    file: Path | None = None


@dataclass
class LabelSheet:
    """All that one label file says."""

    annotations: list[Annotation] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)

    def reject(self, fault: Callable[[Annotation], str | None]) -> None:
        """Turn each annotation that has a fault into a bad row."""
        judged = [(each, fault(each)) for each in self.annotations]
        self.annotations = [each for each, cause in judged if not cause]
        self.bad_rows += [
            BadRow(f"{each.origin}: {cause}. Correct the row.", each.file)
            for each, cause in judged
            if cause
        ]


def read_text(path: Path) -> str:
    from bs4 import UnicodeDammit  # slow to import, and most scans read no table

    try:
        if path.stat().st_size > LARGEST_LABEL_FILE_BYTES:
            raise LabelError(f"{path} is over {LARGEST_LABEL_FILE_BYTES >> 20} MB. Split it.")
        raw = path.read_bytes()
    except OSError as error:
        raise LabelError(f"{path} cannot be read: {error.strerror}. Check the name.") from error
    if raw.count(b"\n") > MOST_ROWS:
        raise LabelError(f"{path} has over {MOST_ROWS:,} rows. Split it.")
    if raw in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE):
        return ""
    text = UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"])
    if text.original_encoding not in _ENCODINGS or text.contains_replacement_characters:
        raise LabelError(f"{path} is not text. Save it as CSV in UTF-8.")
    return text.unicode_markup or ""


def tidy(cell: str) -> str:
    """Drop the differences that nobody can see: stray spaces, and how accents are stored."""
    visible = cell.replace("\u200b", "").replace("\ufeff", "").replace("\0", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def label_key(label: str) -> str:
    """Spellings with the same key are one class."""
    return tidy(label.replace("_", " ")).casefold()


def unquote(cell: str) -> str:
    """Tidy a tab-separated cell. Spreadsheets quote some, but labelling programs never do.

    So only a whole cell can be quoted, and a stray mark cannot swallow the rows after it.
    """
    text = tidy(cell)
    return tidy(text[1:-1].replace('""', '"')) if _QUOTED.fullmatch(text) else text


def parse_number(cell: str, *, comma_may_group: bool = False) -> float:
    """Read a number with a decimal point or comma. Raises ValueError with the cause."""
    if _is_plain_number(cell):
        return float(cell)
    text = re.sub(r"(?<=\d) (?=\d{3}(?!\d))", "", cell)
    if grouped := _GROUPED.fullmatch(text):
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
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + parse_number(clock[3])
    return parse_number(cell.removesuffix("s").rstrip() or cell, comma_may_group=comma_may_group)


def past_the_end(label: Annotation, duration_s: float) -> str | None:
    """Give the cause if the label does not fit a recording of this length."""
    if label.span_s and (label.span_s[0] > duration_s or label.span_s[1] > duration_s + _OVERRUN_S):
        return (
            f"{label.label!r} runs to {label.end_s:g} s, past the end of "
            f"{label.file or 'its recording'} at {duration_s:.2f} s"
        )
    return None


def check_span(start_s: float, end_s: float) -> None:
    if start_s < 0:
        raise ValueError(f"it starts at {start_s:g} s, before the recording")
    if end_s < start_s:
        raise ValueError(f"it ends at {end_s:g} s, before its start at {start_s:g} s")
