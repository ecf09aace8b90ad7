"""Kaleidoscope's results table."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath

from wingbeat.core.events import JudgedDetection
from wingbeat.formats.results import Row, round_score

COLUMNS = ("INDIR", "FOLDER", "IN FILE", "OFFSET", "DURATION", "TOP1MATCH", "TOP1DIST")


def rows(root: str, below: PurePath, detections: Iterable[JudgedDetection]) -> Iterator[Row]:
    """Give the rows of the recording at ``root/below``. TOP1DIST is the score: higher is better."""
    folder = "" if below.parent == PurePath() else str(below.parent)
    for detection in detections:
        offset_s = round(detection.start_s, 4)
        duration_s = round(detection.end_s - detection.start_s, 4)
        score = round_score(detection.score)
        yield (root, folder, below.name, offset_s, duration_s, detection.label, score)
