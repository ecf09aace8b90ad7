"""Finding the file that a cell names, as people and other computers write it."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from wingbeat.formats.text import tidy

_LONGEST_TAIL = 4


class Locator:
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
        plain = self._folder / written.replace("\\", "/")
        if os.path.isfile(plain):  # noqa: PTH113  Path.is_file raises on a very long name
            return plain
        foreign = PureWindowsPath(written)
        parts = foreign.parts[1:] if foreign.anchor else foreign.parts
        routes = [(self._folder, parts)]
        if foreign.anchor:  # often another computer's, so its longest tail beside the table counts
            tails = [parts[-length:] for length in range(min(len(parts), _LONGEST_TAIL), 0, -1)]
            routes = [(Path(plain.anchor), parts), *((self._folder, tail) for tail in tails)]
        lost = self._folder / foreign.name if foreign.drive and not plain.drive else plain
        return next(filter(None, (self._follow(*route) for route in routes)), lost)

    def _follow(self, path: Path, parts: tuple[str, ...]) -> Path | None:
        for part in parts:
            names = [part] if part == ".." else self._listing(path).get(_key(part), [])
            if len(names) != 1 and part not in names:
                return None
            path /= part if part in names else names[0]
        return path if path.is_file() else None

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            self._listings[folder] = defaultdict(list)
            with suppress(OSError):
                for each in folder.iterdir():
                    self._listings[folder][_key(each.name)].append(each.name)
        return self._listings[folder]


def _key(name: str) -> str:
    return tidy(name).casefold()
