"""Typed records as JSON. The standard library's codec keeps names that are not valid Unicode."""

import json
from typing import TypeVar

import msgspec

Record = TypeVar("Record")


def encode(record: object, *, indent: int | None = None) -> bytes:
    return json.dumps(msgspec.to_builtins(record), indent=indent).encode()


def decode(content: bytes, kind: type[Record]) -> Record:
    """Raises ValueError."""
    return msgspec.convert(json.loads(content), kind, str_keys=True)
