"""Writing exports without ever replacing a file that a person made or corrected."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import xxhash

from wingbeat.audio.listing import RUN_MARK
from wingbeat.core.atomic import write_atomically
from wingbeat.core.errors import OutputError


class ExportFiles:
    """The run remembers what it wrote to ``output``. Only that, unchanged, is replaced."""

    def __init__(self, run: Path, output: Path, kind: str) -> None:
        key = xxhash.xxh3_64_hexdigest(os.fsencode(output.resolve()) + kind.encode())
        self._ledger = run / RUN_MARK / f"export-{key}.json"
        self._earlier: dict[str, str] = {}
        self.written: dict[str, str] = {}
        with suppress(OSError, ValueError):
            self._earlier = json.loads(self._ledger.read_bytes())

    def check(self, path: Path) -> None:
        if path.exists() and not self._is_ours(path):
            raise OutputError(
                f"{path} exists, and is not an unchanged export of this run, so it might hold "
                "someone's work. Move it, or export elsewhere."
            )

    @contextmanager
    def open(self, path: Path) -> Iterator[BinaryIO]:
        self.check(path)
        with write_atomically(path, durable=False) as file:
            yield file
        self.written[str(path.resolve())] = _digest(path)

    def write(self, path: Path, content: bytes) -> None:
        with self.open(path) as file:
            file.write(content)

    def remove_stale(self) -> None:
        """Clips from a laxer threshold must not pass for this export's."""
        for name in set(self._earlier) - set(self.written):
            if self._is_ours(Path(name)):
                Path(name).unlink()
        self._earlier = {}

    def remember(self) -> None:
        with suppress(OutputError), write_atomically(self._ledger) as file:  # runs may be read-only
            file.write(json.dumps(self._earlier | self.written).encode())

    def _is_ours(self, path: Path) -> bool:
        known = self._earlier.get(str(path.resolve()))
        return path.is_file() and (path.stat().st_size == 0 or known == _digest(path))


def _digest(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
