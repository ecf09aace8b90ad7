"""The SMTP receiver. It takes mail for devices' addresses, and never sends any."""

import asyncio
import socket
import ssl
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session, syntax
from django.conf import settings

from wingbeat.core.errors import WingbeatError
from wingbeat.web.hosted import throttle
from wingbeat.web.hosted.background import closing_on_error, log
from wingbeat.web.hosted.ingest import quota
from wingbeat.web.hosted.ingest.messages import take_message
from wingbeat.web.hosted.models import Device, Token
from wingbeat.web.hosted.models.projects import MAIL_SECRET

Result = TypeVar("Result")

MOST_CONNECTIONS, MOST_CONNECTIONS_EACH = 200, 50
MOST_RECIPIENTS = MOST_REFUSALS = 20
MOST_MESSAGES_HELD = 5
"""Of the largest size; smaller ones share that memory."""

_IDLE_S = 300
_END = b"\r\n.\r\n"
_TRY_LATER = "451 4.3.0 Nothing was stored. Try again later"


class Receiver:
    """aiosmtpd's handler, shared by every connection. Queries run outside the event loop."""

    def __init__(self) -> None:
        self.peers, self.held_bytes = Counter[str](), 0
        self._lookups, self._keepers = ThreadPoolExecutor(2), ThreadPoolExecutor(3)
        self._loop = asyncio.new_event_loop()

    def listen(self, listener: socket.socket, *, implicit_tls: bool = False) -> None:
        connection = partial(_Connection, self, self._loop, implicit_tls)
        context = tls_context() if implicit_tls else None
        if context:  # each connection gets the newest certificate
            context.sni_callback = lambda link, *_: setattr(link, "context", tls_context())
        self._loop.run_until_complete(
            self._loop.create_server(connection, sock=listener, ssl=context)
        )

    def start(self) -> None:
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def log_in(
        self, server: SMTP, session: Session, envelope: Envelope, mechanism: str, given: Any
    ) -> AuthResult:
        """Must not be async: aiosmtpd would not await it, and would let everyone in."""
        assert isinstance(given, LoginPassword) and isinstance(server, _Connection)
        secret = given.password.decode(errors="replace")
        try:
            token = _submit(self._lookups, _device_token, secret, server.peer).result()
        except throttle.TooManyAttemptsError:
            message = "454 4.7.0 Too many failed logins. Try again later"
            return AuthResult(success=False, handled=False, message=message)
        return AuthResult(success=token is not None, handled=False, auth_data=token and secret)

    async def handle_RCPT(
        self, server: "_Connection", session: Session, envelope: Envelope, address: str, _: Any
    ) -> str:
        if len(envelope.rcpt_tos) >= MOST_RECIPIENTS:
            return "452 4.5.3 Too many recipients"
        login = session.auth_data if session.authenticated else None
        device = await asyncio.wrap_future(_submit(self._lookups, _recipient, address, login))
        if device is None:
            server.refusals += 1
            if server.refusals >= MOST_REFUSALS:
                self._loop.call_soon(server.hang_up)
            return "550 5.1.1 No device has this address"
        if quota.is_spent(device.pk):
            return f"450 4.2.1 {quota.REFUSAL}"
        if not envelope.rcpt_tos:
            server.devices = {}
        envelope.rcpt_tos.append(address)
        server.devices[device.pk] = device
        return "250 OK"

    async def keep(self, raw: bytes, devices: list[Device]) -> str:
        for device in devices:
            await asyncio.wrap_future(_submit(self._keepers, take_message, raw, device, "smtp"))
        return "250 2.0.0 Stored"

    async def handle_exception(self, error: Exception) -> str:
        """aiosmtpd's own answer is a permanent refusal that quotes the error."""
        log.error("A message could not be taken: %r", error)
        return _TRY_LATER


class _Connection(SMTP):
    line_length_limit = 1 << 16

    def __init__(
        self, receiver: Receiver, loop: asyncio.AbstractEventLoop, implicit_tls: bool
    ) -> None:
        super().__init__(
            receiver,
            data_size_limit=settings.MAX_MESSAGE_BYTES,
            enable_SMTPUTF8=True,
            hostname=settings.MAIL_DOMAIN,
            ident="Wingbeat",
            tls_context=None if implicit_tls else tls_context(),
            timeout=_IDLE_S,
            auth_require_tls=not implicit_tls,
            authenticator=receiver.log_in,
            loop=loop,
        )
        self.receiver, self.peer, self.refusals = receiver, "", 0
        self.devices: dict[int, Device] = {}

    async def _handle_client(self) -> None:
        assert self.session is not None and self.session.peer is not None
        self.peer, peers = str(self.session.peer[0]), self.receiver.peers
        peers[self.peer] += 1
        try:
            if peers.total() > MOST_CONNECTIONS or peers[self.peer] > MOST_CONNECTIONS_EACH:
                await self.push("421 4.7.0 Too many connections. Try again later")
                self.hang_up()
            else:
                await super()._handle_client()
        finally:
            peers -= Counter([self.peer])

    def hang_up(self) -> None:
        if self.transport:
            self.transport.close()

    @syntax("DATA")
    async def smtp_DATA(self, arg: str) -> None:
        """aiosmtpd's reads line by line, refuses long lines, and times out on a slow link."""
        if not (self.envelope and self.envelope.rcpt_tos):
            await self.push("503 5.5.1 Send RCPT first")
            return
        await self.push("354 End data with <CR><LF>.<CR><LF>")
        blocks: list[bytes] = []
        try:
            refusal = await self._read_message(blocks)
            raw = b"".join([b"\r\n", *blocks]).replace(b"\r\n.", b"\r\n")[2:-2]
            answer = refusal or await self.receiver.keep(raw, list(self.devices.values()))
        finally:
            self._release(blocks)
            self.envelope = Envelope()
        await self.push(answer)

    async def _read_message(self, blocks: list[bytes]) -> str | None:
        """Fill ``blocks`` up to the closing dot, or else give the refusal."""
        largest_bytes = settings.MAX_MESSAGE_BYTES
        size_bytes, tail, refusal = 0, b"\r\n", None
        while not tail.endswith(_END):
            try:
                block = await self._reader.readuntil(b".\r\n")
            except asyncio.LimitOverrunError as error:
                block = await self._reader.read(error.consumed)
            self._reset_timeout()
            size_bytes, tail = size_bytes + len(block), (tail + block[-len(_END) :])[-len(_END) :]
            blocks.append(block)
            self.receiver.held_bytes += len(block)
            if size_bytes > largest_bytes:
                refusal = f"552 5.3.4 The message is over {largest_bytes // 10**6} MB"
            elif self.receiver.held_bytes > MOST_MESSAGES_HELD * largest_bytes:
                refusal = _TRY_LATER
            if refusal:
                self._release(blocks)
        return refusal

    def _release(self, blocks: list[bytes]) -> None:
        self.receiver.held_bytes -= sum(map(len, blocks))
        blocks.clear()


def tls_context() -> ssl.SSLContext | None:
    """A renewed certificate is picked up without a restart."""
    if not settings.TLS_CERTIFICATE:
        return None
    try:
        return _loaded_context(Path(settings.TLS_CERTIFICATE).stat().st_mtime_ns)
    except OSError as error:
        raise WingbeatError(f"WINGBEAT_TLS_CERT or its key cannot be loaded: {error}.") from error


@lru_cache(maxsize=1)
def _loaded_context(changed_ns: int) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(settings.TLS_CERTIFICATE, settings.TLS_KEY or None)
    return context


def _submit(
    threads: ThreadPoolExecutor, work: Callable[..., Result], *given: Any
) -> Future[Result]:
    return threads.submit(closing_on_error()(work), *given)


def _device_token(secret: str, peer: str) -> Token | None:
    """No token can be guessed, so one wrong device need not lock out those behind its router."""
    if (token := Token.find(secret)) and token.device:
        return token
    throttle.begin_attempt("smtp", peer)
    return None


def _recipient(address: str, login: str | None) -> Device | None:
    """A device that has logged in may write to any name at this server."""
    name, _, domain = address.lower().rpartition("@")
    device = None
    if login is not None:
        device = token.device if (token := Token.find(login)) else None
    elif MAIL_SECRET.fullmatch(secret := name.rpartition("+")[2]):
        device = Device.objects.filter(mail_secret=secret, is_retired=False).first()
    return device if device and domain in (settings.MAIL_DOMAIN, device.first_mail_domain) else None
