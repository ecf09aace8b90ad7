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
    placed = ["latitude", "longitude"] * any(positions.values())
    columns = ["site", *(f"y.{n}" for n in occasions), *placed, *(f"effort.{n}" for n in occasions)]
    return columns, [
        (
            site,
            *("NA" if cell is None else cell for cell in own),
            *(positions[site] or ("NA", "NA"))[: len(placed)],
            *(round(hours, 5) for hours in effort_h[site]),
        )
        for site, own in detected.items()
    ]
