"""The SMTP receiver. It takes mail for devices' addresses, and never sends any."""

import asyncio
import socket
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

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

MAX_CONNECTIONS = 200
MAX_CONNECTIONS_PER_PEER = 50
MAX_RECIPIENTS = 20
MAX_UNKNOWN_RECIPIENTS = 20
MAX_MESSAGES_IN_MEMORY = 5
"""Of the largest size; smaller ones share that memory."""

_IDLE_TIMEOUT_S = 300
_COMMAND_TIMEOUT_S = 6 * 3600  # one long message on a slow link is one command
_END_OF_DATA = b"\r\n.\r\n"
_TRY_LATER = "451 4.3.0 Nothing was stored. Try again later"
_TOO_MANY_CONNECTIONS = b"421 4.7.0 Too many connections. Try again later\r\n"


class Receiver:
    """aiosmtpd's handler, shared by every connection. Queries run outside the event loop."""

    def __init__(self) -> None:
        self.peers: dict[_Connection, str] = {}
        self.buffered_bytes = 0
        self._lookup_threads = ThreadPoolExecutor(2)
        self._storing_threads = ThreadPoolExecutor(3)
        self._loop = asyncio.new_event_loop()

    def listen(self, listener: socket.socket, *, implicit_tls: bool = False) -> None:
        connection = partial(_Connection, self, self._loop, implicit_tls)
        context = tls_context() if implicit_tls else None
        if context:  # each connection gets the newest certificate
            context.sni_callback = lambda tls, *_: setattr(tls, "context", tls_context())
        server = self._loop.create_server(connection, sock=listener, ssl=context)
        self._loop.run_until_complete(server)

    def start(self) -> None:
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def authenticate(
        self, server: SMTP, session: Session, envelope: Envelope, mechanism: str, login: Any
    ) -> AuthResult:
        """Check a login. If this were async, aiosmtpd would not await it, and let everyone in."""
        assert isinstance(login, LoginPassword) and isinstance(server, _Connection)
        secret = login.password.decode(errors="replace")
        try:
            token = _submit(self._lookup_threads, _log_in, secret, self.peers[server]).result()
        except throttle.TooManyAttemptsError:
            message = "454 4.7.0 Too many failed logins. Try again later"
            return AuthResult(success=False, handled=False, message=message)
        return AuthResult(success=token is not None, handled=False, auth_data=token and secret)

    async def handle_RCPT(
        self, server: "_Connection", session: Session, envelope: Envelope, address: str, _: Any
    ) -> str:
        if len(envelope.rcpt_tos) >= MAX_RECIPIENTS:
            return "452 4.5.3 Too many recipients"
        secret = session.auth_data if session.authenticated else None
        lookup = _submit(self._lookup_threads, _find_recipient, address, secret)
        device = await asyncio.wrap_future(lookup)
        if device is None:
            server.unknown_recipients += 1
            if server.unknown_recipients >= MAX_UNKNOWN_RECIPIENTS:
                self._loop.call_soon(server.hang_up)
            return "550 5.1.1 No device has this address"
        if quota.is_spent(device.pk):
            return f"450 4.2.1 {quota.REFUSAL}"
        if not envelope.rcpt_tos:
            server.devices.clear()
        envelope.rcpt_tos.append(address)
        server.devices.add(device)
        return "250 OK"

    async def store(self, raw: bytes, devices: set[Device]) -> str:
        for device in devices:
            storing = _submit(self._storing_threads, take_message, raw, device, "smtp")
            await asyncio.wrap_future(storing)
        return "250 2.0.0 Stored"

    async def handle_exception(self, error: Exception) -> str:
        """Ask for a retry. aiosmtpd's own answer is a permanent refusal that quotes the error."""
        log.error("A message could not be taken: %r", error)
        return _TRY_LATER


class _ProtocolWithReader(asyncio.StreamReaderProtocol):
    """Stands between `SMTP` and its base class, and keeps the reader that `SMTP` hands down."""

    def __init__(self, reader: asyncio.StreamReader, **options: Any) -> None:
        super().__init__(reader, **options)
        self.reader = reader


class _Connection(SMTP, _ProtocolWithReader):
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
            timeout=_COMMAND_TIMEOUT_S,
            auth_require_tls=not implicit_tls,
            authenticator=receiver.authenticate,
            loop=loop,
        )
        self.receiver = receiver
        self.devices: set[Device] = set()
        self.unknown_recipients = 0
        self._idle_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._restart_idle_timer()
        peers = self.receiver.peers
        if self in peers:  # STARTTLS calls this again
            return
        peer_address = transport.get_extra_info("peername") or [""]  # None if it has left already
        peers[self] = peer_address[0]
        from_this_peer = list(peers.values()).count(peers[self])
        if len(peers) > MAX_CONNECTIONS or from_this_peer > MAX_CONNECTIONS_PER_PEER:
            cast(asyncio.Transport, transport).write(_TOO_MANY_CONNECTIONS)
            self.hang_up()

    def data_received(self, data: bytes) -> None:
        self._restart_idle_timer()
        super().data_received(data)

    def connection_lost(self, error: Exception | None) -> None:
        self.receiver.peers.pop(self, None)
        if self._idle_timer:
            self._idle_timer.cancel()
        super().connection_lost(error)

    def hang_up(self) -> None:
        if self.transport:
            self.transport.close()

    def _restart_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        self._idle_timer = self.loop.call_later(_IDLE_TIMEOUT_S, self.hang_up)

    @syntax("DATA")
    async def smtp_DATA(self, arg: str) -> None:
        """Take a message in blocks. aiosmtpd's own method goes by lines, and refuses long ones."""
        if not (self.envelope and self.envelope.rcpt_tos):
            await self.push("503 5.5.1 Send RCPT first")
            return
        await self.push("354 End data with <CR><LF>.<CR><LF>")
        blocks: list[bytes] = []
        try:
            refusal = await self._read_message(blocks)
            # Senders double a dot at the start of a line.
            raw = b"".join([b"\r\n", *blocks]).replace(b"\r\n.", b"\r\n")[2:-2]
            reply = refusal or await self.receiver.store(raw, self.devices)
        finally:
            self._release(blocks)
            self.envelope = Envelope()
        await self.push(reply)

    async def _read_message(self, blocks: list[bytes]) -> str | None:
        """Fill ``blocks`` up to the closing dot, or else give the refusal."""
        max_bytes = settings.MAX_MESSAGE_BYTES
        size_bytes = 0
        tail = b"\r\n"
        refusal = None
        while tail != _END_OF_DATA:
            try:
                block = await self.reader.readuntil(b".\r\n")
            except asyncio.LimitOverrunError as error:
                block = await self.reader.read(error.consumed)
            tail = (tail + block)[-len(_END_OF_DATA) :]
            blocks.append(block)
            size_bytes += len(block)
            self.receiver.buffered_bytes += len(block)
            if size_bytes > max_bytes:
                refusal = f"552 5.3.4 The message is over {max_bytes // 10**6} MB"
            elif self.receiver.buffered_bytes > MAX_MESSAGES_IN_MEMORY * max_bytes:
                refusal = _TRY_LATER
            if refusal:
                self._release(blocks)
        return refusal

    def _release(self, blocks: list[bytes]) -> None:
        self.receiver.buffered_bytes -= sum(map(len, blocks))
        blocks.clear()


def tls_context() -> ssl.SSLContext | None:
    """Give the context for the certificate as it is now, so that a renewal needs no restart."""
    if not settings.TLS_CERTIFICATE:
        return None
    try:
        return _load_tls_context(Path(settings.TLS_CERTIFICATE).stat().st_mtime_ns)
    except OSError as error:
        raise WingbeatError(f"WINGBEAT_TLS_CERT or its key cannot be loaded: {error}.") from error


@lru_cache(maxsize=1)
def _load_tls_context(modified_ns: int) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(settings.TLS_CERTIFICATE, settings.TLS_KEY or None)
    return context


def _submit(threads: ThreadPoolExecutor, work: Callable[..., Result], *args: Any) -> Future[Result]:
    return threads.submit(closing_on_error()(work), *args)


def _log_in(secret: str, peer: str) -> Token | None:
    """Throttle only failures, or one wrong device would lock out all behind its router."""
    token = Token.find(secret)
    if token and token.device:
        return token
    throttle.begin_attempt("smtp", peer)
    return None


def _find_recipient(address: str, token_secret: str | None) -> Device | None:
    """Find an address's device. One that has logged in may write to any name at this server."""
    name, _, domain = address.lower().rpartition("@")
    mail_secret = name.rpartition("+")[2]
    device = None
    if token_secret is not None:
        token = Token.find(token_secret)
        device = token.device if token else None
    elif MAIL_SECRET.fullmatch(mail_secret):
        device = Device.objects.filter(mail_secret=mail_secret, is_retired=False).first()
    if device and domain in (settings.MAIL_DOMAIN, device.first_mail_domain):
        return device
    return None
