"""Reading a text file, and tidying what people type."""

import codecs
import logging
import re
import unicodedata
from pathlib import Path

from wingbeat.core.errors import Cause, LabelError
from wingbeat.formats.notices import notify_of_file

MAX_TABLE_BYTES = 256 << 20
MAX_TABLE_ROWS = 2_000_000

_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "cp1252")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # our error says it better


def read_text(path: Path) -> str:
    """Read a file in UTF-8, UTF-16 or Windows-1252, and say so if it is not UTF-8."""
    # It tries encodings in order. Statistical detectors misread short tables with one accent.
    from bs4 import UnicodeDammit  # slow to import, and most scans read no table

    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise LabelError(f"{path} is over {MAX_TABLE_BYTES >> 20} MB. Split it.")
        raw = path.read_bytes()
    except OSError as error:
        message = f"{path} cannot be read: {error.strerror}. Check the name."
        raise LabelError(message, Cause.UNREACHABLE) from error
    if max(raw.count(b"\n"), raw.count(b"\r")) > MAX_TABLE_ROWS:
        raise LabelError(f"{path} has over {MAX_TABLE_ROWS:,} rows. Split it.")
    if raw in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE):
        return ""
    decoded = UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"])
    if decoded.original_encoding not in _ENCODINGS or decoded.contains_replacement_characters:
        raise LabelError(f"{path} is not text in UTF-8. Save it as CSV UTF-8.")
    text = decoded.unicode_markup or ""
    if decoded.original_encoding != "utf-8":
        _report_encoding(path, text, is_guess=decoded.original_encoding == "cp1252")
    return text


def _report_encoding(path: Path, text: str, *, is_guess: bool) -> None:
    message = f"{path} is not UTF-8. It was read as "
    if is_guess:
        example = re.search(r"\w{0,20}[^\0-\x7f][^\s,;]{0,20}", text)
        message += "western European text (Windows-1252), which is a guess"
        message += f" and gives {example[0]!r}" if example else ""
    else:
        message += "UTF-16"
    remedy = "If letters look wrong, save it as CSV UTF-8, or as text in UTF-8."
    notify_of_file(path, "not UTF-8", f"{message}. {remedy}", is_warning=is_guess)


def tidy(cell: str) -> str:
    """Drop the differences that nobody can see: stray spaces, and how accents are stored."""
    visible = cell.replace("\u200b", "").replace("\ufeff", "").replace("\0", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def name_key(name: str) -> str:
    """Give the key that all spellings of a file's, a site's or a device's name share."""
    return tidy(name).casefold()


def label_key(label: str) -> str:
    """Give the key that all spellings of one class share."""
    return name_key(label.replace("_", " "))


def unquote(cell: str) -> str:
    """Tidy a tab-separated cell. Spreadsheets quote some, but labelling programs never do.

    So only a whole cell can be quoted, and a stray mark cannot swallow the rows after it.
    """
    text = tidy(cell)
    return tidy(text[1:-1].replace('""', '"')) if _QUOTED.fullmatch(text) else text
