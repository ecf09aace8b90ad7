"""Waiting inside a job that can be cancelled."""

import time

from wingbeat.core.progress import Advance

_POLL_S = 0.2


def wait(seconds: float, advance: Advance) -> None:
    """Sleep, and let ``advance`` cancel the job meanwhile."""
    end_s = time.monotonic() + seconds
    while True:
        advance(0)
        left_s = end_s - time.monotonic()
        if left_s <= 0:
            return
        time.sleep(min(left_s, _POLL_S))
