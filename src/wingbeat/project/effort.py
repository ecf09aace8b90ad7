"""Rule 6: how long a recording listened in each hour of the site's clock."""

from collections import defaultdict
from datetime import datetime

from wingbeat.project.clock import Hour, hour_of, later_by


def seconds_by_hour(start: datetime, duration_s: float, listened_s: float) -> dict[Hour, float]:
    """Share the time that it listened among hours. Any gaps are taken to be spread evenly.

    >>> list(seconds_by_hour(datetime(2024, 5, 1, 5, 59), 180, 90).values())
    [30.0, 60.0]
    """
    seconds: dict[Hour, float] = defaultdict(float)
    done_s = 0.0
    while listened_s and duration_s - done_s > 1e-6:
        now = later_by(start, done_s) if done_s else start
        into_hour_s = 60 * now.minute + now.second + now.microsecond / 1e6
        piece_s = min(3600 - into_hour_s, duration_s - done_s)
        seconds[hour_of(now)] += piece_s * listened_s / duration_s
        done_s += piece_s
    return seconds
