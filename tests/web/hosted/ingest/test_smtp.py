"""The receiver's limits on connections. test_serving.py sends it real mail."""

import smtplib
import socket
import time

import pytest
from conftest import wait_until

from wingbeat.web.hosted.ingest import smtp


@pytest.fixture
def receiver(settings, certificate):
    settings.TLS_CERTIFICATE = str(certificate[0])
    receiver = smtp.Receiver()
    listener = socket.create_server(("127.0.0.1", 0))
    receiver.listen(listener)
    receiver.start()
    receiver.connect = lambda: smtplib.SMTP(*listener.getsockname(), "test", timeout=30)
    yield receiver
    wait_until(lambda: not receiver.peers)
    receiver._loop.call_soon_threadsafe(receiver._loop.stop)


@pytest.mark.parametrize("limit", ["MAX_CONNECTIONS", "MAX_CONNECTIONS_PER_PEER"])
def test_connections_past_a_limit_must_wait(receiver, certificate, monkeypatch, limit):
    monkeypatch.setattr(smtp, limit, 2)
    with receiver.connect() as first:
        first.starttls(context=certificate[2])
        with receiver.connect(), pytest.raises(smtplib.SMTPConnectError, match="421"):
            receiver.connect()
        wait_until(lambda: len(receiver.peers) == 1)
        with receiver.connect() as later:
            assert later.noop()[0] == 250


@pytest.mark.parametrize("last_bytes", [b"", b"This is not TLS.\r\n"])
def test_a_broken_handshake_frees_its_connection(receiver, last_bytes):
    session = receiver.connect()
    session.ehlo()
    assert session.docmd("STARTTLS")[0] == 220
    assert len(receiver.peers) == 1
    session.send(last_bytes)
    session.close()
    wait_until(lambda: not receiver.peers)


def test_a_slow_sender_is_kept_and_an_idle_one_dropped(receiver, monkeypatch):
    monkeypatch.setattr(smtp, "_IDLE_TIMEOUT_S", 2)
    session = receiver.connect()
    for byte in b"NOOP\r\n":
        time.sleep(0.5)
        session.send(bytes([byte]))
    assert session.getreply()[0] == 250
    assert session.sock.recv(1) == b""
