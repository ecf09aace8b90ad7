"""The numbered rows of a results table. A row that cannot be split costs no other row."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.formats.tables import Document, Table

NumberedRows = Iterator[tuple[int, Sequence[str] | csv.Error]]

_ROWS_PER_BATCH = 20_000


def table_rows(table: Table) -> NumberedRows:
    """Yield each row below the header with its first line, or the error that spoils it."""
    if not table.delimiter:
        yield from enumerate(table.document.sheet_rows[table.first_row :], table.first_row + 1)
        return
    lines = table.document.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    is_quoted = table.delimiter != "\t"
    lines_done = 0
    rows_done = 0
    while lines_done < len(lines):
        skipped = lines_done
        rest = (lines[index] + "\n" for index in range(skipped, len(lines)))
        reader = csv.reader(
            rest,
            delimiter=table.delimiter,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
            strict=True,
        )
        try:
            for cells in reader:
                rows_done += 1
                if rows_done > table.first_row:
                    yield lines_done + 1, cells
                lines_done = skipped + reader.line_num
        except csv.Error as error:
            lines_done += 1
            rows_done += 1
            if rows_done > table.first_row:
                yield lines_done, error


def read_parquet(path: Path) -> tuple[Document, NumberedRows]:
    """Give a Parquet file's header as a document, and its rows as text."""
    import pyarrow  # slow to load
    from pyarrow.parquet import ParquetFile

    def unreadable(error: Exception) -> LabelError:
        return LabelError(f"{path} cannot be read as Parquet: {error}. Export it again.")

    def rows() -> Iterator[Sequence[str]]:
        try:
            with ParquetFile(path) as file:
                for batch in file.iter_batches(_ROWS_PER_BATCH, columns=names):
                    columns = [column.cast("string").fill_null("") for column in batch.columns]
                    yield from zip(*(column.to_pylist() for column in columns), strict=True)
        except (OSError, pyarrow.ArrowException) as error:
            raise unreadable(error) from error

    try:
        with ParquetFile(path) as file:
            names = [name for name in file.schema_arrow.names if name != "time_utc"]
    except (OSError, pyarrow.ArrowException) as error:
        raise unreadable(error) from error
    return Document(path, sheet_rows=[names]), enumerate(rows(), 1)
