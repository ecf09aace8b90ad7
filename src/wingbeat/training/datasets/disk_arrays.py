"""Keeping the features of more audio than fits in memory, in a file that vanishes afterwards."""

import mmap
import os
import tempfile
import threading
import time
import weakref
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from wingbeat.core.atomic import cannot_write
from wingbeat.core.signals import Floats

IN_MEMORY_BYTES = 512 << 20
_PIECE_BYTES, _RELEASE_EVERY_S = 256 << 20, 0.1
_mapped = weakref.WeakSet[mmap.mmap]()
_released_s = 0.0


class Overflow:
    def __init__(self) -> None:
        self._room_bytes, self._lock = IN_MEMORY_BYTES, threading.Lock()
        self._free = memoryview(b"")

    def keep(self, power: Floats) -> Floats:
        """Give the array itself while there is room, and after that a view of the file."""
        with self._lock:
            self._room_bytes -= power.nbytes
            if self._room_bytes >= 0:
                return power
            if len(self._free) < power.nbytes:
                self._free = self._new_piece(max(_PIECE_BYTES, power.nbytes))
            place, self._free = self._free[: power.nbytes], self._free[power.nbytes :]
        # Frame by frame, so that a short stretch lies in few pages.
        stored = np.frombuffer(place, np.float32).reshape(power.shape[::-1]).T
        stored[:] = power
        release_pages()
        return stored

    def _new_piece(self, size: int) -> memoryview:
        # The system's own folder for such files is often in memory.
        folder = Path(os.environ.get("WINGBEAT_HOME") or user_cache_path("wingbeat", False))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder) as file:
                # Written out, since a full disk under a mapping would kill the process.
                file.writelines(bytes(1 << 20) for _ in range(-(-size >> 20)))
                file.flush()
                _mapped.add(piece := mmap.mmap(file.fileno(), 0))
        except OSError as error:
            raise cannot_write(folder, error.strerror or str(error)) from error
        return memoryview(piece)


def release_pages() -> None:
    """Now and then, hand back the pages that were read. Windows does so by itself."""
    global _released_s
    if (
        _mapped
        and hasattr(mmap, "MADV_DONTNEED")
        and time.monotonic() - _released_s > _RELEASE_EVERY_S
    ):
        _released_s = time.monotonic()
        for piece in list(_mapped):
            piece.madvise(mmap.MADV_DONTNEED)
