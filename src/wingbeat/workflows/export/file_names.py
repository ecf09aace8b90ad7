"""Names for the files of an export, which every system allows and no two things share."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import PurePath, PureWindowsPath

from wingbeat.audio.locations import is_url
from wingbeat.core.recording import Recording
from wingbeat.core.wording import portable_name, safe_name


class RecordingPaths:
    """Each recording's path below the folder that all of them share."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._recordings = recordings
        folders = {os.path.dirname(recording.location) for recording in recordings}  # noqa: PTH120
        parts = [PurePath(folder).parts for folder in folders]
        is_on_a_disk = all(is_url(folder) or PureWindowsPath(folder).anchor for folder in folders)
        shared = os.path.commonprefix(parts) if is_on_a_disk else ()  # noqa: RUF071  of parts
        self._depth = len(shared)

    def split(self, recording: Recording) -> tuple[str, PurePath]:
        """Give the shared folder, and the recording's path below it."""
        parts = PurePath(recording.location).parts[self._depth :]
        below = PurePath(*(part.strip(":\\/") or "root" for part in parts))
        return recording.location[: -len(str(below)) - 1], below

    @cached_property
    def stems(self) -> dict[str, PurePath]:
        """Name each recording's own files, by its key, apart even where case does not count."""
        paths = {}
        for recording in self._recordings:
            paths[recording.key] = PurePath(*map(portable_name, self.split(recording)[1].parts))
        stems = Counter(str(path.with_suffix("")).casefold() for path in paths.values())
        names = Counter(str(path).casefold() for path in paths.values())
        for key, path in paths.items():
            if stems[str(path.with_suffix("")).casefold()] == 1:
                paths[key] = path.with_suffix("")
            elif names[str(path).casefold()] > 1:
                paths[key] = path.with_name(f"{path.stem}-{key[:9]}")
        return paths


def label_names(labels: Iterable[str], reserved: Iterable[str] = ()) -> dict[str, str]:
    """Name a file or a folder for each class.

    >>> label_names(["a?", "A*", "occasions"], reserved=["occasions"])
    {'a?': 'a_', 'A*': 'A_-2', 'occasions': 'occasions-2'}
    """
    taken = Counter(reserved)
    names = {}
    for label in labels:
        name = safe_name(label)
        taken[name.casefold()] += 1
        turn = taken[name.casefold()]
        names[label] = name if turn == 1 else f"{name}-{turn}"
    return names
