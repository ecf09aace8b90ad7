"""Parsing a stranger's mail with the standard library, quickly and within limits."""

import re
import secrets
from email import message_from_bytes
from email.headerregistry import HeaderRegistry
from email.message import Message
from email.policy import EmailPolicy
from functools import cache

MAX_PARTS = 500
MAX_DEPTH = 20
MAX_HEADER_BYTES = 500_000

_MAX_HEADER_LENGTH = 4000
_LONG_BASE64 = re.compile(rb"(?<=\n\r\n)[A-Za-z0-9+/]{60}[A-Za-z0-9+/\r\n]{4000,}[A-Za-z0-9+/]")
# As plain text, headers are decoded but not tidied. Tidying would cut the file names and the
# boundaries that many devices leave unquoted.
_TEXT_HEADERS = HeaderRegistry(use_default_map=False)


class TooComplexError(Exception):
    def __init__(self) -> None:
        super().__init__(
            f"The message has over {MAX_PARTS} parts or {MAX_HEADER_BYTES // 1000} kB of headers, "
            f"or nests its parts over {MAX_DEPTH} deep. Send fewer files at once."
        )


def parse_message(raw: bytes) -> Message:
    """Parse a message, stopping with `TooComplexError` as soon as it passes a limit."""
    part_count = 0
    header_bytes = 0

    class LimitedMessage(Message):
        depth = 0

        def attach(self, payload: Message | str) -> None:
            nonlocal part_count
            assert isinstance(payload, LimitedMessage)
            part_count += 1
            payload.depth = self.depth + 1
            if part_count > MAX_PARTS or payload.depth > MAX_DEPTH:
                raise TooComplexError
            super().attach(payload)

    class LimitedPolicy(EmailPolicy):
        def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
            nonlocal header_bytes
            name, value = super().header_source_parse(sourcelines)
            value = value[:_MAX_HEADER_LENGTH]
            header_bytes += len(f"{name}: {value}")
            if header_bytes > MAX_HEADER_BYTES:
                raise TooComplexError
            return name, value

        def header_max_count(self, name: str) -> None:
            return None

    # The parser goes line by line, so long bodies are set aside, and put back unchanged.
    bodies: dict[bytes, bytes] = {}

    def set_aside(body: re.Match[bytes]) -> bytes:
        placeholder = f"aside{secrets.token_hex(16)}".encode()
        bodies[placeholder] = body[0]
        return placeholder

    policy = LimitedPolicy(header_factory=cache(_TEXT_HEADERS))  # decoding is slow, and repeated
    message = message_from_bytes(_LONG_BASE64.sub(set_aside, raw), LimitedMessage, policy=policy)
    for leaf in leaves(message):
        _put_back(leaf, bodies)
    return message


def leaves(message: Message) -> list[Message]:
    return [part for part in message.walk() if not part.is_multipart()]


def header_text(message: Message, name: str) -> str:
    return " ".join(message.get_all(name, []))[:_MAX_HEADER_LENGTH]


def _put_back(leaf: Message, bodies: dict[bytes, bytes]) -> None:
    # Only a part that names no encoding gives its bytes exactly as they came.
    encoding = leaf["Content-Transfer-Encoding"]
    del leaf["Content-Transfer-Encoding"]
    payload = leaf.get_payload(decode=True)
    if isinstance(payload, bytes):
        payload = re.sub(rb"aside\w{32}", lambda found: bodies.get(found[0], found[0]), payload)
        leaf.set_payload(payload)
    if encoding:
        leaf["Content-Transfer-Encoding"] = encoding
