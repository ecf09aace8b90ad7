"""The readers of other programs' results."""

from collections.abc import Callable
from pathlib import Path

from wingbeat.formats.result_sheet import ResultSheet
from wingbeat.workflows.importing.options import ImportOptions

Reader = Callable[[Path, ImportOptions], list[ResultSheet] | None]
"""Gives None for a file of another kind, and raises LabelError for one that cannot be used."""

READERS: list[Reader] = []
"""They are asked in this order."""
