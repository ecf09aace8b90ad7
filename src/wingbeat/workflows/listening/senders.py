"""Handing one clip to a server, by its API or by mail."""

import ipaddress
import os
import re
import smtplib
import ssl
from collections.abc import Callable
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import SplitResult, unquote, urlsplit

from wingbeat.core.errors import WingbeatError

Sender = Callable[[str, bytes], None]
"""Takes a clip's name and bytes."""

_TIMEOUT_S = 60
_CLIP_AT_FAULT = (400, 413, 415, 422)
_MAIL_AT_FAULT = (552, 554)
_MAIL_ADDRESS = re.compile(r"[\w.+=-]+@[\w.-]+", re.ASCII)


class NotSentError(Exception):
    """It is worth trying again."""


class ClipRefusedError(Exception):
    """The server works, but will never take this clip."""


def sender_for(forward: str, smtp: str | None) -> Sender:
    """``forward`` is a server's URL, or a mail address. Secrets come from the environment."""
    if forward.startswith(("http://", "https://")):
        return _by_api(forward)
    if not _MAIL_ADDRESS.fullmatch(forward):
        raise WingbeatError("Clips are forwarded to an https:// address, or to a mail address.")
    if not smtp:
        raise WingbeatError("Mail needs a server to send through. Give --smtp HOST:PORT.")
    return _by_mail(forward, _split(smtp if "://" in smtp else f"smtp://{smtp}"))


def _by_api(address: str) -> Sender:
    import httpx

    server, token = _split(address), os.environ.get("WINGBEAT_TOKEN", "").strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise WingbeatError("Put the device's token in the environment variable WINGBEAT_TOKEN.")
    if server.scheme == "http" and not _is_this_machine(server):
        raise WingbeatError("Over http:// anyone on the way could read the token. Use https://.")
    url = address.rstrip("/").removesuffix("/api/v1/recordings") + "/api/v1/recordings"

    def send(name: str, clip: bytes) -> None:
        try:
            answer = httpx.post(
                url, files={"file": (name, clip, "audio/wav")}, timeout=_TIMEOUT_S,
                headers={"Authorization": f"Bearer {token}"}, trust_env=server.scheme == "https",
            )  # fmt: skip
        except httpx.HTTPError as error:
            raise NotSentError(f"{server.hostname} cannot be reached") from error
        if answer.status_code in _CLIP_AT_FAULT:
            raise ClipRefusedError(f"status {answer.status_code}")
        if not answer.is_success:
            raise NotSentError(
                f"{server.hostname} answers {answer.status_code} {answer.reason_phrase}"
            )

    return send


def _by_mail(address: str, server: SplitResult) -> Sender:
    user, password = unquote(server.username or ""), os.environ.get("WINGBEAT_SMTP_PASSWORD", "")
    if server.scheme not in ("smtp", "smtps") or server.password or (user and not password):
        raise WingbeatError(
            "Give the mail server as HOST:PORT, smtp://USER@HOST:PORT or smtps://USER@HOST, and "
            "any password in the environment variable WINGBEAT_SMTP_PASSWORD."
        )
    host, sender = server.hostname or "", user if _MAIL_ADDRESS.fullmatch(user) else address

    def connect() -> smtplib.SMTP:
        if server.scheme == "smtps":
            context = ssl.create_default_context()
            return smtplib.SMTP_SSL(
                host, server.port or 465, "wingbeat", timeout=_TIMEOUT_S, context=context
            )
        return smtplib.SMTP(host, server.port or (587 if user else 25), "wingbeat", _TIMEOUT_S)

    def send(name: str, clip: bytes) -> None:
        mail = EmailMessage()
        mail["From"], mail["To"], mail["Subject"] = sender, address, "Wingbeat clip"
        mail["Date"], mail["Message-ID"] = formatdate(), make_msgid(domain="wingbeat.invalid")
        mail.add_attachment(clip, maintype="audio", subtype="wav", filename=name)
        try:
            with connect() as session:
                session.ehlo()
                # A password never travels in the clear: without STARTTLS, this fails instead.
                if server.scheme == "smtp" and (user or session.has_extn("starttls")):
                    session.starttls(context=ssl.create_default_context())
                if user:
                    session.login(user, password)
                session.send_message(mail)
        except smtplib.SMTPRecipientsRefused as error:  # its text would show the secret address
            raise NotSentError(f"{host} does not take mail for that address") from error
        except OSError as error:
            too_much = isinstance(error, smtplib.SMTPDataError | smtplib.SMTPSenderRefused)
            if too_much and getattr(error, "smtp_code", 0) in _MAIL_AT_FAULT:
                raise ClipRefusedError(str(error)) from error
            raise NotSentError(f"mail through {host} fails: {error}") from error

    return send


def _split(address: str) -> SplitResult:
    try:
        parts = urlsplit(address)
        if parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise WingbeatError("That server's address has no valid host or port. Check it.")


def _is_this_machine(server: SplitResult) -> bool:
    try:
        return ipaddress.ip_address(server.hostname or "").is_loopback
    except ValueError:
        return server.hostname == "localhost"
