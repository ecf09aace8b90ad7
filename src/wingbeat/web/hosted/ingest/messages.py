"""Finding the recordings in a mail message. Links are never followed."""

import hashlib
import io
import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message
from urllib.parse import unquote

from wingbeat.web.hosted.ingest.intake import Origin, Taken, take_in
from wingbeat.web.hosted.ingest.parts import Allowance, Part, file_parts
from wingbeat.web.hosted.models import Device, Status
from wingbeat.web.hosted.models.projects import MAIL_SECRET
from wingbeat.web.hosted.texts import one_line

MOST_MESSAGE_PARTS, DEEPEST_MESSAGE = 500, 20
NAMELESS = "(message)"

_LONGEST_HEADER = 4000
_LONG_BASE64 = re.compile(rb"\n\r\n([A-Za-z0-9+/]{60}[A-Za-z0-9+/\r\n]{4000,}[A-Za-z0-9+/])")


class TooComplexError(Exception):
    pass


def take_message(raw: bytes, device: Device, channel: str) -> list[Taken]:
    """Once this returns, the message may be acknowledged."""
    try:
        message = parse_message(raw)
        origin = Origin.of(device, channel, subject=subject_of(message))
        return take_in(_message_parts(message, Allowance.for_size(len(raw))), origin)
    except TooComplexError:
        cause = (
            f"The message has over {MOST_MESSAGE_PARTS} parts, or nests them over "
            f"{DEEPEST_MESSAGE} deep. Send fewer files at once."
        )
    except (ValueError, LookupError, TypeError):  # sent again, it would fail again, for ever
        cause = "The message is malformed. An owner can download it."
    whole = Part("message.eml", io.BytesIO(raw), Status.REFUSED, cause)
    return take_in([whole], Origin.of(device, channel))


def subject_of(message: Message) -> str:
    """Viewers read it, so a device's secret is taken out."""
    return one_line(MAIL_SECRET.sub("", header_text(message, "Subject")), 200)


def header_text(message: Message, name: str) -> str:
    values = (value for key, value in message.raw_items() if key.lower() == name.lower())
    return _decoded(" ".join(values)[:_LONGEST_HEADER])


def _decoded(text: str) -> str:
    if "=?" in text:
        with suppress(MessageError, LookupError, ValueError):
            return str(make_header(decode_header(text)))
    return text


def parse_message(raw: bytes) -> Message:
    count = 0

    class Bounded(Message):
        """Stops the parser as soon as a limit is passed."""

        depth = 0

        def attach(self, payload: Message | str) -> None:
            nonlocal count
            assert isinstance(payload, Bounded)
            count, payload.depth = count + 1, self.depth + 1
            if count > MOST_MESSAGE_PARTS or payload.depth > DEEPEST_MESSAGE:
                raise TooComplexError
            super().attach(payload)

        def set_raw(self, name: str, value: str) -> None:
            if len(self) > 1000:
                raise TooComplexError
            super().set_raw(name, _readable(value[:_LONGEST_HEADER]))

    # The parser goes line by line, so long bodies are set aside, and put back unchanged.
    bodies, mark = list[str](), secrets.token_hex(16)

    def set_aside(found: re.Match[bytes]) -> bytes:
        bodies.append(found[1].decode("ascii"))
        return f"\n\r\n{mark}{len(bodies) - 1}x".encode()

    message = message_from_bytes(_LONG_BASE64.sub(set_aside, raw), Bounded)
    for leaf in (each for each in message.walk() if not each.is_multipart()):
        text = leaf._payload or ""  # type: ignore[attr-defined]  # get_payload would mend bytes
        first, *rest = text.split(mark)
        pieces = (piece.partition("x") for piece in rest)
        leaf.set_payload(first + "".join(bodies[int(place)] + after for place, _, after in pieces))
    return message


def _readable(value: str) -> str:
    """Many devices put bare UTF-8 into headers."""
    return value.encode("ascii", "surrogateescape").decode(errors="replace")


def _message_parts(message: Message, allowance: Allowance) -> Iterator[Part]:
    # Not the whole message, since a relay that sends it again adds headers.
    facts = [header_text(message, name) for name in ("Message-ID", "Date", "Subject")]
    mark, has_audio = hashlib.sha256(ascii(facts).encode()).hexdigest(), False
    for leaf in (each for each in message.walk() if not each.is_multipart()):
        name, content = _file_name(leaf), leaf.get_payload(decode=True)
        said_audio = leaf.get_content_maintype() == "audio"
        file = io.BytesIO(content if isinstance(content, bytes) else b"")
        for part in file_parts(name, file, allowance, said_audio=said_audio):
            has_audio |= part.status != Status.SKIPPED
            if name or part.status != Status.SKIPPED:  # the rest is the message's own text
                yield part
    if has_audio:
        return
    # Sensors mark their own mail as automatic too, so only a message without audio is a reply.
    if _is_reply(message):
        yield Part(NAMELESS, None, Status.SKIPPED, "This is an automatic reply.", mark)
    else:
        cause = "There is no audio in the message. Attach the file itself; links are not followed."
        yield Part(NAMELESS, None, Status.NO_AUDIO, cause, mark)


def _file_name(leaf: Message) -> str:
    try:
        name = leaf.get_filename()
    except (ValueError, TypeError, LookupError):
        name = None
    located = unquote(header_text(leaf, "Content-Location")).rpartition("/")[2]
    return _decoded(name) if name else located


def _is_reply(message: Message) -> bool:
    automatic = header_text(message, "Auto-Submitted").lower().startswith("auto-replied")
    return automatic or message.get_content_type() == "multipart/report" or "X-Autoreply" in message
