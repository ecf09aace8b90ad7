"""Harder cases of what recorders write, and of the times and sites that follow."""

import os
import struct

import numpy as np
import pytest
from synth import chunk, moth_comment, scene, season, wav_with, write_wav

import wingbeat
from wingbeat.audio.provenance import from_name
from wingbeat.audio.source import open_audio
from wingbeat.batch.catalogue import site_efforts


def facts(path, **options):
    return [each.facts() for each in wingbeat.inspect(path, **options) if each.outcome == "read"]


@pytest.mark.skipif(os.name == "nt", reason="needs sparse files")
def test_a_plain_wav_over_four_gigabytes_is_read_to_its_end(tmp_path):
    size = (1 << 32) + 32000
    head = wav_with(tmp_path / "long.wav", np.zeros(0)).read_bytes()
    with (tmp_path / "long.wav").open("r+b") as file:
        file.write(b"RIFF" + struct.pack("<I", (size + 36) % (1 << 32)) + head[8:-4])
        file.write(struct.pack("<I", size % (1 << 32)))
        file.truncate(44 + size)
    with open_audio(tmp_path / "long.wav") as source:
        assert (source.expected_s, source.notes) == (size / 32000, [])


def test_a_renamed_triggered_file_keeps_its_times_and_its_gaps_are_not_effort(tmp_path, rng):
    def gap(blocks):
        return np.r_[[1 if blocks >> bit & 1 else -1 for bit in range(32)], np.zeros(224)] / 32767

    comment = moth_comment("21:00:00", "03/06/2024")
    comment += chunk(b"JUNK", bytes(512 - 52 - len(comment)))
    sound = rng.normal(0, 0.1, 256 * 125)
    wav_with(tmp_path / "a.wav", np.r_[gap(250), sound, gap(500), sound], before=comment)
    (got,) = facts(tmp_path)
    assert (got["duration_s"], got["recorded_s"]) == (16, 4)
    assert np.flatnonzero(wingbeat.read_audio(tmp_path / "a.wav").samples)[0] == 4 * 16000


def test_a_header_that_was_updated_only_now_and_then_loses_nothing(tmp_path, rng):
    raw = wav_with(tmp_path / "a.wav", scene(rng, 3)).read_bytes()
    (tmp_path / "a.wav").write_bytes(raw[:40] + struct.pack("<I", 32000) + raw[44:])
    (got,) = facts(tmp_path)
    assert got["duration_s"] == 3
    assert "unfinished header" in got["cause"]


def test_an_inverted_pair_that_starts_with_unrelated_noise_is_still_heard(tmp_path, rng):
    call = scene(rng, 6, [(4, "rise")], levels=(0.3, 0.3)) * (np.arange(96000) > 60000)
    write_wav(tmp_path / "a.wav", np.c_[call, -call] + rng.normal(0, 0.003, (96000, 2)))
    with pytest.warns(wingbeat.WingbeatWarning, match="cancel"):
        assert wingbeat.read_audio(tmp_path / "a.wav").samples[64000:72000].std() > 0.15


@pytest.mark.parametrize(
    "name", ["wren 12", "XC12345678", "20241345_990000", "DEADBEEF", "take_123456789012345"]
)
def test_no_time_is_invented(name):
    assert from_name(name).start is None


def test_dead_and_clipped_microphones_and_gaps_are_shown(cli, tmp_path, rng):
    season(tmp_path / "cards", rng, files=9)
    for day in (4, 5, 6):
        (tmp_path / f"cards/north/2024050{day}_053000.WAV").unlink()
    write_wav(tmp_path / "cards/east/dead.wav", np.zeros(16000))
    write_wav(tmp_path / "cards/west/loud.wav", (scene(rng, 1) * 200).clip(-1, 1))
    said = cli("inspect", "cards").stderr
    assert "Dead microphone: 1 recording, at east" in said
    assert "Clipped: 1 recording, at west" in said
    assert "Gap at 24A0000000000000: 96.0 h, from 2024-05-03" in said
    assert said.count("Gap at") == 1
    efforts = site_efforts(wingbeat.inspect(tmp_path / "cards"))
    assert [own.recorded_s for own in efforts] == [36, 54, 0, 1]


def test_a_recorder_keeps_its_offset_when_the_clocks_change(tmp_path, rng):
    for name in ("20240330_120000", "20240401_120000"):
        write_wav(tmp_path / f"pond/{name}.wav", scene(rng, 1))
    (tmp_path / "deployments.csv").write_text("Site;Lat;Lon;Time zone\nPond;47,5;5,25;Europe/Paris")
    before, after = facts(tmp_path)
    assert before["start_local"] == "2024-03-30T12:00:00+01:00"
    assert after["start_local"] == "2024-04-01T13:00:00+02:00"
    assert (after["site"], after["latitude"], after["longitude"]) == ("Pond", 47.5, 5.25)


def test_a_device_that_moved_is_placed_by_its_dates(tmp_path, rng):
    season(tmp_path, rng, sites=["card"], files=5)
    (tmp_path / "deployments.csv").write_text(
        "site,device,start,end,timezone\n"
        "A,24a0000000000000,2024-05-01,2024-05-02,UTC+2\n"
        "B,24A0000000000000,2024-05-03,2024-05-04,UTC+2\n"
    )
    got = facts(tmp_path)
    assert [row["site"] for row in got] == ["A", "A", "B", "B", "24A0000000000000"]
    assert got[0]["start_local"] == "2024-05-01T07:30:00+02:00"
    assert "outside the dates" in got[4]["cause"]


def test_a_conflict_with_the_header_is_reported_and_the_header_wins(tmp_path, rng):
    guano = b"GUANO|Version: 1.0\nTimestamp: 2024-06-01T22:00:00-05:00\nLoc Position: 40 -80\n"
    wav_with(tmp_path / "pond/a.wav", scene(rng, 1), after=chunk(b"guan", guano))
    (tmp_path / "deployments.csv").write_text("site,lat,lon,tz\npond,47,5,Europe/Paris\n")
    (got,) = facts(tmp_path)
    assert (got["start_utc"], got["latitude"]) == ("2024-06-02T03:00:00Z", 40)
    assert "UTC-05:00" in got["cause"] and " km from " in got["cause"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,95,5,UTC,2024-05-01", "not in degrees"),
        ("a,45,,UTC,2024-05-01", "only one of"),
        ("a,45,5,EST,2024-05-01", "not a time zone"),
        ("a,45,5,UTC,03/04/2024", "day or its month first"),
    ],
)
def test_a_doubtful_deployment_stops_with_its_line(tmp_path, rng, row, cause):
    write_wav(tmp_path / "a/a.wav", scene(rng, 1))
    (tmp_path / "deployments.csv").write_text(f"site,lat,lon,tz,start\n{row}\n")
    with pytest.raises(wingbeat.WingbeatError, match=f"line 2: .*{cause}"):
        wingbeat.inspect(tmp_path)


def test_the_real_forest_day_is_placed_by_its_table(data):
    got = facts(data / "forest-day")
    assert len({row["site"] for row in got}) == 1
    assert len({row["start_utc"] for row in got} - {None}) == len(got) == 96


def test_a_deployment_without_an_end_may_say_9999(tmp_path, rng):
    write_wav(tmp_path / "a/20240501_120000.wav", scene(rng, 1))
    (tmp_path / "deployments.csv").write_text("site,start,end\nA,1 May 2024,9999-12-31\n")
    assert facts(tmp_path)[0]["site_from"] == "deployments"
