"""Telling which of a run's recordings each path in some results stands for."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from msgspec import structs

from wingbeat.audio.file_names import from_name
from wingbeat.formats.path_ends import match_paths, split_path
from wingbeat.formats.result_sheet import ResultRecording, ResultSheet
from wingbeat.project.detection_set import PICTURES
from wingbeat.project.folder.deployment_tables import names_no_site
from wingbeat.project.folder.imported import ImportedRecording, imported_digest
from wingbeat.project.folder.joining import join_audio
from wingbeat.project.folder.store import FolderStore

_DATE_FOLDER = re.compile(r"\d{4}[-_]?\d\d(?:[-_]?\d\d)?")


@dataclass
class Naming:
    """A run's ``imported`` recordings by digest, with those that some new sheets name.

    ``doubtful`` are the locations that have the name of a run's audio, but may be another's.
    """

    imported: dict[str, ImportedRecording]
    doubtful: list[str] = field(default_factory=list)
    _other_names: dict[str, str] = field(default_factory=dict)

    def digest_of(self, sheet: ResultSheet, stated: ResultRecording) -> str:
        digest = imported_digest(_location(stated), is_camera=sheet.medium == PICTURES)
        return self._other_names.get(digest, digest)

    def add(self, store: FolderStore, sheets: list[ResultSheet], audio: set[str] | None) -> None:
        """Take in the sheets' recordings. ``audio`` are the locations that the user gave."""
        catalogue = store.current_catalogue()
        groups: dict[tuple[bool, str], dict[str, ImportedRecording]] = defaultdict(dict)
        for sheet in sheets:
            for stated in sheet.recordings.values():
                digest = self.digest_of(sheet, stated)
                known = self.imported.get(digest)
                if known is None or (known.audio_key and known.audio_key not in catalogue.by_key):
                    item = _as_imported(sheet, stated)
                    self.imported[digest] = item
                    groups[item.is_named_by_table, item.named_by][digest] = item
        for group in groups.values():
            for (digest, item), folder in zip(group.items(), _site_folders(group), strict=True):
                self.imported[digest] = structs.replace(item, folder=folder)
        matches = join_audio(store, self.imported, audio)
        self.doubtful = matches.doubtful
        earlier = set(self.imported).difference(*groups.values())
        for _, group in sorted(groups.items()):
            self._merge_other_names(list(group), earlier)
            earlier.update(group.keys() & self.imported.keys())

    def _merge_other_names(self, new: list[str], earlier: set[str]) -> None:
        """Without audio, two paths are one recording if one is the end of the other."""
        waiting = {
            self.imported[digest].location: digest
            for digest in new
            if not (self.imported[digest].audio_key or self.imported[digest].is_camera)
        }
        known = [
            (self.imported[digest].location, digest)
            for digest in earlier
            if not self.imported[digest].is_camera
        ]
        for location, match in match_paths(waiting, known).found.items():
            item = self.imported[waiting[location]]
            other = self.imported[match.key]
            lacks_a_folder = item.is_named_by_table != other.is_named_by_table
            is_elsewhere = item.site and other.site and item.site != other.site
            if (match.is_whole or lacks_a_folder) and not is_elsewhere:
                self._other_names[waiting[location]] = match.key
                del self.imported[waiting[location]]


def _location(stated: ResultRecording) -> str:
    return stated.location or stated.path.replace("\\", "/")


def _as_imported(sheet: ResultSheet, stated: ResultRecording) -> ImportedRecording:
    location = _location(stated)
    item = ImportedRecording(
        path=stated.path,
        location=location,
        start=stated.start,
        is_camera=sheet.medium == PICTURES,
        named_by=sheet.program,
        is_named_by_table=stated.is_named_by_table,
    )
    if item.is_camera:
        return item
    path = PurePosixPath(location)
    named = from_name(path.stem if path.suffix[1:2].isalpha() else path.name)
    return structs.replace(
        item,
        site=stated.site,
        start=named.start or stated.start,
        position=named.position,
        device_id=named.device_id,
    )


def _site_folders(group: dict[str, ImportedRecording]) -> list[str]:
    """Give each path's first folder below that which all share, as a scan of that one would."""
    parents = [
        [part for part in split_path(item.location)[:-1] if _may_name_a_site(part)]
        for item in group.values()
    ]
    depth = len(os.path.commonprefix(parents))  # noqa: RUF071  of parts
    return ["".join(parts[: depth + 1][-1:]) or "unknown site" for parts in parents]


def _may_name_a_site(folder: str) -> bool:
    is_drive = folder.endswith(":") or folder == ".."
    return not (is_drive or names_no_site(folder, "") or _DATE_FOLDER.fullmatch(folder))
