"""The readers of other programs' results."""

from collections.abc import Callable
from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.formats import result_table, result_track
from wingbeat.formats.columns import headings_seen
from wingbeat.formats.result_rows import read_parquet
from wingbeat.formats.result_sheet import ResultSheet
from wingbeat.formats.tables import read_document
from wingbeat.workflows.importing import camera
from wingbeat.workflows.importing.options import ImportOptions

Reader = Callable[[Path, ImportOptions], list[ResultSheet] | None]
"""Gives None for a file of another kind, and raises LabelError for one that cannot be used."""

_NO_TABLES = (".json", ".zip")


def read_sound_results(path: Path, options: ImportOptions) -> list[ResultSheet] | None:
    if path.suffix.lower() in _NO_TABLES:
        return None
    if path.suffix.lower() == ".parquet":
        return result_table.read(*read_parquet(path))
    return read_document(path, lambda sheet: result_table.read(sheet) or result_track.read(sheet))


READERS: list[Reader] = [camera.read, read_sound_results]
"""They are asked in this order."""


def not_results(path: Path) -> LabelError:
    """Make the error for a file that no reader knows."""
    if path.suffix.lower() in (*_NO_TABLES, ".parquet"):
        return LabelError(
            f"{path} holds no results that can be imported. Give a table from BirdNET, "
            "Kaleidoscope or Wingbeat, a Camtrap DP package, or MegaDetector's JSON."
        )
    return LabelError(
        f"{path} holds no program's results. {headings_seen(path)} Results need a start, an end, "
        'a label and a score: name them as in --columns "score=HEADING". A person\'s labels are '
        "for 'wingbeat train'."
    )
