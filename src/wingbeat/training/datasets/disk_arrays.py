"""Keeping the features of more audio than fits in memory, in a file that vanishes afterwards."""

import math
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
_PIECE_BYTES = 256 << 20
_RELEASE_EVERY_S = 0.1
_mapped = weakref.WeakSet[mmap.mmap]()
_released_s = 0.0


class DiskBackedArrays:
    def __init__(self) -> None:
        self._room_bytes = IN_MEMORY_BYTES
        self._lock = threading.Lock()
        self._free = memoryview(b"")

    def keep(self, array: Floats) -> Floats:
        """Give the array itself while there is room, and after that a view of the file."""
        with self._lock:
            self._room_bytes -= array.nbytes
            if self._room_bytes >= 0 or not array.size:
                return array
            if len(self._free) < array.nbytes:
                self._free = self._new_piece(max(_PIECE_BYTES, array.nbytes))
            buffer = self._free[: array.nbytes]
            self._free = self._free[array.nbytes :]
        # Frame by frame, so that a short stretch lies in few pages.
        stored = np.frombuffer(buffer, np.float32).reshape(array.shape[::-1]).T
        stored[:] = array
        release_pages()
        return stored

    def _new_piece(self, size: int) -> memoryview:
        # The system's own folder for such files is often in memory.
        folder = Path(os.environ.get("WINGBEAT_HOME") or user_cache_path("wingbeat", False))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder) as file:
                # Written out, since a full disk under a mapping would kill the process.
                file.writelines(bytes(2**20) for _ in range(math.ceil(size / 2**20)))
                file.flush()
                piece = mmap.mmap(file.fileno(), 0)
        except OSError as error:
            raise cannot_write(folder, error.strerror or str(error)) from error
        _mapped.add(piece)
        return memoryview(piece)


def release_pages() -> None:
    """Hand back the pages that were read, now and then. Windows does so by itself."""
    global _released_s
    if (
        _mapped
        and hasattr(mmap, "MADV_DONTNEED")
        and time.monotonic() - _released_s > _RELEASE_EVERY_S
    ):
        _released_s = time.monotonic()
        for piece in list(_mapped):
            piece.madvise(mmap.MADV_DONTNEED)
