"""Reading a run folder of format 2 as one of today's.

Its logs stay where they are, and are never changed. It kept the results of each adopted model in a
whole run folder of their own, and knew a recording by its path.
"""

import json
import os
import zipfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from wingbeat.audio.listing import RUN_MARK, InputFile, split_location
from wingbeat.audio.locations import is_url
from wingbeat.audio.provenance import Provenance
from wingbeat.core.errors import ModelError
from wingbeat.core.recording import recording_key
from wingbeat.formats.verdict_table import read_verdicts
from wingbeat.inference.species import Species
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import read_model, read_training_fingerprints
from wingbeat.project.detection_set import DetectionSet, ModelInfo, Retraining
from wingbeat.project.file_result import FileResult
from wingbeat.project.folder.catalogue import Catalogue
from wingbeat.project.folder.journal import Journal
from wingbeat.project.folder.records import (
    REFUSED,
    SKIPPED,
    WAITING,
    JournalEntry,
    SeenFile,
    TableCopy,
    UnreadFile,
)
from wingbeat.project.folder.settings import RunSettings, read_settings_json
from wingbeat.project.folder.verdict_log import VERDICTS

_FIRST = "first"
_FORGOTTEN = "forgotten"


@dataclass(frozen=True)
class _Record:
    file: InputFile
    result: FileResult
    version: int
    entry: JournalEntry


def convert(run: Path) -> tuple[RunSettings, Catalogue]:
    """Write nothing. Raises ValueError, KeyError or TypeError if the settings are damaged."""
    inner = run / RUN_MARK
    adopted = []
    with suppress(FileNotFoundError):
        adopted = (inner / "versions" / "in-use.txt").read_text("ascii").split()
    folders = {path.parent.name: path.parent for path in inner.glob("versions/*/settings.json")}
    folders[_FIRST] = run
    stored = {set_id: read_settings_json(folder) for set_id, folder in folders.items()}
    settings = _settings(run, folders, stored)
    settings.history = [_FIRST, *adopted]
    in_use = settings.history[-1]
    settings.paths = sorted({path for content in stored.values() for path in content["paths"]})
    catalogue = Catalogue()
    cards = _add_cards(catalogue, settings.paths, stored[in_use], folders[in_use], inner)
    files: dict[tuple[str, str], SeenFile] = {}
    # The set in use comes last, since it knows best what stands at each path.
    for set_id in sorted(folders, key=lambda set_id: set_id == in_use):
        records = _read_records(inner, folders[set_id] / RUN_MARK, catalogue)
        _add_records(catalogue, files, records, set_id, cards)
    _add_index(catalogue, files, folders[in_use], cards)
    catalogue.replace_files(list(files.values()))
    _mark_moved(catalogue)
    return settings, catalogue


def _settings(run: Path, folders: dict[str, Path], stored: dict[str, Any]) -> RunSettings:
    settings = RunSettings()
    judged = {verdict.recording for verdict in read_verdicts(run / VERDICTS)}
    unadopted = {path.stem: path for path in (run / "models").glob("retrained-*.wingbeat")}
    for set_id in sorted({*folders, *unadopted}, key=lambda set_id: (len(set_id), set_id)):
        if set_id in folders:
            path = folders[set_id] / RUN_MARK / "model.wingbeat"
            info = msgspec.convert(stored[set_id]["model"], ModelInfo)
            rule = msgspec.convert(stored[set_id]["rule"], EventRule)
            species = msgspec.convert(stored[set_id]["species"], Species)
        else:
            path = unadopted[set_id]
            try:
                model = read_model(path)
            except ModelError:
                continue
            info = ModelInfo.of(model)
            rule = model.rule
            species = Species()
        origin = None if set_id == _FIRST else _retraining(path, judged)
        settings.sets.append(
            DetectionSet(
                set_id, info.name, rule, model_info=info, species=species, retraining=origin
            )
        )
        settings.model_files[set_id] = Path(os.path.relpath(path, run / RUN_MARK)).as_posix()
    if parent := stored[_FIRST]["embeddings_in"]:
        settings.embeddings_in = parent.partition(RUN_MARK)[0]
    return settings


def _retraining(model_file: Path, judged: set[str]) -> Retraining:
    """Each clip that it learnt from had its recording's key as its group."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(model_file) as archive:
        if known := read_training_fingerprints(archive):
            return Retraining(frozenset(filter(known.has_group, judged)))
    return Retraining()


def _add_cards(
    catalogue: Catalogue, paths: list[str], stored: dict[str, Any], folder: Path, inner: Path
) -> dict[str, int]:
    """Take each path for a card, and give their numbers."""
    tables = []
    for number, path in enumerate(stored["deployments"], 1):
        copy = folder / RUN_MARK / f"deployments-{number}{Path(path).suffix}"
        tables.append(
            TableCopy(path, copy.relative_to(inner).as_posix(), stored["table_was_named"])
        )
    if stored["table_was_named"]:
        catalogue.latest_named_table = tables[0]
    cards = {}
    for path in paths:
        cards[path] = catalogue.add_card(path)
        catalogue.cards[cards[path]].tables = [
            table for table in tables if table.is_named or split_location(table.path)[0] == path
        ]
    return cards


def _card_of(catalogue: Catalogue, cards: dict[str, int], location: str) -> int:
    """A file that was given by name lies on the card of its folder."""
    parent = root = split_location(location)[0]
    while root and root not in cards:
        root = split_location(root)[0]
    if not root:
        root = parent
        cards[root] = catalogue.add_card(root)
        catalogue.cards[cards[root]].tables = list(filter(None, [catalogue.latest_named_table]))
    return cards[root]


def _read_records(inner: Path, folder: Path, catalogue: Catalogue) -> dict[str, list[_Record]]:
    """Give the records of each location, the latest last."""
    by_location = defaultdict(list)
    for name, size in Journal(folder).log_sizes().items():
        log = (folder / name).relative_to(inner).as_posix()
        catalogue.read_to[log] = size
        for content, start, end in Journal(inner).records(log, 0, size):
            file, outcome, audio, stated, (detections, version) = json.loads(content)
            entry = JournalEntry(log, start, end, detections)
            result = _result(file[0], outcome, audio, stated)
            by_location[file[1]].append(_Record(InputFile(*file), result, version, entry))
    for records in by_location.values():
        records.sort(key=lambda record: (record.version, record.entry.log, record.entry.start))
    return by_location


def _result(name: str, outcome: list[Any], audio: list[Any], stated: list[Any]) -> FileResult:
    problem, notes, duration_s, rate_hz = outcome
    channels, recorded_s, troubles, digest = audio
    start, device_id, position, clock_unset = stated
    start = start and datetime.fromisoformat(start)
    return FileResult(
        name,
        problem,
        notes=notes,
        duration_s=duration_s,
        rate_hz=rate_hz,
        channels=channels,
        recorded_s=recorded_s,
        is_triggered=name.lower().endswith(".wav") and 0 < (recorded_s or 0) < duration_s - 1e-5,
        provenance=Provenance(start, device_id, position and tuple(position), clock_unset),
        troubles=troubles,
        digest=digest,
    )


def _add_records(
    catalogue: Catalogue,
    files: dict[tuple[str, str], SeenFile],
    by_location: dict[str, list[_Record]],
    set_id: str,
    cards: dict[str, int],
) -> None:
    results = catalogue.results.setdefault(set_id, {})
    for location, records in by_location.items():
        card = _card_of(catalogue, cards, location)
        latest = records[-1]
        catalogue.unread.pop((card, location), None)
        if latest.result.problem:
            refused = UnreadFile(latest.file.name, location, card, REFUSED, latest.result.problem)
            catalogue.unread[card, location] = refused
        for index, record in enumerate(records):
            if record.result.problem or record.file.stamp == _FORGOTTEN:
                continue
            seen = SeenFile.of(record.file, card, record.result)
            if not all(_outlives(record, later) for later in records[index + 1 :]):
                files.pop((location, seen.digest), None)
                continue
            seen.key = recording_key(seen.digest, seen.start)
            seen.is_gone = record is not latest
            files[location, seen.digest] = seen
            results[seen.digest] = record.entry


def _outlives(old: _Record, new: _Record) -> bool:
    """Format 2 kept an earlier file of a path only if another recorder's, or none, followed it."""
    before = old.result.provenance.device_id
    after = new.result.provenance.device_id
    return bool(before and after != before and (after or new.result.problem))


def _add_index(
    catalogue: Catalogue,
    files: dict[tuple[str, str], SeenFile],
    folder: Path,
    cards: dict[str, int],
) -> None:
    """Its index has the files that were not read, and the names that its tables last showed."""
    with suppress(FileNotFoundError), (folder / RUN_MARK / "index.jsonl").open("rb") as index:
        read = {location for (location, _), seen in files.items() if not seen.is_gone}
        for name, location, *_, skipped in json.loads(index.readline()):
            if skipped or location not in read:
                card = _card_of(catalogue, cards, location)
                unread = UnreadFile(name, location, card, SKIPPED if skipped else WAITING, skipped)
                catalogue.unread.setdefault((card, location), unread)
        names = {row[1]: row[0] for row in map(json.loads, index)}
        for seen in files.values():
            seen.name = names.get(seen.location, seen.name)


def _mark_moved(catalogue: Catalogue) -> None:
    for seen in catalogue.files:
        catalogue.cards[seen.card].recordings += not seen.is_dead
    for copies in catalogue.by_key.values():
        local = [seen for seen in copies if len(copies) > 1 and not is_url(seen.location)]
        missing = [seen for seen in local if not Path(seen.location).exists()]
        for seen in missing if len(missing) < len(local) else ():
            seen.is_gone = seen.is_moved = True
