"""Finding the recordings under the paths that a user gives."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".caf", ".au"}
    | {".mp3", ".mp2", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".amr", ".wma", ".wv", ".ape"}
    | {".3gp", ".3gpp", ".mp4", ".mov", ".webm", ".weba", ".mkv", ".mka", ".avi", ".mts"}
)
_LITTER_FOLDERS = {"$recycle.bin", "system volume information", "__macosx"}


@dataclass
class Found:
    """Recordings in name order, and what could not be searched."""

    files: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES


def find_audio(paths: Iterable[Path]) -> Found:
    """Search folders by suffix. A file that is named outright is always tried."""
    found = Found()
    by_real_path: dict[str, Path] = {}
    for path in paths:
        files = [path]
        if path.is_dir():
            files = [file for file in walk(path, found.problems) if is_audio(file)]
            if not files:
                found.problems.append(f"{path} holds no audio files. Check the folder's name.")
        for file in files:
            by_real_path.setdefault(os.path.realpath(file), file)
    found.files = sorted(by_real_path.values(), key=str)
    return found


def walk(folder: Path, problems: list[str]) -> Iterator[Path]:
    """Yield every file below ``folder`` but for hidden files and waste bins."""

    def report(error: OSError) -> None:
        problems.append(f"{error.filename} cannot be searched: {error.strerror}.")

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=report, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(
            name for name in folders if name[0] != "." and name.lower() not in _LITTER_FOLDERS
        )
        yield from (Path(parent, name) for name in sorted(names) if name[0] != ".")
