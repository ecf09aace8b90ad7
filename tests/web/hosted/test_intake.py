"""What arrives by mail or upload gets its outcome, once."""

from datetime import datetime
from email import message_from_bytes
from email.message import EmailMessage
from email.policy import SMTP

import pytest
from conftest import rows

from benchmarks.live_server import message_with, numbered
from wingbeat.core.errors import OutputError
from wingbeat.web.hosted import provisioning, storage
from wingbeat.web.hosted.ingest import parts
from wingbeat.web.hosted.ingest.messages import parse_message, take_message
from wingbeat.web.hosted.models import Recording, Status

from .helpers import WAV, bearer, body, send, upload, zipped

OUTCOMES = {"done": "read", "no-audio": "refused"}


def test_every_mail_case_gets_its_expected_outcome(field_files, project, work):
    cases = [row for row in rows(field_files / "expected.csv") if row["file"].startswith("mail/")]
    assert {row["file"] for row in cases} == {f"mail/{p.name}" for p in field_files.glob("mail/*")}
    for file in {row["file"] for row in cases}:
        expected = [row for row in cases if row["file"] == file]
        device, _ = provisioning.provide_device(file, project.name, None)
        take_message((field_files / file).read_bytes(), device, "smtp")
        work()
        got = {each.name: each for each in device.recordings.all()}
        assert len(got) == len(expected), file
        for row in expected:
            own = got[row["part"]] if row["part"] else next(iter(got.values()))
            assert OUTCOMES.get(own.status, own.status) == row["outcome"], row
            assert row["cause"] in own.cause
            if row["outcome"] == "read":
                tolerance_s = float(row["duration_tol_s"])
                assert own.duration_s == pytest.approx(float(row["duration_s"]), abs=tolerance_s)
                assert (own.rate_hz, own.channels) == (
                    int(row["sample_rate"]),
                    int(row["channels"]),
                )
                assert (own.recorder_id or "unknown") == row["device_id"]
                known = row["start_utc"] != "unknown"
                assert own.start == (datetime.fromisoformat(row["start_utc"]) if known else None)


def test_what_is_sent_twice_counts_once(device, project, owner):
    take_message(message_with("a.wav", WAV), device, "smtp")
    take_message(message_with("renamed.wav", WAV, Subject="Again"), device, "imap")
    again = bearer(device.token).post("/api/v1/recordings", {"file": upload("a.wav")})
    card = owner.post(
        f"/projects/{project.pk}/upload/", {"file": upload("c.zip", zipped({"a.wav": WAV}))}
    )
    assert (again.status_code, again.json()["repeats"]) == (200, 1)
    assert card.json()["items"][0]["repeat"]
    assert Recording.objects.count() == 1


def test_the_same_bytes_at_other_times_or_from_other_devices_are_kept(device, project):
    other, _ = provisioning.provide_device("other", project.name, None)
    for sender, name in ((device, "20250101_010000"), (device, "20250101_020000"), (other, "a")):
        send(sender, f"{name}.wav", WAV)
    assert Recording.objects.count() == 3


def test_a_sensors_automatic_mail_is_read_and_its_secret_hidden(device):
    headers = {"Auto-Submitted": "auto-generated", "Subject": f"For {device.mail_secret.upper()}"}
    [taken] = take_message(message_with("a.wav", WAV, **headers), device, "smtp")
    assert (taken.recording.status, taken.recording.subject) == (Status.QUEUED, "For")


def test_a_refused_file_stays_visible_and_can_be_fetched(device, project, owner, work):
    recording = send(device, "broken.mp3", b"<html>Not found</html>")
    work()
    assert (
        "not audio but a web page"
        in owner.get(f"/projects/{project.pk}/recordings/?show=problems").text
    )
    original = owner.get(f"/projects/{project.pk}/recordings/{recording.pk}/original")
    assert body(original) == b"<html>Not found</html>"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped({"a.wav": bytes(2_000_000)}), "unpacks to over"),
        (lambda: zipped({f"{n}.wav": b"" for n in range(10_001)}), "over 10,000 files"),
        (
            lambda: zipped({"a.zip": zipped({"b.zip": zipped({"c.wav": WAV})})}),
            "inside 2 other zips",
        ),
        (lambda: zipped({"a.wav": WAV})[:-30], "damaged zip"),
        (
            lambda: zipped({"a.wav": WAV})[:999] + b"x" + zipped({"a.wav": WAV})[1000:],
            "damaged, locked",
        ),
    ],
)
def test_a_zip_past_a_limit_is_refused_with_its_cause(device, monkeypatch, make, cause):
    monkeypatch.setattr(parts, "SWELLING_ALLOWED_BYTES", 1_000_000)
    answer = bearer(device.token).post("/api/v1/recordings", {"file": upload("card.zip", make())})
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert Recording.objects.get().key


def test_setting_long_bodies_aside_changes_no_byte():
    message, lines = EmailMessage(policy=SMTP), b"\r\n\r\n" + (b"QUJD" * 19 + b"\r\n") * 99
    for content, encoding in ((WAV, "base64"), (b"\xff\0" + lines + b"\xfe" + lines, "binary")):
        message.add_attachment(content, maintype="audio", subtype="wav", cte=encoding)
    raw = message.as_bytes()
    ours, usual = (
        [each.get_payload(decode=True) for each in parse(raw).walk()]
        for parse in (parse_message, message_from_bytes)
    )
    assert ours == usual
    assert (ours[1], ours[2].count(b"QUJD")) == (WAV, 2 * 19 * 99)


def test_a_message_nested_too_deeply_is_kept_whole(device):
    message = EmailMessage()
    for _ in range(30):
        inner, message = message, EmailMessage()
        message.add_attachment(inner)
    [taken] = take_message(message.as_bytes(), device, "smtp")
    assert (taken.recording.status, taken.recording.name) == (Status.REFUSED, "message.eml")


def test_odd_bytes_in_headers_do_not_lose_the_audio(device):
    raw = message_with("NAME.wav", WAV, Subject="SUBJECT")
    raw = raw.replace(b"NAME", "../Kauz ü\0".encode()).replace(b"SUBJECT", b"\xff =?bad?q?x?=")
    [taken] = take_message(raw, device, "smtp")
    assert (taken.recording.status, taken.recording.name) == (Status.QUEUED, "Kauz ü .wav")


def test_an_upload_gets_its_site_from_its_folder_and_its_time_from_its_name(project, owner, work):
    project.time_zone = "Asia/Tokyo"
    project.save()
    form = {"file": upload("x.wav"), "path": "North/20250601_053000.wav"}
    owner.post(f"/projects/{project.pk}/upload/", form)
    work()
    recording = Recording.objects.get()
    assert (recording.site.name, recording.local_start) == ("North", "2025-06-01T05:30:00+09:00")


def test_nothing_is_acknowledged_if_storage_fails(device, monkeypatch):
    def fail(*_):
        raise OutputError("disk full")

    monkeypatch.setattr(storage, "put", fail)
    answer = bearer(device.token).post("/api/v1/recordings", {"file": upload("a.wav")})
    assert (answer.status_code, Recording.objects.count()) == (503, 0)


def test_a_device_that_floods_is_told_to_wait(device, settings):
    send(device)
    settings.MAX_DEVICE_BYTES_PER_HOUR = len(WAV)
    answer = bearer(device.token).post(
        "/api/v1/recordings", {"file": upload("a", numbered(WAV, 1))}
    )
    assert (answer.status_code, Recording.objects.count()) == (429, 1)
