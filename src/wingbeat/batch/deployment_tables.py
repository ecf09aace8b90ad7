"""Finding a scan's deployments tables, and keeping copies of them with its results."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from wingbeat.audio.listing import Listing
from wingbeat.audio.locations import is_url, open_location
from wingbeat.core.atomic import write_atomically
from wingbeat.core.errors import LabelError
from wingbeat.formats.deployments import Deployment, read_deployments
from wingbeat.formats.text import MAX_TABLE_BYTES

_NAMES = ("deployments.csv", "deployments.xlsx")


def find_deployments(table: str | PathLike[str] | None, listing: Listing) -> list[str]:
    """The table given, or else any that lies directly in a folder or URL to be scanned."""
    if table:
        return [str(table if is_url(table) else Path(table).resolve())]
    roots = {root.replace("\\", "/").rstrip("/") for root in listing.roots}
    others = (each.location for each in listing.files if each.skipped)
    split = ((location, *location.replace("\\", "/").rpartition("/")) for location in others)
    return [own for own, folder, _, name in split if name.lower() in _NAMES and folder in roots]


def load_deployments(tables: Sequence[str]) -> list[Deployment]:
    return [row for table in tables for row in _read(table)]


def keep_copies(tables: Sequence[str], folder: Path) -> list[Deployment]:
    """Read each table, or the last copy of one that has been unplugged with its card."""
    rows = []
    for number, table in enumerate(tables, 1):
        copy, content = folder / f"deployments-{number}{Path(table).suffix}", None
        with suppress(OSError):
            content = _content(table)
        rows += read_deployments(copy) if content is None else _read(table)
        if content is not None:
            with write_atomically(copy) as file:
                file.write(content)
    return rows


def _read(table: str) -> list[Deployment]:
    if not is_url(table):
        return read_deployments(Path(table))
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "deployments" + Path(table).suffix)
        try:
            copy.write_bytes(_content(table))
            rows = read_deployments(copy)
        except (OSError, LabelError) as error:
            raise LabelError(
                f"{table}: {str(error).removeprefix(str(copy)).strip(', ')}"
            ) from error
    return [replace(row, origin=row.origin.replace(str(copy), table)) for row in rows]


def _content(table: str) -> bytes:
    with open_location(table) as file:
        return file.read(MAX_TABLE_BYTES + 1)
