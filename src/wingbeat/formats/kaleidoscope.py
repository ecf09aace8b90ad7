"""Kaleidoscope's results table."""

from collections.abc import Iterator
from pathlib import PurePath

from wingbeat.core.events import Detection
from wingbeat.formats.results import Row

COLUMNS = ("INDIR", "FOLDER", "IN FILE", "OFFSET", "DURATION", "TOP1MATCH", "TOP1DIST")


def rows(root: str, below: PurePath, detections: list[Detection]) -> Iterator[Row]:
    """TOP1DIST holds the score, so higher is better."""
    folder = "" if below.parent == PurePath() else str(below.parent)
    for found in detections:
        times_s = round(found.start_s, 4), round(found.end_s - found.start_s, 4)
        yield (root, folder, below.name, *times_s, found.label, round(found.score, 4))
