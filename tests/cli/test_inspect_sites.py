"""The times and sites that follow from recorders' headers and a deployments table."""

import json
import re
from collections import Counter

import numpy as np
import pytest
from synth import chunk, scene, season, wav_with, write_wav


@pytest.fixture
def inspect(cli):
    def inspect(path):
        rows = map(json.loads, cli("inspect", path, "--json", "--workers", 1).stdout.splitlines())
        return [row for row in rows if row["outcome"] == "read"]

    return inspect


def test_dead_and_clipped_microphones_and_gaps_are_shown(cli, inspect, tmp_path, rng):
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
    recorded_s = Counter()
    for row in inspect("cards"):
        recorded_s[row["site"]] += row["recorded_s"]
    assert recorded_s == {"24A0000000000000": 36, "24A0000000000001": 54, "east": 0, "west": 1}
    assert re.search(r"24A0000000000000 +6 +36", said)


def test_a_recorder_keeps_its_offset_when_the_clocks_change(inspect, tmp_path, rng):
    for name in ("20240330_120000", "20240401_120000"):
        write_wav(tmp_path / f"pond/{name}.wav", scene(rng, 1))
    (tmp_path / "deployments.csv").write_text("Site;Lat;Lon;Time zone\nPond;47,5;5,25;Europe/Paris")
    before, after = inspect(tmp_path)
    assert before["start_local"] == "2024-03-30T12:00:00+01:00"
    assert after["start_local"] == "2024-04-01T13:00:00+02:00"
    assert (after["site"], after["latitude"], after["longitude"]) == ("Pond", 47.5, 5.25)


def test_a_device_that_moved_is_placed_by_its_dates(inspect, tmp_path, rng):
    season(tmp_path, rng, sites=["card"], files=5)
    (tmp_path / "deployments.csv").write_text(
        "site,device,start,end,timezone\n"
        "A,24a0000000000000,2024-05-01,2024-05-02,UTC+2\n"
        "B,24A0000000000000,2024-05-03,2024-05-04,UTC+2\n"
    )
    got = inspect(tmp_path)
    assert [row["site"] for row in got] == ["A", "A", "B", "B", "24A0000000000000"]
    assert got[0]["start_local"] == "2024-05-01T07:30:00+02:00"
    assert "outside the dates" in got[4]["cause"]


def test_a_conflict_with_the_header_is_reported_and_the_header_wins(inspect, tmp_path, rng):
    guano = b"GUANO|Version: 1.0\nTimestamp: 2024-06-01T22:00:00-05:00\nLoc Position: 40 -80\n"
    wav_with(tmp_path / "pond/a.wav", scene(rng, 1), after=chunk(b"guan", guano))
    (tmp_path / "deployments.csv").write_text("site,lat,lon,tz\npond,47,5,Europe/Paris\n")
    (got,) = inspect(tmp_path)
    assert (got["start_utc"], got["latitude"]) == ("2024-06-02T03:00:00Z", 40)
    assert "UTC-05:00" in got["cause"] and " km from " in got["cause"]


def test_the_real_forest_day_is_placed_by_its_table(inspect, data):
    got = inspect(data / "forest-day")
    assert len({row["site"] for row in got}) == 1
    assert len({row["start_utc"] for row in got} - {None}) == len(got) == 96


def test_a_doubtful_deployment_stops_the_command(cli, tmp_path, rng):
    write_wav(tmp_path / "a/a.wav", scene(rng, 1))
    (tmp_path / "deployments.csv").write_text("site,lat,lon\na,95,5\n")
    done = cli("inspect", ".")
    assert done.returncode != 0
    assert "line 2" in done.stderr
