"""Mail from any device gives its recordings, or a refusal that says why."""

import base64
from datetime import datetime
from email import message_from_bytes
from email.message import EmailMessage
from email.policy import SMTP

import pytest
from conftest import rows

from benchmarks.live_server import message_with
from wingbeat.web.hosted import provisioning
from wingbeat.web.hosted.ingest.messages import take_message
from wingbeat.web.hosted.ingest.mime import parse_message
from wingbeat.web.hosted.models import Status

from ..helpers import WAV

OUTCOMES = {"done": "read", "no-audio": "refused"}


def test_every_mail_case_gets_its_expected_outcome(field_files, db, work):
    cases = [row for row in rows(field_files / "expected.csv") if row["file"].startswith("mail/")]
    assert cases
    assert {row["file"] for row in cases} == {f"mail/{p.name}" for p in field_files.glob("mail/*")}
    for file in {row["file"] for row in cases}:
        expected = [row for row in cases if row["file"] == file]
        # Several cases hold the same audio, which one project would count once.
        device, _ = provisioning.provide_device("sensor", file, None)
        take_message((field_files / file).read_bytes(), device, "smtp")
        work()
        got = {recording.name: recording for recording in device.recordings.all()}
        assert len(got) == len(expected), file
        for row in expected:
            recording = got[row["part"]] if row["part"] else next(iter(got.values()))
            assert OUTCOMES.get(recording.status, recording.status) == row["outcome"], row
            assert row["cause"] in recording.cause
            if row["outcome"] == "read":
                tolerance_s = float(row["duration_tol_s"])
                assert recording.duration_s == pytest.approx(
                    float(row["duration_s"]), abs=tolerance_s
                )
                assert (recording.rate_hz, recording.channels) == (
                    int(row["sample_rate"]),
                    int(row["channels"]),
                )
                assert (recording.recorder_id or "unknown") == row["device_id"]
                known = row["start_utc"] != "unknown"
                assert recording.start == (
                    datetime.fromisoformat(row["start_utc"]) if known else None
                )


def test_a_sensors_automatic_mail_is_read_and_its_secret_hidden(device):
    headers = {"Auto-Submitted": "auto-generated", "Subject": f"For {device.mail_secret.upper()}"}
    [arrival] = take_message(message_with("a.wav", WAV, **headers), device, "smtp")
    assert (arrival.recording.status, arrival.recording.subject) == (Status.QUEUED, "For")


def test_setting_long_bodies_aside_changes_no_byte():
    message = EmailMessage(policy=SMTP)
    lines = b"\r\n\r\n" + (b"QUJD" * 19 + b"\r\n") * 99
    for content, encoding in ((WAV, "base64"), (b"\xff\0" + lines + b"\xfe" + lines, "binary")):
        message.add_attachment(content, maintype="audio", subtype="wav", cte=encoding)
    raw = message.as_bytes()
    ours = [part.get_payload(decode=True) for part in parse_message(raw).walk()]
    usual = [part.get_payload(decode=True) for part in message_from_bytes(raw).walk()]
    assert ours == usual
    assert (ours[1], ours[2].count(b"QUJD")) == (WAV, 2 * 19 * 99)


def test_a_message_nested_too_deeply_is_kept_whole(device):
    message = EmailMessage()
    for _ in range(30):
        inner = message
        message = EmailMessage()
        message.add_attachment(inner)
    [arrival] = take_message(message.as_bytes(), device, "smtp")
    assert (arrival.recording.status, arrival.recording.name) == (Status.REFUSED, "message.eml")


def test_odd_bytes_in_headers_do_not_lose_the_audio(device):
    raw = message_with("NAME.wav", WAV, Subject="SUBJECT")
    raw = raw.replace(b"NAME", "../Kauz ü\0".encode()).replace(b"SUBJECT", b"\xff =?bad?q?x?=")
    [arrival] = take_message(raw, device, "smtp")
    assert (arrival.recording.status, arrival.recording.name) == (Status.QUEUED, "Kauz ü .wav")


@pytest.mark.parametrize(
    ("written", "name"),
    [
        (b"=my file.wav", "my file.wav"),
        (b'="=?utf-8?B?w7w=?= =?utf-8?B?Lndhdg==?="', "ü.wav"),
        (b"*=a.wav; filename*0=b.wav", "recording.wav"),
    ],
)
def test_headers_that_break_the_standard_do_not_lose_the_audio(device, written, name):
    raw = (
        b"Message-ID: <>\r\nContent-Type: multipart/mixed; boundary=--=_Part_1\r\n\r\n"
        b"----=_Part_1\r\nContent-Transfer-Encoding: base64\r\n"
        b"Content-Disposition: attachment; filename%s\r\n\r\n%s\r\n----=_Part_1--\r\n"
    ) % (written, base64.b64encode(WAV))
    [arrival] = take_message(raw, device, "smtp")
    assert (arrival.recording.name, arrival.recording.size_bytes) == (name, len(WAV))


def test_a_message_of_endless_headers_is_kept_whole(device):
    raw = b"Received: from somewhere\r\n" * 30_000 + message_with("a.wav", WAV)
    [arrival] = take_message(raw, device, "smtp")
    assert (arrival.recording.status, arrival.recording.size_bytes) == (Status.REFUSED, len(raw))
    assert "500 kB of headers" in arrival.recording.cause
