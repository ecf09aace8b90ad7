"""Telling which known file a path from another computer means, by the end that they share."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from wingbeat.audio.listing import AUDIO_SUFFIXES
from wingbeat.formats.text import name_key

Parts = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class PathMatch:
    """``shared`` is the end that both paths have. With ``is_whole``, it is all of one of them."""

    key: str
    shared: Parts
    is_whole: bool


@dataclass
class PathMatches:
    """``doubtful`` paths have a known file's name, but so has another file or path."""

    found: dict[str, PathMatch] = field(default_factory=dict)
    doubtful: list[str] = field(default_factory=list)


def split_path(path: str) -> list[str]:
    r"""Split a path from any system.

    >>> split_path(r"D:\cards/./Marsh\a.WAV")
    ['D:', 'cards', 'Marsh', 'a.WAV']
    """
    return [part for part in re.split(r"[/\\]", path) if part not in ("", ".")]


def name_stem(path: str) -> str:
    """Give a file's name as paths are matched: without its case and its audio suffix."""
    return _Path.of(path).parts[-1]


def match_paths(written: Iterable[str], known: Iterable[tuple[str, str]]) -> PathMatches:
    """Match paths with ``known`` pairs of a path and a key, whatever their case and suffix."""
    wanted = {path: _Path.of(path) for path in written}
    names = {path.parts[-1] for path in wanted.values()}
    known_paths = [(_Path.of(path), key) for path, key in known]
    by_end = defaultdict(list)
    for path, key in known_paths:
        if path.parts[-1] in names:
            for start in range(len(path.parts)):
                by_end[path.parts[start:]].append((path, key))
    known_folders = _folders(path for path, _ in known_paths)
    written_folders = _folders(wanted.values())
    matches = PathMatches()
    claims = defaultdict(list)
    for text, path in wanted.items():
        ends = (path.parts[start:] for start in range(len(path.parts)))
        shared = next((end for end in ends if end in by_end), None)
        if shared is None:
            continue
        fitting = by_end[shared]
        fitting = [pair for pair in fitting if pair[0].suffix == path.suffix] or fitting
        fitting = [pair for pair in fitting if pair[0].parts == path.parts] or fitting
        other, key = fitting[0]
        if (
            len({key for _, key in fitting}) > 1
            or _lies_beside(path, other, shared, known_folders)
            or _lies_beside(other, path, shared, written_folders)
        ):
            matches.doubtful.append(text)
            continue
        matches.found[text] = PathMatch(key, shared, shared in (path.parts, other.parts))
        claims[other].append(text)
    for other, texts in claims.items():
        for text in _outdone(other, {text: wanted[text] for text in texts}, matches.found):
            del matches.found[text]
            matches.doubtful.append(text)
    return matches


@dataclass(frozen=True, slots=True)
class _Path:
    """The last of ``parts`` is without its audio ``suffix``."""

    parts: Parts
    suffix: str

    @classmethod
    def of(cls, path: str) -> "_Path":
        *folders, name = split_path(path) or [""]
        name = name_key(name)
        stem, dot, ending = name.rpartition(".")
        if dot + ending not in AUDIO_SUFFIXES:
            return cls((*map(_folder_key, folders), name), "")
        return cls((*map(_folder_key, folders), stem), ending)

    def may_be(self, other: "_Path") -> bool:
        length = min(len(self.parts), len(other.parts))
        suffixes = {self.suffix, other.suffix} - {""}
        return self.parts[-length:] == other.parts[-length:] and len(suffixes) < 2


@lru_cache(maxsize=4096)
def _folder_key(folder: str) -> str:
    """An export that spans drives writes each as a folder, without its colon."""
    return name_key(folder).removesuffix(":")


def _folders(paths: Iterable[_Path]) -> set[Parts]:
    parents = {path.parts[:-1] for path in paths}
    return {parent[: end + 1] for parent in parents for end in range(len(parent))}


def _lies_beside(path: _Path, other: _Path, shared: Parts, folders: set[Parts]) -> bool:
    """Tell whether ``path`` names a folder that exists beside that of ``other``: another site's."""
    above = path.parts[: -len(shared)]
    other_above = other.parts[: -len(shared)]
    return bool(above and other_above) and (*other_above[:-1], above[-1]) in folders


def _outdone(file: _Path, claims: dict[str, _Path], found: dict[str, PathMatch]) -> list[str]:
    """Of different paths that lead to one file, only a better fit than all others stands."""
    if len(claims) == 1:
        return []
    fit = {text: (len(found[text].shared), claims[text].suffix == file.suffix) for text in claims}
    return [
        text
        for text, path in claims.items()
        if any(fit[rival] >= fit[text] and not path.may_be(claims[rival]) for rival in claims)
    ]
