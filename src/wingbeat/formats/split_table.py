"""A table of splits: a ``file`` column, and one column of ``train`` and ``test`` for each split."""

from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.formats.paths import Locator
from wingbeat.formats.rows import read_table
from wingbeat.formats.table import FILE_HEADINGS

_IS_TEST = {"train": False, "training": False, "test": True, "testing": True}


def read_splits(path: Path) -> dict[str, dict[Path, bool]]:
    """Give, for each split, whether each file in it is tested. An empty cell leaves a file out."""
    table = read_table(path, lambda names: bool(set(names) & set(FILE_HEADINGS)))
    if table is None:
        raise LabelError(f"{path} has no 'file' column. Give a table of files and their splits.")
    file_place, rows = table.columns({"file": FILE_HEADINGS})["file"], list(table.rows())
    splits, locator = {}, Locator(path.parent)
    for place, heading in enumerate(table.headings):
        if not any(cells[place].casefold() in _IS_TEST for _, cells in rows):
            continue
        sides: dict[Path, bool] = {}
        for origin, cells in (row for row in rows if row[1][place]):
            file, side = locator.find(cells[file_place]), cells[place].casefold()
            if side not in _IS_TEST or file is None:
                raise LabelError(
                    f"{origin}: {heading} needs a file with 'train' or 'test', and has "
                    f"{cells[file_place]!r} with {cells[place]!r}. Correct the row."
                )
            if sides.setdefault(file, _IS_TEST[side]) != _IS_TEST[side]:
                raise LabelError(f"{origin}: {file.name} is on both sides of {heading}. Keep one.")
        splits[f"{heading} (column {place + 1})" if heading in splits else heading] = sides
    if not splits:
        raise LabelError(f"{path} has no column of 'train' and 'test'. Add one for each split.")
    return splits
