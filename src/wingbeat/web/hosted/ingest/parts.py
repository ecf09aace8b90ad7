"""Finding the recordings in a file that arrived, which may be a zip."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO

from wingbeat.audio.listing import AUDIO_SUFFIXES, NOT_AUDIO, litter_file, litter_folder
from wingbeat.audio.sniffing import HEAD_BYTES, audio_suffix
from wingbeat.web.hosted.models import Status
from wingbeat.web.hosted.texts import relative_name

MOST_ZIP_MEMBERS, DEEPEST_ZIP = 10_000, 2
MOST_UNPACKED_BYTES, MOST_SWELLING, SWELLING_ALLOWED_BYTES = 20 * 10**9, 50, 250 * 10**6

_ZIP_START = b"PK\x03\x04"
_OTHER_ARCHIVES = (".7z", ".rar", ".tar", ".gz", ".tgz")
_DOCUMENTS = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".kmz")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError)
_IN_MEMORY_BYTES = 8 << 20


@dataclass(frozen=True)
class Part:
    """``content`` can be read until the next part is asked for. Without any, nothing is kept, and
    ``mark`` tells this arrival from others of the same name.
    """

    name: str
    content: IO[bytes] | None = None
    status: Status = Status.QUEUED
    cause: str = ""
    mark: str = ""


@dataclass
class Allowance:
    """What may still be unpacked from one upload or message, however its zips nest."""

    bytes_left: int
    members_left: int = MOST_ZIP_MEMBERS

    @classmethod
    def for_size(cls, size_bytes: int) -> "Allowance":
        return cls(
            min(MOST_UNPACKED_BYTES, max(SWELLING_ALLOWED_BYTES, MOST_SWELLING * size_bytes))
        )


def file_parts(
    name: str, content: IO[bytes], allowance: Allowance, *, said_audio: bool = False, depth: int = 0
) -> Iterator[Part]:
    head = content.read(HEAD_BYTES)
    path = PurePosixPath(relative_name(name) or f"recording{audio_suffix(head) or ''}")
    name, suffix = str(path), path.suffix.lower()
    meant_as_audio = said_audio or suffix in AUDIO_SUFFIXES
    litter = litter_file(path.name) or next(
        filter(None, map(litter_folder, path.parent.parts)), None
    )
    if litter and (path.parent.parts or not audio_suffix(head)):
        yield Part(name, None, Status.SKIPPED, f"{name} {litter}.")
    elif head.startswith(_ZIP_START) and suffix not in _DOCUMENTS:
        yield from _zip_parts(name, content, allowance, depth)
    elif not head and (meant_as_audio or suffix == ".zip"):
        yield Part(name, None, Status.REFUSED, f"{name} is an empty file. Send it again.")
    elif meant_as_audio or audio_suffix(head):
        yield Part(name, content)
    elif suffix in (*_OTHER_ARCHIVES, ".zip"):
        yield _refused(name, content, "is an archive that cannot be opened. Send it as a zip")
    else:
        yield Part(name, None, Status.SKIPPED, f"{name} {NOT_AUDIO}.")


def _zip_parts(name: str, content: IO[bytes], allowance: Allowance, depth: int) -> Iterator[Part]:
    if depth >= DEEPEST_ZIP:
        yield _refused(name, content, f"lies inside {DEEPEST_ZIP} other zips. Unpack it first")
        return
    try:
        archive = _open_zip(content, allowance)
    except _TooMuchError as error:
        yield _refused(name, content, f"{error}. Send it in smaller parts")
        return
    except (*_DAMAGE, OSError):
        yield _refused(name, content, "is a damaged zip. Send it again")
        return
    unread = []
    for member in (each for each in archive.infolist() if not each.is_dir()):
        with SpooledTemporaryFile(_IN_MEMORY_BYTES) as unpacked:
            if _unpack(archive, member, unpacked):
                inner = f"{name}/{member.filename}"
                yield from file_parts(inner, unpacked, allowance, depth=depth + 1)
            else:
                unread.append(relative_name(member.filename))
    if unread:
        cause = f"holds {len(unread)} file(s) that are damaged, locked or oddly compressed"
        yield _refused(name, content, f"{cause}, such as {unread[0]}. Send them again")


class _TooMuchError(Exception):
    pass


def _open_zip(content: IO[bytes], allowance: Allowance) -> zipfile.ZipFile:
    too_many = _TooMuchError(f"holds over {MOST_ZIP_MEMBERS:,} files")
    # zipfile would hold a list of millions in memory before it could be counted.
    end = zipfile._EndRecData(content)  # type: ignore[attr-defined]
    if end and end[zipfile._ECD_SIZE] > 1000 * MOST_ZIP_MEMBERS:  # type: ignore[attr-defined]
        raise too_many
    archive = zipfile.ZipFile(content)
    members = archive.infolist()
    if len(members) > allowance.members_left:
        raise too_many
    if (size_bytes := sum(each.file_size for each in members)) > allowance.bytes_left:
        raise _TooMuchError(f"unpacks to over {allowance.bytes_left // 10**6:,} MB")
    allowance.members_left -= len(members)
    allowance.bytes_left -= size_bytes
    return archive


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, into: IO[bytes]) -> bool:
    # Only these two are unpacked a block at a time, whatever their headers claim.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return False
    if member.header_offset < 0:
        return False
    try:
        with archive.open(member) as packed:
            shutil.copyfileobj(packed, into, 1 << 20)
    except _DAMAGE:
        return False
    into.seek(0)
    return True


def _refused(name: str, content: IO[bytes], cause: str) -> Part:
    return Part(name, content, Status.REFUSED, f"{name} {cause}.")
