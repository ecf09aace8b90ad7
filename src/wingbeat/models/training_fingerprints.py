"""What a model was trained on, so that nobody tests it on the same recordings by mistake."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from wingbeat.audio.fingerprint import FINGERPRINT_BYTES
from wingbeat.core.errors import ModelError


@dataclass(frozen=True)
class TrainingFingerprints:
    """The recordings' fingerprints and their groups' digests. Names could give a site away."""

    fingerprints: list[bytes]
    groups: set[str]

    def has_group(self, name: str) -> bool:
        return _digest(name) in self.groups


class _Stored(msgspec.Struct):
    fingerprints: list[str]
    groups: list[str]


def pack_training_fingerprints(
    fingerprints: Iterable[bytes],
    group_names: Iterable[str],
    earlier: TrainingFingerprints | None = None,
) -> bytes:
    """Encode them for a model file, with those of the ``earlier`` model that it builds on."""
    earlier = earlier or TrainingFingerprints([], set())
    in_hex = {fingerprint.hex() for fingerprint in (*fingerprints, *earlier.fingerprints)}
    groups = {_digest(name) for name in group_names} | earlier.groups
    return msgspec.json.encode(_Stored(sorted(in_hex), sorted(groups)))


def unpack_training_fingerprints(packed: bytes) -> TrainingFingerprints:
    try:
        stored = msgspec.json.decode(packed, type=_Stored)
        fingerprints = [bytes.fromhex(text) for text in stored.fingerprints]
        if any(len(fingerprint) != FINGERPRINT_BYTES for fingerprint in fingerprints):
            raise ValueError("a fingerprint has the wrong length")
    except (ValueError, RecursionError) as error:
        raise ModelError(
            "The model's record of its training audio is damaged. Copy it again, or train it again."
        ) from error
    return TrainingFingerprints(fingerprints, set(stored.groups))


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
