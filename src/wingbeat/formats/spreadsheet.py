"""Excel workbooks, as the tab-separated text that each sheet shows."""

import warnings
import zipfile
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from wingbeat.core.errors import LabelError
from wingbeat.formats.text import LARGEST_LABEL_FILE_BYTES, MOST_ROWS, read_text, tidy

_MOST_COLUMNS = 256


def read_texts(path: Path) -> dict[str, str]:
    """Give a text file's text under the name "", or each visible sheet's under its own."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise LabelError(f"{path} is in a format that cannot be read. Save it as .xlsx or CSV.")
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not zipfile.is_zipfile(path):
        return {"": read_text(path)}
    from openpyxl import load_workbook  # slow to load

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > 2 * LARGEST_LABEL_FILE_BYTES:
                raise LabelError(f"{path} is too large a workbook. Save the sheet as CSV.")
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _sheet_text(sheet) for sheet in sheets}
    except LabelError:
        raise
    except Exception as error:  # a damaged workbook fails in many ways
        raise LabelError(f"{path} is damaged or is no workbook. Save it again.") from error


def _sheet_text(sheet: Any) -> str:
    sheet.reset_dimensions()  # some programs state them wrongly
    rows = islice(sheet.iter_rows(), MOST_ROWS)  # more than a sheet can hold
    lines = ["\t".join(_shown(cell) for cell in row[:_MOST_COLUMNS]) for row in rows]
    return "\n".join(lines).rstrip()


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        # Excel takes a typed 1:30 for an hour and a half, but shows it as it was typed.
        if "s" not in cell.number_format.lower():
            return f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        return f"{minutes:.0f}:{seconds:06.3f}"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else tidy(str(value))
