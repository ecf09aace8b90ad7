"""Finding the file that a cell names, as people and other computers write it."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from wingbeat.formats.text import name_key

_MAX_TAIL_PARTS = 4


class FileFinder:
    """Looks beside a table. A file that cannot be found is given as it was written."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._found: dict[str, Path] = {}
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, written: str) -> Path | None:
        if written and written not in self._found:
            self._found[written] = self._search(written)
        return self._found.get(written)

    def _search(self, written: str) -> Path:
        literal = self._folder / written.replace("\\", "/")
        if os.path.isfile(literal):  # noqa: PTH113  Path.is_file raises on a very long name
            return literal
        parsed = PureWindowsPath(written)
        if not parsed.anchor:
            return self._follow(self._folder, parsed.parts) or literal
        parts = parsed.parts[1:]
        found = self._follow(Path(literal.anchor), parts)
        # An absolute path is often another computer's, so its longest tail beside the table counts.
        for length in range(min(len(parts), _MAX_TAIL_PARTS), 0, -1):
            found = found or self._follow(self._folder, parts[-length:])
        has_foreign_drive = parsed.drive and not literal.drive
        return found or (self._folder / parsed.name if has_foreign_drive else literal)

    def _follow(self, path: Path, parts: tuple[str, ...]) -> Path | None:
        """Walk down from a folder, taking each part as it is or in its only other spelling."""
        for part in parts:
            names = [part] if part == ".." else self._listing(path).get(name_key(part), [])
            if len(names) != 1 and part not in names:
                return None
            path /= part if part in names else names[0]
        return path if path.is_file() else None

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            self._listings[folder] = defaultdict(list)
            with suppress(OSError):
                for entry in folder.iterdir():
                    self._listings[folder][name_key(entry.name)].append(entry.name)
        return self._listings[folder]
