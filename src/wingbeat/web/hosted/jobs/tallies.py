"""Keeping the running sums true as recordings come, change and go."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from django.db import connection

from wingbeat.project.clock import later_by
from wingbeat.web.hosted.models import Recording, Status, Tally

Sums = dict[tuple[str, int, str], float]
"""By axis, bucket and label."""

# The ORM can replace a row on conflict, but cannot add to it.
_ADD = """
    INSERT INTO server_tally (project_id, site_id, axis, bucket, label, amount)
    VALUES (%s, %s, %s, %s, %s, %s)
    ON CONFLICT (project_id, axis, bucket, label, site_id)
    DO UPDATE SET amount = server_tally.amount + excluded.amount
"""


def of(recording: Recording, heard: Iterable[tuple[str, datetime]]) -> Sums:
    """``heard`` has each detection's label and wall time."""
    sums: Sums = defaultdict(float)
    start = recording.start

    def add(label: str, moment: datetime | None, amount: float) -> None:
        sums[Tally.HOUR, moment.hour if moment else Tally.UNDATED, label] += amount
        if moment:
            sums[Tally.DAY, moment.toordinal(), label] += amount

    for label, moment in heard:
        add(label, start and moment, 1)
    done_s, whole_s = 0.0, recording.duration_s
    while whole_s - done_s > 1e-6:
        now = start and later_by(start, done_s)
        to_the_hour_s = (
            3600 - 60 * now.minute - now.second - now.microsecond / 1e6 if now else whole_s
        )
        piece_s = min(to_the_hour_s, whole_s - done_s)
        add(Tally.EFFORT, now, piece_s * recording.recorded_s / whole_s)
        done_s += piece_s
    return sums


def of_stored(recording: Recording) -> Sums:
    if recording.status != Status.DONE:
        return {}
    return of(recording, recording.detections.values_list("label", "wall_time"))


def change(recording: Recording, before: Sums, after: Sums) -> None:
    # In one order, so that two workers cannot each wait for the other's row.
    rows = [
        (recording.project_id, recording.site_id, *key, amount)
        for key in sorted(before.keys() | after.keys())
        if (amount := after.get(key, 0) - before.get(key, 0))
    ]
    with connection.cursor() as cursor:
        cursor.executemany(_ADD, rows)
