"""How much one device may send in an hour, so that a faulty or stolen one cannot fill the disk."""

import time
from collections import Counter
from functools import lru_cache

from django.conf import settings

MOST_FILES_AN_HOUR = 20_000
REFUSAL = "This device has sent too much in this hour. Try again later"


@lru_cache(maxsize=1)
def _usage_in_hour(hour: int) -> Counter[tuple[int, str]]:
    return Counter()


def _sent() -> Counter[tuple[int, str]]:
    return _usage_in_hour(int(time.time() // 3600))


def charge(device_id: int, files: int, size_bytes: int) -> None:
    _sent().update({(device_id, "files"): files, (device_id, "bytes"): size_bytes})


def is_spent(device_id: int) -> bool:
    files, size_bytes = _sent()[device_id, "files"], _sent()[device_id, "bytes"]
    return files >= MOST_FILES_AN_HOUR or size_bytes >= settings.MAX_DEVICE_BYTES_PER_HOUR
