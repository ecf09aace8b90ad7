"""Finding the audio of imported recordings among a run's files, so that nothing counts twice."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from msgspec import structs

from wingbeat.audio.file_names import from_name
from wingbeat.audio.stored_axis import PLAIN_AXIS, StoredAxis, read_stored_axis
from wingbeat.core.errors import AudioError
from wingbeat.core.events import Detection
from wingbeat.core.verdicts import Verdict
from wingbeat.formats.path_ends import PathMatch, PathMatches, match_paths
from wingbeat.formats.result_sheet import Answer
from wingbeat.project.folder.catalogue import Catalogue
from wingbeat.project.folder.deployment_tables import names_no_site
from wingbeat.project.folder.imported import ImportedRecording, digest_for_key
from wingbeat.project.folder.records import SKIPPED, SeenFile

if TYPE_CHECKING:
    from wingbeat.project.folder.store import FolderStore

Timed = TypeVar("Timed", Detection, Verdict, Answer)


def join_audio(
    store: "FolderStore", imported: dict[str, ImportedRecording], named: set[str] | None = None
) -> PathMatches:
    """Give results and verdicts to the audio that they are of, and note it in ``imported``.

    ``named`` are the locations of the audio that the user gave for them. Without it, a name
    alone proves too little: recorders on one schedule give their files the same names. Until
    ``imported`` is saved, doing it again changes nothing.
    """
    catalogue = store.current_catalogue()
    sounds = [item for item in imported.values() if not item.is_camera]
    if not catalogue.files or all(item.audio_key for item in sounds):
        return PathMatches()
    matches = _find_audio(sounds, catalogue, named)
    verdicts = defaultdict(list)
    for verdict in store.verdicts():
        verdicts[verdict.recording].append(verdict)
    moved = []
    for digest, item in imported.items():
        match = matches.found.get(item.location)
        if item.audio_key or item.is_camera or match is None:
            continue
        seen = counting_file(catalogue, match.key)
        axis = axis_of(seen) if item.stored_axis_sets else PLAIN_AXIS
        _move_results(store, item, seen, axis)
        done = {verdict.id for verdict in verdicts[seen.key]}
        moved += [
            replace(verdict, recording=seen.key, digest=seen.digest, file=seen.name)
            for verdict in in_real_time(verdicts[item.key], axis)
            if verdict.id not in done
        ]
        imported[digest] = structs.replace(item, audio_key=seen.key)
    store.add_verdicts(moved)
    return matches


def _move_results(
    store: "FolderStore", item: ImportedRecording, seen: SeenFile, axis: StoredAxis
) -> None:
    for detection_set in store.detection_sets():
        detections = store.detections_of(detection_set.id, item.digest)
        if detections is None:
            continue
        if detection_set.id in item.stored_axis_sets:
            detections = in_real_time(detections, axis)
        detections = within(detections, seen.duration_s)
        store.merge_result(detection_set.id, digest_for_key(seen.key), detections)
        store.merge_result(detection_set.id, seen.digest, [])
        store.current_catalogue()  # another path may lead to the same audio


def _find_audio(
    waiting: list[ImportedRecording], catalogue: Catalogue, named: set[str] | None
) -> PathMatches:
    known = [(seen.location, seen.key) for seen in catalogue.files]
    known += [(file.location, "") for file in catalogue.unread_files() if file.outcome != SKIPPED]
    if named is not None:
        known = [(location, key) for location, key in known if location in named]
    matches = PathMatches()
    for group in _written_alike(waiting):
        found = match_paths([item.location for item in group], known)
        matches.doubtful += found.doubtful
        is_trusted = named is not None or group[0].is_named_by_table
        for location, match in found.found.items():
            if match.key and (is_trusted or _is_telling(match)):
                matches.found[location] = match
            elif match.key:
                matches.doubtful.append(location)
    return matches


def _is_telling(match: PathMatch) -> bool:
    """Tell whether the end that two paths share also says where the file was recorded."""
    *folders, name = match.shared
    has_site = not all(names_no_site(folder, "") for folder in folders)
    return match.is_whole or has_site or bool(from_name(name.upper()).device_id)


def counting_file(catalogue: Catalogue, key: str) -> SeenFile:
    return max(catalogue.by_key[key], key=lambda seen: (seen.duration_s, not seen.is_gone))


def axis_of(seen: SeenFile) -> StoredAxis:
    with suppress(AudioError):
        return read_stored_axis(seen.location)
    return PLAIN_AXIS


def in_real_time(items: list[Timed], axis: StoredAxis) -> list[Timed]:
    if axis.is_plain:
        return items
    moved = []
    for item in items:
        start_s, end_s = axis.real_span_s(item.start_s, item.end_s)
        moved.append(replace(item, start_s=start_s, end_s=end_s))
    return moved


def within(items: list[Timed], duration_s: float) -> list[Timed]:
    """Leave out what starts after the end, and cut what runs over it, as a last window may."""
    return [
        replace(item, end_s=duration_s) if item.end_s > duration_s else item
        for item in items
        if item.start_s < duration_s
    ]


def _written_alike(waiting: list[ImportedRecording]) -> Iterator[list[ImportedRecording]]:
    """Two programs may each have their own path for one file, so only one's paths are rivals."""
    groups = defaultdict(list)
    for item in waiting:
        groups[item.is_named_by_table, item.named_by].append(item)
    yield from groups.values()
