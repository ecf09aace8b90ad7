"""The fits that a search has done, kept on disk so that it can resume."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from wingbeat.core.atomic import cannot_write, check_writable

Fits = dict[str, dict[str, float]]


class TuningJournal:
    """Figures by a key that stands for all they depend on, so no search can take another's."""

    def __init__(self, folder: Path | None) -> None:
        self.fits: Fits = {}
        self._path = folder / "fits.jsonl" if folder else None
        if self._path:
            check_writable(self._path)
        if self._path and self._path.exists():
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError):  # a kill can tear the last line
                    self.fits |= msgspec.json.decode(line, type=Fits)

    def add(self, key: str, figures: dict[str, float]) -> None:
        self.fits[key] = figures
        if not self._path:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(b"\n" + msgspec.json.encode({key: figures}))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise cannot_write(self._path, error.strerror or str(error)) from error
