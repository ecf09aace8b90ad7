"""A detection history in the wide form that R's unmarked reads with csvToUMF."""

from collections.abc import Mapping, Sequence

from wingbeat.core.recording import Position
from wingbeat.formats.results import Row


def table(
    detected: Mapping[str, Sequence[int | None]],
    effort_h: Mapping[str, Sequence[float]],
    positions: Mapping[str, Position | None],
) -> tuple[list[str], list[Row]]:
    """Give the columns and a row for each site."""
    occasions = range(1, len(next(iter(detected.values()))) + 1)
    has_positions = any(positions.values())
    columns = ["site", *(f"y.{number}" for number in occasions)]
    if has_positions:
        columns += ["latitude", "longitude"]
    columns += [f"effort.{number}" for number in occasions]
    rows: list[Row] = []
    for site, history in detected.items():
        row: list[str | float] = [site]
        row += ["NA" if cell is None else cell for cell in history]
        if has_positions:
            row += positions[site] or ("NA", "NA")
        row += [round(hours, 5) for hours in effort_h[site]]
        rows.append(row)
    return columns, rows
