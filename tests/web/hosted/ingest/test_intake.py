"""What arrives by mail or upload gets its outcome, once."""

from benchmarks.live_server import message_with, numbered
from wingbeat.core.errors import OutputError
from wingbeat.web.hosted import provisioning, storage
from wingbeat.web.hosted.ingest.messages import take_message
from wingbeat.web.hosted.models import Recording

from ..helpers import WAV, bearer, body, send, upload, zipped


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


def test_a_refused_file_stays_visible_and_can_be_fetched(device, project, owner, work):
    recording = send(device, "broken.mp3", b"<html>Not found</html>")
    work()
    assert (
        "not audio but a web page"
        in owner.get(f"/projects/{project.pk}/recordings/?show=problems").text
    )
    original = owner.get(f"/projects/{project.pk}/recordings/{recording.pk}/original")
    assert body(original) == b"<html>Not found</html>"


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
