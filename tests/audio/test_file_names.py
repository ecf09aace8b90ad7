"""Times, devices and positions in names, and a user's own pattern."""

import pytest

from wingbeat import WingbeatError
from wingbeat.audio.file_names import from_name, time_in_name
from wingbeat.audio.time_pattern import TimePattern


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("2025-06-10 11.15.22 PM", "2025-06-10T23:15:22"),
        ("2025-06-10 12.15.22 AM", "2025-06-10T00:15:22"),
        ("2025-06-10 12.15.22 p.m.", "2025-06-10T12:15:22"),
        ("2025-06-10_8-15pm", "2025-06-10T20:15:00"),
        ("Recording 2025-06-10 at 8.15.22\u202fPM", "2025-06-10T20:15:22"),
        ("20250610_111522_PMarsh", "2025-06-10T11:15:22"),
        ("20250610_121522_amphibians", "2025-06-10T12:15:22"),
        ("20250610_0700", "2025-06-10T07:00:00"),
        ("20250610_0000", "2025-06-10T00:00:00"),
        ("202506100700", "2025-06-10T07:00:00"),
        ("2025-06-10_07h30", "2025-06-10T07:30:00"),
        ("Voice 250610_091500", "2025-06-10T09:15:00"),
        ("5100.240512053000", "2024-05-12T05:30:00"),
        ("5100.200512053000", "2020-05-12T05:30:00"),
        ("5100.201105121500", "2020-11-05T12:15:00"),
        ("2024-05-12-birdnet-05:30:00", "2024-05-12T05:30:00"),
        ("2024-05-12-birdnet-RTSP_1-05_30_00", "2024-05-12T05:30:00"),
        ("S20240512T053000250+1000_E20240512T053500250+1000", "2024-05-12T05:30:00.250000+10:00"),
    ],
)
def test_a_name_gives_its_time(name, start):
    assert time_in_name(name) == (from_name(name).start, "")
    assert from_name(name).start.isoformat() == start


@pytest.mark.parametrize(
    "name", ["20240512_0001", "240512_0010", "2024-05-12", "990512_053000", "2024-05-12 05.30.99"]
)
def test_other_numbers_are_no_time(name):
    assert from_name(name).start is None


def test_digits_that_could_mean_something_else_are_named():
    assert "2024" in time_in_name("120524_053000").doubt
    assert "take" in time_in_name("240512_0130").doubt


@pytest.mark.parametrize(
    ("name", "device", "position"),
    [
        ("0101_20240512T053000-0300_dawn [+45.25000-063.50000]", None, (45.25, -63.5)),
        ("20240512T053000+1000_Rec_-26.50000+151.25000", None, (-26.5, 151.25)),
        ("2LA00007_20240512_053000", "2LA00007", None),
        ("5100.240512053000", "5100", None),
        ("XC1234-12.500-15.500", None, None),
    ],
)
def test_a_name_gives_its_device_and_position(name, device, position):
    assert (from_name(name).device_id, from_name(name).position) == (device, position)


@pytest.mark.parametrize(
    ("pattern", "path", "start"),
    [
        ("%d%m%y-%H%M", "a/unit7_310524-2130_b.wav", "2024-05-31T21:30:00"),
        ("%d.%m.%Y %I.%M%p", "bat 1.5.2024 9.30pm.wav", "2024-05-01T21:30:00"),
        ("%d%b%Y_%H%M%z", "31MAY2024_2130+0200.wav", "2024-05-31T21:30:00+02:00"),
        ("%Y-%m-%d/%H%M%S", "a\\2024-05-31\\213000.wav", "2024-05-31T21:30:00"),
        ("%Y%j_%H", "REC072024152_21.wav", "2024-05-31T21:00:00"),
        ("rec_%s", "rec_1717191000.wav", "2024-05-31T21:30:00+00:00"),
        ("%d%m%y-%H%M", "310524-2130/take.wav", None),
        ("%d%m%y-%H%M", "320524-2130.wav", None),
    ],
)
def test_a_pattern_is_found_anywhere_in_the_name(pattern, path, start):
    found = TimePattern(pattern).find(path)
    assert (found and found.isoformat()) == start


@pytest.mark.parametrize("pattern", ["YYYYMMDD", "%H%M", "%Y%M%d_%H%M", "%Y%m%d_%I", "%Y%m%d%Q"])
def test_a_pattern_that_cannot_give_a_time_is_refused(pattern):
    with pytest.raises(WingbeatError, match="time pattern"):
        TimePattern(pattern)
