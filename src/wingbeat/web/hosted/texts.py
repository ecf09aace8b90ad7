"""Making strangers' text fit to store."""

import re

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
MAX_PATH_LENGTH = 500


def one_line(text: str, max_length: int) -> str:
    """Cut text to one printable line. PostgreSQL takes no NUL, nor half a character."""
    whole = text[: 4 * max_length].encode(errors="replace").decode()
    return _UNPRINTABLE.sub(" ", whole).strip()[:max_length]


def relative_name(name: str) -> str:
    r"""Make a file's name and folders into a path that leads nowhere but down.

    >>> relative_name("..\\card/./a.wav")
    'card/a.wav'
    """
    parts = [one_line(part, 255) for part in re.split(r"[/\\]", name[-4 * MAX_PATH_LENGTH :])]
    parts = [part for part in parts if part.strip(". ")]
    while len("/".join(parts)) > MAX_PATH_LENGTH:
        del parts[0]
    return "/".join(parts)
