"""A table of splits: a ``file`` column, and one column of ``train`` and ``test`` for each split."""

from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.formats.columns import read_columns
from wingbeat.formats.label_columns import FILE
from wingbeat.formats.paths import FileFinder

_IS_TEST = {"train": False, "training": False, "test": True, "testing": True}


def read_splits(path: Path) -> dict[str, dict[Path, bool]]:
    """Give, for each split, whether each file in it is tested. An empty cell leaves a file out."""
    columns = read_columns(path, {"file": FILE}, ["file"])
    table = columns.table
    file_column = columns.indices["file"]
    rows = list(table.rows())
    finder = FileFinder(path.parent)
    splits: dict[str, dict[Path, bool]] = {}
    for column, heading in enumerate(table.headings):
        if column in columns.chosen or not any(
            cells[column].casefold() in _IS_TEST for _, cells in rows
        ):
            continue
        split: dict[Path, bool] = {}
        for origin, cells in rows:
            if not cells[column]:
                continue
            file = finder.find(cells[file_column])
            is_test = _IS_TEST.get(cells[column].casefold())
            if is_test is None or file is None:
                raise LabelError(
                    f"{origin}: {heading} needs a file with 'train' or 'test', and has "
                    f"{cells[file_column]!r} with {cells[column]!r}. Correct the row."
                )
            if split.setdefault(file, is_test) != is_test:
                raise LabelError(f"{origin}: {file.name} is on both sides of {heading}. Keep one.")
        columns.indices[f"split {len(splits) + 1}"] = column
        splits[f"{heading} (column {column + 1})" if heading in splits else heading] = split
    if not splits:
        raise columns.error("has no column of 'train' and 'test'", "Add one for each split.")
    columns.accept()
    return splits
