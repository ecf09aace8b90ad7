"""A run's results, appended as they come, so that a kill at any moment loses none that ended.

Each process writes a file of its own, which needs no lock even on a network disk. A record is its
sizes and checksums, the file's facts as JSON, its detections as JSON, its packed scores, and any
embeddings.
"""

import json
import os
import secrets
import struct
import threading
import time
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import xxhash

from wingbeat.audio.listing import InputFile
from wingbeat.audio.provenance import Provenance
from wingbeat.batch.job import FileResult
from wingbeat.core.errors import OutputError
from wingbeat.core.events import Detection

_FACTS, _EVENTS, _SCORES, _EMBEDDINGS = range(4)
_HEAD = struct.Struct("<4Q4I")  # each part's bytes, and then each part's checksum
_SYNC_S, _SYNC_BYTES = 2.0, 8 << 20
_FORGOTTEN = "forgotten"

Place = tuple[str, int]
"""A journal file's name, and where a record starts in it."""


@dataclass(frozen=True, slots=True)
class Record:
    """``result`` lacks its detections and scores. A higher ``version`` replaces a lower one."""

    listed: InputFile
    result: FileResult
    detections: int
    version: int
    place: Place


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder, self._name = folder, f"{secrets.token_hex(8)}.log"
        self._read_to: dict[str, int] = {}
        self._readers: dict[str, BinaryIO] = {}
        self._writer: BinaryIO | None = None
        self._synced_s, self._unsynced = time.monotonic(), 0
        self._records: dict[str, list[Record]] = {}
        self._reading = threading.Lock()

    def refresh(self) -> None:
        """Take in what other processes, earlier or still running, have written."""
        for path in sorted(self._folder.glob("*.log")):
            size, start = path.stat().st_size, self._read_to.get(path.name, 0)
            if path.name != self._name and size > start:
                with path.open("rb") as file:
                    while end := self._take_record(file, (path.name, start), size):
                        start = self._read_to[path.name] = end

    def latest(self, location: str) -> Record | None:
        return own[-1] if (own := self._records.get(location)) else None

    def place_of(self, location: str, stamp: str) -> Place | None:
        return next(
            (r.place for r in self._records.get(location, []) if r.listed.stamp == stamp), None
        )

    def add(self, listed: InputFile, result: FileResult) -> None:
        """Raises OSError."""
        last = self.latest(listed.location)
        if (
            last
            and result.problem
            and (last.listed, last.result.problem) == (listed, result.problem)
        ):
            return
        if self._writer is None:
            self._writer = (self._folder / self._name).open("xb", buffering=0)
        bare = replace(result, detections=[], best=None, packed_scores=b"", embeddings=b"")
        version, place = last.version + 1 if last else 0, (self._name, self._writer.tell())
        record = Record(listed, bare, len(result.detections), version, place)
        events = [[d.start_s, d.end_s, d.label, d.score] for d in result.detections]
        parts = _facts(record), json.dumps(events).encode(), result.packed_scores, result.embeddings
        head = _HEAD.pack(*map(len, parts), *map(xxhash.xxh32_intdigest, parts))
        unwritten = memoryview(b"".join([head, *parts]))
        self._unsynced += len(unwritten)
        while unwritten:
            unwritten = unwritten[self._writer.write(unwritten) :]
        if self._unsynced > _SYNC_BYTES or time.monotonic() - self._synced_s > _SYNC_S:
            self.sync()
        self._keep(record)

    def forget(self, listed: InputFile) -> None:
        """Drop all that is known of a location. Raises OSError."""
        self.add(replace(listed, stamp=_FORGOTTEN), FileResult(listed.name))

    def known(self) -> dict[str, list[Record]]:
        """By location, the latest last. Cards of several recorders may have stood at one path."""
        kept = {
            k: [r for r in own if r.listed.stamp != _FORGOTTEN] for k, own in self._records.items()
        }
        return {location: own for location, own in kept.items() if own}

    def sync(self) -> None:
        if self._writer:
            os.fsync(self._writer.fileno())
        self._synced_s, self._unsynced = time.monotonic(), 0

    def detections(self, place: Place) -> list[Detection]:
        return [Detection(*row) for row in json.loads(self._part(place, _EVENTS))]

    def packed_scores(self, place: Place) -> bytes:
        return self._part(place, _SCORES)

    def embeddings(self, place: Place) -> bytes:
        return self._part(place, _EMBEDDINGS)

    def close(self) -> None:
        for file in filter(None, [self._writer, *self._readers.values()]):
            file.close()
        self._writer, self._readers = None, {}

    def _part(self, place: Place, part: int) -> bytes:
        with self._reading:
            return self._read_part(place, part)

    def _read_part(self, place: Place, part: int) -> bytes:
        name, start = place
        try:
            if name not in self._readers:
                if len(self._readers) > 100:  # a large job array could use up the open files
                    self._readers.pop(next(iter(self._readers))).close()
                self._readers[name] = (self._folder / name).open("rb")
            (file := self._readers[name]).seek(start)
            head = _HEAD.unpack(file.read(_HEAD.size))
            file.seek(sum(head[:part]), os.SEEK_CUR)
            if (content := _checked(file, head, part)) is not None:
                return content
        except (OSError, struct.error):
            pass
        raise OutputError(
            f"{self._folder / name} is damaged or missing. Delete it and run the scan again, which "
            "redoes only the recordings that it held."
        )

    def _take_record(self, file: BinaryIO, place: Place, size: int) -> int | None:
        """Give where it ends, or None if it is torn or still being written."""
        file.seek(place[1])
        if len(head := file.read(_HEAD.size)) < _HEAD.size:
            return None
        sizes = _HEAD.unpack(head)
        if (end := file.tell() + sum(sizes[:4])) > size or not (
            facts := _checked(file, sizes, _FACTS)
        ):
            return None
        # Only what had not been synced can have been spoilt by a power cut.
        rest = (_checked(file, sizes, part) for part in (_EVENTS, _SCORES, _EMBEDDINGS))
        if size - end <= 2 * _SYNC_BYTES and None in rest:
            return None
        self._keep(_record(facts, place))
        return int(end)

    def _keep(self, record: Record) -> None:
        own = self._records.setdefault(record.listed.location, [])
        own.append(record)
        if len(own) > 1:
            own.sort(key=lambda each: (each.version, each.place))
            own[:] = [
                old for i, old in enumerate(own) if all(_outlives(old, new) for new in own[i + 1 :])
            ]


def _checked(file: BinaryIO, head: tuple[int, ...], part: int) -> bytes | None:
    content = file.read(head[part])
    return content if xxhash.xxh32_intdigest(content) == head[4 + part] else None


def _outlives(old: Record, new: Record) -> bool:
    """Whether a later record of the same path is of another recorder's file, or of none."""
    before, after = old.result.provenance.device_id, new.result.provenance.device_id
    return bool(before and after != before and (after or new.result.problem))


def _facts(record: Record) -> bytes:
    listed, result, where = record.listed, record.result, record.result.provenance
    facts = [
        [listed.name, listed.location, listed.folder, listed.size, listed.stamp],
        [result.problem, result.notes, result.duration_s, result.rate_hz],
        [result.channels, result.recorded_s, result.troubles, result.digest],
        [
            where.start and where.start.isoformat(),
            where.device_id,
            where.position,
            where.clock_unset,
        ],
        [record.detections, record.version],
    ]
    return json.dumps(facts).encode()


def _record(raw: bytes, place: Place) -> Record:
    listed, outcome, (channels, recorded_s, troubles, digest), where, counts = json.loads(raw)
    problem, notes, duration_s, rate_hz = outcome
    start, device_id, position, clock_unset = where
    provenance = Provenance(
        start and datetime.fromisoformat(start),
        device_id,
        position and tuple(position),
        clock_unset,
    )
    result = FileResult(
        listed[0], problem, notes, duration_s, rate_hz, channels=channels, recorded_s=recorded_s,
        provenance=provenance, troubles=troubles, digest=digest,
    )  # fmt: skip
    return Record(InputFile(*listed), result, counts[0], counts[1], place)
