"""Rule 1: telling a recording by what it holds."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import xxhash

from wingbeat.audio.listing import InputFile
from wingbeat.audio.locations import is_url, open_location
from wingbeat.audio.provenance import Provenance
from wingbeat.audio.source import AudioSource, open_audio
from wingbeat.core.errors import AudioError
from wingbeat.core.signals import Floats

_PROBE_BYTES = 512


@dataclass(frozen=True, slots=True)
class EarlierContent:
    """What a file held when it was last read."""

    digest: str
    size: int
    samples: int
    provenance: Provenance


class ContentDigest:
    """Digests a source as it is read. Copies agree in size, header and samples.

    It also finds whether the audio opens with all of ``earlier``, as it does once a copy that was
    under way has finished, or a program has added tags.
    """

    def __init__(
        self, source: AudioSource, size: int, earlier: EarlierContent | None = None
    ) -> None:
        self._digest = _seeded(size, source.header_facts)
        self._earlier = earlier
        self._earlier_digests = []
        self._earlier_samples_left = 0
        device = source.provenance.device_id
        if earlier and earlier.provenance.device_id in (None, device):
            headers = [source.header_facts, earlier.provenance, Provenance()]
            self._earlier_digests = [_seeded(earlier.size, header) for header in headers]
            self._earlier_samples_left = earlier.samples
        source.blocks = self._digesting(source.blocks)

    @property
    def value(self) -> str:
        return self._digest.hexdigest()

    @property
    def continues(self) -> str | None:
        """The earlier digest, if the audio that was read opens with the earlier audio."""
        found = {digest.hexdigest() for digest in self._earlier_digests}
        return self._earlier.digest if self._earlier and self._earlier.digest in found else None

    def _digesting(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        for block in blocks:
            self._digest.update(block.data)
            if self._earlier_samples_left:
                opening = block[: self._earlier_samples_left]
                self._earlier_samples_left -= len(opening)
                for digest in self._earlier_digests:
                    digest.update(opening.data)
            yield block


class CopyFinder:
    """Gives the same audio one name, unless its files state different times.

    Nothing then tells whether they are one recording, so both are kept.
    """

    def __init__(self) -> None:
        self._names: dict[str, dict[datetime | None, str]] = {}

    def original_of(self, digest: str, start: datetime | None) -> str | None:
        names = self._names.get(digest, {})
        if start is None:
            return next(iter(names.values()), None)
        return names.get(start) or names.get(None)

    def add(self, digest: str, start: datetime | None, name: str) -> None:
        names = self._names.setdefault(digest, {})
        if start and names.get(None) == name:
            del names[None]  # its time is now known
        if start or not names:
            names.setdefault(start, name)


@lru_cache(maxsize=256)
def read_digest(file: InputFile, probe: str) -> str | None:
    """Read a whole file for its digest, unless its stamp and ``probe`` are those of before."""
    with suppress(AudioError), open_audio(file.location) as source:
        digest = ContentDigest(source, file.size)
        for _ in source:
            pass
        return digest.value
    return None


def probe(file: InputFile) -> str:
    """Digest the start, the middle and the end of a local file, which tells cards apart cheaply."""
    if is_url(file.location):
        return ""
    digest = xxhash.xxh3_64(str(file.size).encode())
    try:
        with open_location(file.location) as opened:
            raw = getattr(opened, "raw", opened)  # a buffer would read many times as much
            for offset in (0, file.size // 2, max(0, file.size - _PROBE_BYTES)):
                raw.seek(offset)
                digest.update(raw.read(_PROBE_BYTES))
    except OSError:
        return ""
    return digest.hexdigest()


def _seeded(size: int, header: Provenance) -> xxhash.xxh3_128:
    return xxhash.xxh3_128(f"{size} {header}".encode())
