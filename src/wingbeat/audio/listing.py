"""Finding every file under the paths that a user gives, and telling recordings from the rest."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from wingbeat.audio.locations import file_system, is_url, open_location
from wingbeat.audio.sniffing import HEAD_BYTES, audio_suffix
from wingbeat.core.errors import AudioError

PathLikes = str | PathLike[str] | Iterable[str | PathLike[str]]

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".caf", ".au"}
    | {".mp3", ".mp2", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".amr", ".wma", ".wv", ".ape"}
    | {".3gp", ".3gpp", ".mp4", ".mov", ".webm", ".weba", ".mkv", ".mka", ".avi", ".mts"}
    | {".wac", ".w4v", ".m4v", ".mpg", ".wmv"}
)
NOT_AUDIO = "is not audio"
RUN_MARK = "journal.wingbeat"
"""The folder that marks a run, whose own files are never inputs."""

_ARCHIVES = frozenset({".zip", ".tar", ".gz", ".tgz", ".7z", ".rar"})
_NEVER_AUDIO = frozenset(
    {".txt", ".csv", ".tsv", ".xlsx", ".svl", ".json", ".xml", ".log", ".pdf", ".jpg", ".png"}
)
_BINS = ("$recycle.bin", "recycler", ".trash")
_SYSTEM_FOLDERS = frozenset({"system volume information", "__macosx", "@eadir"})
_MOST_LISTED_LITTER = 1000


@dataclass(frozen=True, slots=True)
class InputFile:
    """``name`` is as the user would write it, and ``location`` is the same wherever they stand.

    ``folder`` is the first one below the path given. ``stamp`` changes when the file does.
    ``skipped`` says why it was never meant as input.
    """

    name: str
    location: str
    folder: str
    size: int = 0
    stamp: str = ""
    skipped: str | None = None


@dataclass
class Listing:
    """Files in name order. ``roots`` are the paths' locations; ``empty`` those without audio."""

    files: list[InputFile] = field(default_factory=list)
    roots: list[str] = field(default_factory=list)
    unsearched: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)

    @property
    def recordings(self) -> list[InputFile]:
        return [each for each in self.files if not each.skipped]

    @property
    def problems(self) -> list[str]:
        return self.unsearched + [
            f"{path} holds no audio files. Check its name." for path in self.empty
        ]


def list_files(paths: PathLikes) -> Listing:
    """Search folders and URLs to any depth. An unknown suffix is judged by the first bytes."""
    listing, by_location = Listing(), dict[str, InputFile]()
    for path in [paths] if isinstance(paths, str | PathLike) else paths:
        text = str(path) if is_url(path) else str(Path(path))
        found = list((_remote if is_url(path) else _local)(text, listing))
        if all(each.skipped for each in found) and not (len(found) == 1 and found[0].name == text):
            listing.empty.append(text)
        for each in found:
            if (known := by_location.get(each.location)) is None or known.skipped:
                by_location[each.location] = each
    listing.files = sorted(by_location.values(), key=lambda each: each.name)
    return listing


def find_audio(paths: PathLikes) -> tuple[list[Path], list[str]]:
    """Give the local recordings, and what could not be searched."""
    listing = list_files(paths)
    return [Path(each.name) for each in listing.recordings], listing.problems


def _local(path: str, listing: Listing) -> Iterator[InputFile]:
    real = os.path.realpath(path)
    listing.roots.append(real)
    # A shell's card/* hands over the waste bin too.
    binned = next(filter(None, map(_in_bin, Path(path).parts)), None)
    if os.path.isdir(path):  # noqa: PTH112
        shown = "" if path == "." else os.path.join(path, "")  # noqa: PTH118
        yield from _walk(shown, real, None, binned, listing, {real})
        return
    name, folder = Path(path).name, Path(real).parent.name
    skipped = binned or litter_file(name) or _known_not_audio(name)
    try:
        yield InputFile(path, real, folder, *_size_and_stamp(Path(path).stat()), skipped)
    except OSError:
        yield InputFile(path, real, folder)  # opening it gives the cause


def _walk(
    shown: str, real: str, top: str | None, litter: str | None, listing: Listing, visited: set[str]
) -> Iterator[InputFile]:
    """Strings and a stack of our own, since a season has hundreds of thousands of files."""
    waiting = [(shown, real, top)]
    while waiting:
        shown, real, top = waiting.pop()
        try:
            with os.scandir(real) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            listing.unsearched.append(f"{shown or '.'} cannot be searched: {error.strerror}.")
            continue
        if any(entry.name == RUN_MARK for entry in entries):  # audio may lie beside a run's files
            entries = [each for each in entries if not _belongs_to_run(each.name)]
        folder = top or Path(real).name
        for entry in entries:
            location = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
            if not os.path.isdir(location) if entry.is_symlink() else not entry.is_dir():  # noqa: PTH112
                yield _entry(entry, InputFile(shown + entry.name, location, folder), litter)
            elif location not in visited:
                visited.add(location)
                inner = (shown + entry.name + os.sep, location, top or entry.name)
                if litter or not (cause := litter_folder(entry.name)):
                    waiting.append(inner)
                    continue
                inside = _walk(*inner, cause, Listing(), visited)
                yield from islice(inside, _MOST_LISTED_LITTER)
                if next(inside, None):
                    yield InputFile(inner[0], location, folder, skipped=f"holds more that {cause}")


def _entry(entry: os.DirEntry[str], listed: InputFile, litter: str | None) -> InputFile:
    if skipped := litter or litter_file(entry.name) or _not_audio(entry.name, listed.location):
        return replace(listed, skipped=skipped)
    try:
        return InputFile(
            listed.name, listed.location, listed.folder, *_size_and_stamp(entry.stat())
        )
    except OSError:
        return listed


def _remote(url: str, listing: Listing) -> Iterator[InputFile]:
    system, root = file_system(url)
    listing.roots.append(url := url.rstrip("/"))
    try:
        system.invalidate_cache()
        found = system.find(root, detail=True)
    except Exception as error:  # each store's client has errors of its own
        listing.unsearched.append(f"{url} cannot be searched: {error}.")
        return
    for path, facts in found.items():
        if path.endswith("/"):  # stores mark folders with empty objects
            continue
        below = path.removeprefix(root.rstrip("/"))
        location, (*folders, name) = url + below, (below.strip("/") or path).split("/")
        litter = next(filter(None, map(litter_folder, folders if below else [])), None)
        stamp, size = _remote_stamp(facts), facts.get("size") or 0
        folder = folders[0] if below and folders else location.split("/")[-2]
        skipped = litter or litter_file(name) or _not_audio(name, location)
        yield InputFile(location, location, folder, size, stamp, skipped)


def _remote_stamp(facts: dict[str, Any]) -> str:
    """A listing gives times more finely than a question about one file, and may lack its ETag."""
    marks = [facts.get(key) for key in ("LastModified", "mtime", "updated", "ETag", "etag")]
    mark = next(filter(None, marks), "")
    return str(int(mark.timestamp()) if isinstance(mark, datetime) else mark)


def _size_and_stamp(status: os.stat_result) -> tuple[int, str]:
    return status.st_size, str(status.st_mtime_ns)


def _belongs_to_run(name: str) -> bool:
    own: tuple[str, ...] = (RUN_MARK, "settings.json", "detections.csv", "recordings.csv", "plots")
    own += ("verdicts.csv", "thresholds.csv", "models", "report")
    return name in own or name.endswith(".partial")


def _in_bin(folder: str) -> str | None:
    return "is in the waste bin" if folder.lower().startswith(_BINS) else None


def litter_folder(name: str) -> str | None:
    hidden = name.startswith(".") or name.lower() in _SYSTEM_FOLDERS
    return _in_bin(name) or ("is in a hidden or system folder" if hidden else None)


def litter_file(name: str) -> str | None:
    if name.startswith("._"):
        return "is a macOS side file"
    return "is a hidden file" if name.startswith((".", "~$")) else None


def _known_not_audio(name: str) -> str | None:
    suffix = name[name.rfind(".") :].lower()
    if suffix in _ARCHIVES:
        return "is an archive; unpack it to scan what it holds"
    if name.lower() == "config.txt" or name.lower().endswith("_summary.txt"):
        return "holds the recorder's settings or log"
    return NOT_AUDIO if suffix in _NEVER_AUDIO else None


def _not_audio(name: str, location: str) -> str | None:
    if name[name.rfind(".") :].lower() in AUDIO_SUFFIXES:
        return None
    if cause := _known_not_audio(name):
        return cause
    try:
        with open_location(location) as file:
            return None if audio_suffix(file.read(HEAD_BYTES)) else NOT_AUDIO
    except (OSError, AudioError):
        return "has no audio suffix and cannot be opened"
