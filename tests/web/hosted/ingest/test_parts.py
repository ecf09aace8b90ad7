"""Zips are unpacked only within limits."""

import io
import random

import pytest

from wingbeat.web.hosted.ingest import parts
from wingbeat.web.hosted.models import Recording

from ..helpers import WAV, bearer, upload, zipped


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
    monkeypatch.setattr(parts, "MIN_BUDGET_BYTES", 1_000_000)
    answer = bearer(device.token).post("/api/v1/recordings", {"file": upload("card.zip", make())})
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert Recording.objects.get().storage_key


def test_a_huge_index_is_refused_before_it_is_read():
    class CountingFile(io.BytesIO):
        bytes_read = 0

        def read(self, size=-1):
            data = super().read(size)
            self.bytes_read += len(data)
            return data

    file = CountingFile(zipped({f"{number}{'x' * 60_000}": b"" for number in range(200)}))
    [part] = parts.file_parts("card.zip", file, parts.UnpackBudget.for_size(0))
    assert "Send it in smaller parts" in part.problem
    assert file.bytes_read < 100_000


def test_a_member_may_be_larger_than_an_index():
    audio = WAV + random.Random(0).randbytes(11_000_000)
    file = io.BytesIO(zipped({"a.wav": audio}))
    found = parts.file_parts("card.zip", file, parts.UnpackBudget.for_size(0))
    part = next(found)
    part.content.seek(0)
    assert (part.name, part.content.read()) == ("card.zip/a.wav", audio)
