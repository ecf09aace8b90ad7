"""How much one device may send in an hour, so that a faulty or stolen one cannot fill the disk."""

import time
from collections import Counter
from functools import lru_cache

from django.conf import settings

MAX_FILES_PER_HOUR = 20_000
REFUSAL = "This device has sent too much in this hour. Try again later"


def charge(device_id: int, file_count: int, size_bytes: int) -> None:
    _usage().update({(device_id, "files"): file_count, (device_id, "bytes"): size_bytes})


def is_spent(device_id: int) -> bool:
    usage = _usage()
    return (
        usage[device_id, "files"] >= MAX_FILES_PER_HOUR
        or usage[device_id, "bytes"] >= settings.MAX_DEVICE_BYTES_PER_HOUR
    )


def _usage() -> Counter[tuple[int, str]]:
    return _usage_in_hour(int(time.time() // 3600))


@lru_cache(maxsize=1)
def _usage_in_hour(hour: int) -> Counter[tuple[int, str]]:
    return Counter()
