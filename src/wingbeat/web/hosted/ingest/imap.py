"""Polling a mailbox, for groups that cannot take mail on port 25. It is only ever read."""

import imaplib
import ssl
from urllib.parse import unquote

from django.conf import settings
from django.utils import timezone
from imap_tools import BaseMailBox, ImapToolsError, MailBox, MailBoxStartTls

from wingbeat.web.hosted.background import log
from wingbeat.web.hosted.ingest.intake import Origin, take_in
from wingbeat.web.hosted.ingest.messages import (
    NAMELESS,
    TooComplexError,
    header_text,
    parse_message,
    subject_of,
    take_message,
)
from wingbeat.web.hosted.ingest.parts import Part
from wingbeat.web.hosted.models import Device, MailboxCursor, Status
from wingbeat.web.hosted.models.projects import MAIL_SECRET
from wingbeat.web.hosted.texts import one_line

_NAMING_HEADERS = ("Delivered-To", "X-Original-To", "Envelope-To", "To", "Cc", "Subject")
_TIMEOUT_S = 60


def mailbox_cursor() -> MailboxCursor | None:
    if not (url := settings.IMAP).hostname:
        return None
    return MailboxCursor.objects.get_or_create(mailbox=f"{url.username}@{url.hostname}{url.path}")[
        0
    ]


def poll_mailbox() -> None:
    if (cursor := mailbox_cursor()) is None:
        return
    try:
        with _connect() as box:
            _read_new(box, cursor)
        problem = ""
    except (OSError, ImapToolsError, imaplib.IMAP4.error) as error:
        problem = one_line(str(error), 300)
        if problem != cursor.last_error:
            log.error("The mailbox cannot be read: %s", problem)
    cursor.checked_at, cursor.last_error = timezone.now(), problem
    cursor.save()


def _connect() -> BaseMailBox:
    """Always over TLS, with the certificate checked, which imaplib alone would not do."""
    url, context = settings.IMAP, ssl.create_default_context()
    kind, port = (MailBox, 993) if url.scheme == "imaps" else (MailBoxStartTls, 143)
    box = kind(url.hostname or "", url.port or port, timeout=_TIMEOUT_S, ssl_context=context)
    password = settings.IMAP_PASSWORD or unquote(url.password or "")
    return box.login(unquote(url.username or ""), password, initial_folder=None)


def _read_new(box: BaseMailBox, cursor: MailboxCursor) -> None:
    folder = unquote(settings.IMAP.path.strip("/")) or "INBOX"
    validity = box.folder.status(folder, ["UIDVALIDITY"])["UIDVALIDITY"]
    if validity != cursor.uid_validity:  # the server has numbered them anew
        cursor.uid_validity, cursor.last_uid = validity, 0
    box.folder.set(folder, readonly=True)
    # A range that ends in * always holds the last message, however old.
    uids = sorted(map(int, box.uids(f"UID {cursor.last_uid + 1}:*")))
    for uid in [uid for uid in uids if uid > cursor.last_uid]:
        _take(box, uid)
        cursor.last_uid = uid
        cursor.save()


def _take(box: BaseMailBox, uid: int) -> None:
    try:
        headers = parse_message(_fetch(box, uid, "HEADER", 1 << 20))
    except (TooComplexError, ValueError):
        return
    named = MAIL_SECRET.findall(" ".join(header_text(headers, name) for name in _NAMING_HEADERS))
    devices = Device.objects.filter(mail_secret__in=list(map(str.lower, named)), is_retired=False)
    if not devices:
        return
    largest_bytes = settings.MAX_MESSAGE_BYTES
    raw = _fetch(box, uid, "", largest_bytes + 1)
    for device in devices:
        if len(raw) <= largest_bytes:
            take_message(raw, device, "imap")
            continue
        cause = f"The message is over {largest_bytes // 10**6} MB. It is still in the mailbox."
        part = Part(NAMELESS, None, Status.REFUSED, cause, header_text(headers, "Message-ID"))
        take_in([part], Origin.of(device, "imap", subject=subject_of(headers)))


def _fetch(box: BaseMailBox, uid: int, section: str, most_bytes: int) -> bytes:
    """imap-tools would parse the message, with no limits."""
    outcome, answer = box.client.uid("FETCH", str(uid), f"(BODY.PEEK[{section}]<0.{most_bytes}>)")
    if outcome != "OK":
        raise OSError(f"message {uid} cannot be fetched")
    return next((bytes(each[1]) for each in answer if isinstance(each, tuple)), b"")
