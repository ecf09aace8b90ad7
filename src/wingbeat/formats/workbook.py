"""Excel workbooks, as the rows that each sheet shows."""

import warnings
import zipfile
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from wingbeat.core.errors import LabelError
from wingbeat.formats.text import MAX_TABLE_BYTES, MAX_TABLE_ROWS, tidy

_MAX_COLUMNS = 256


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm") and zipfile.is_zipfile(path)


def read_workbook(path: Path) -> dict[str, list[list[str]]]:
    """Give the tidied rows of each visible sheet, by its name."""
    from openpyxl import load_workbook  # slow to load

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > 2 * MAX_TABLE_BYTES:
                raise LabelError(f"{path} is too large a workbook. Save the sheet as CSV.")
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _read_rows(sheet) for sheet in sheets}
    except LabelError:
        raise
    except Exception as error:  # a damaged workbook fails in many ways
        raise LabelError(f"{path} is damaged or is no workbook. Save it again.") from error


def _read_rows(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    rows = islice(sheet.iter_rows(), MAX_TABLE_ROWS)  # more than a sheet can hold
    return [list(map(_cell_text, row[:_MAX_COLUMNS])) for row in rows]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        # Excel takes a typed 1:30 for an hour and a half, but shows it as it was typed.
        shown = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        return f"{shown}:{seconds:06.3f}" if "s" in cell.number_format.lower() else shown
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else tidy(str(value))
