"""Keeping what arrived: the file first, then its row and its job in one transaction."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction

from wingbeat.audio.provenance import from_name
from wingbeat.web.hosted import storage
from wingbeat.web.hosted.ingest import quota
from wingbeat.web.hosted.ingest.parts import Allowance, Part, file_parts
from wingbeat.web.hosted.jobs import queue
from wingbeat.web.hosted.models import Device, Recording, Status
from wingbeat.web.hosted.texts import one_line


@dataclass(frozen=True)
class Origin:
    """``channel`` is "smtp", "imap", "api" or "browser". ``start`` is the sender's word on it."""

    project_id: int
    channel: str
    device: Device | None = None
    site_id: int | None = None
    subject: str = ""
    start: datetime | None = None

    @property
    def is_live(self) -> bool:
        """Sent by the device itself, and not uploaded from its card."""
        return self.device is not None and self.channel != "browser"

    @classmethod
    def of(
        cls, device: Device, channel: str, *, subject: str = "", start: datetime | None = None
    ) -> "Origin":
        return cls(device.project_id, channel, device, device.site_id, subject, start)


@dataclass(frozen=True)
class Taken:
    recording: Recording
    is_repeat: bool = False


def take_upload(file: "UploadedFile[bytes]", origin: Origin, name: str = "") -> list[Taken]:
    assert file.file is not None
    allowance = Allowance.for_size(file.size or 0)
    return take_in(file_parts(name or file.name or "", file.file, allowance), origin)


def take_in(parts: Iterable[Part], origin: Origin) -> list[Taken]:
    """If this fails half-way, the sender sends it all again, and the repeats are told apart."""
    taken = [_take(part, origin) for part in parts]
    if origin.device and origin.is_live:
        origin.device.note_contact()
        new_bytes = sum(each.recording.size_bytes for each in taken if not each.is_repeat)
        quota.charge(origin.device.pk, len(taken), new_bytes)
    return taken


def _take(part: Part, origin: Origin) -> Taken:
    recording = _describe(part, origin)
    if earlier := _earlier(recording):
        return Taken(earlier, is_repeat=True)
    if part.content:
        # A closing T marks a triggered AudioMoth file, whose silences have to be put back.
        ending = "T" if PurePosixPath(part.name).stem.endswith("T") else ""
        recording.key = storage.new_key(origin.project_id, ending)
        part.content.seek(0)
        storage.put(recording.key, part.content)
    try:
        with transaction.atomic():
            recording.save()
            if recording.status == Status.QUEUED:
                queue.add(recording, queue.LIVE if origin.is_live else queue.UPLOADED)
    except IntegrityError:  # the same arrived on another connection
        if recording.key:
            storage.remove(recording.key)
        return Taken(Recording.objects.get(identity=recording.identity), is_repeat=True)
    return Taken(recording)


def _describe(part: Part, origin: Origin) -> Recording:
    digest, size_bytes = hashlib.sha256(), 0
    if part.content:
        part.content.seek(0)
        while block := part.content.read(1 << 20):
            digest.update(block)
            size_bytes += len(block)
    else:
        digest.update(ascii((part.name, part.status.value, part.mark)).encode())
    given = None if "/" in part.name else origin.start  # one time cannot be that of a whole zip
    start = given or from_name(PurePosixPath(part.name).stem).start
    named_start = start.isoformat() if start else ""
    sender = origin.project_id, origin.device and origin.device.pk
    return Recording(
        project_id=origin.project_id,
        device=origin.device,
        site_id=origin.site_id,
        name=part.name,
        subject=origin.subject,
        channel=origin.channel,
        is_audio=part.status == Status.QUEUED,
        size_bytes=size_bytes,
        sha256=digest.hexdigest(),
        identity=hashlib.sha256(repr((sender, named_start)).encode() + digest.digest()).hexdigest(),
        named_start=named_start,
        status=part.status,
        cause=one_line(part.cause, 2000),
    )


def _earlier(recording: Recording) -> Recording | None:
    """The same bytes are one recording, unless their names state different times.

    A card that is uploaded later repeats what its device has mailed.
    """
    for other in Recording.objects.filter(sha256=recording.sha256):
        same_sender = recording.device_id in (None, other.device_id)
        times = {recording.named_start, other.named_start} - {""}
        if other.project_id == recording.project_id and same_sender and len(times) < 2:
            return other
    return None
