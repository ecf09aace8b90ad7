"""What a model was trained on, so that nobody tests it on the same recordings by mistake."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass

from wingbeat.audio.fingerprint import FINGERPRINT_BYTES
from wingbeat.core.errors import ModelError


@dataclass(frozen=True)
class Heard:
    """The recordings' fingerprints and their groups' digests. Names could give a site away."""

    fingerprints: list[bytes]
    groups: set[str]

    def has_group(self, name: str) -> bool:
        return _digest(name) in self.groups


def pack_heard(fingerprints: Iterable[bytes], group_names: Iterable[str], earlier: Heard) -> bytes:
    content = {
        "fingerprints": sorted({each.hex() for each in (*fingerprints, *earlier.fingerprints)}),
        "groups": sorted({_digest(name) for name in group_names} | earlier.groups),
    }
    return json.dumps(content).encode()


def unpack_heard(packed: bytes) -> Heard:
    try:
        content = json.loads(packed)
        heard = Heard(list(map(bytes.fromhex, content["fingerprints"])), set(content["groups"]))
        if any(len(each) != FINGERPRINT_BYTES for each in heard.fingerprints):
            raise ValueError("a fingerprint has the wrong length")
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ModelError(
            "The model's record of its training audio is damaged. Copy it again, or train it again."
        ) from error
    return heard


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
