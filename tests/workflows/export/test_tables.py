"""What is exported opens in other people's readers, and in our own."""

import shutil
import wave
from dataclasses import replace
from datetime import UTC, datetime

import crowsetta
import guano
import pyarrow.parquet
import pytest
from conftest import rows
from synth import season

import wingbeat


@pytest.fixture
def run(model, tmp_path, rng):
    wingbeat.scan_to_folder(season(tmp_path / "cards", rng), tmp_path / "run", model)
    return tmp_path / "run"


def spans(found):
    return [(float(row["start_s"]), float(row["end_s"])) for row in found]


def test_raven_tables_open_in_crowsetta_and_read_back(run, tmp_path):
    found = rows(run / "detections.csv")
    first = wingbeat.export(run, "raven", tmp_path / "each").files[0]
    boxes = crowsetta.formats.bbox.Raven.from_file(first).to_bbox()
    assert [(box.onset, box.offset) for box in boxes] == spans(found[:2])
    wingbeat.export(run, "raven", tmp_path / "all.txt")
    labels = wingbeat.read_labels(tmp_path / "all.txt")
    assert [(str(a.file), a.label) for a in labels] == [(r["file"], r["label"]) for r in found]
    assert [label.span_s for label in labels] == spans(found)


def test_audacity_tracks_open_in_crowsetta_and_read_back(run, tmp_path):
    first = wingbeat.export(run, "audacity", tmp_path / "out").files[0]
    track = crowsetta.formats.seq.AudSeq.from_file(first)
    got = list(zip(track.start_times, track.end_times, strict=True))
    assert got == spans(rows(run / "detections.csv")[:2])
    assert [label.label for label in wingbeat.read_labels(first)] == ["rise", "fall"]


def test_kaleidoscope_rows_lead_to_their_files(cli, run, tmp_path):
    cli("export", run, "--format", "kaleidoscope", "--output", "k.csv", "--label", "Fall")
    got = rows(tmp_path / "k.csv")
    assert [row["TOP1MATCH"] for row in got] == ["fall"] * 6
    assert all(tmp_path.joinpath(r["INDIR"], r["FOLDER"], r["IN FILE"]).is_file() for r in got)


def test_parquet_has_typed_times(run, tmp_path):
    wingbeat.export(run, "parquet", tmp_path / "d.parquet")
    got = pyarrow.parquet.read_table(tmp_path / "d.parquet").to_pylist()
    assert spans(got) == spans(found := rows(run / "detections.csv"))
    assert got[0]["time_utc"] == datetime.fromisoformat(found[0]["time"])


def test_clips_hold_their_call_and_their_time(run, model, tmp_path):
    wingbeat.export(run, "clips", tmp_path / "clips")
    listed = rows(tmp_path / "clips/clips.csv")
    assert len(listed) == 12
    for row in listed:
        clip = tmp_path / "clips" / row["clip"]
        assert wingbeat.classify(clip, model).label == row["label"]
        with wave.open(str(clip)) as file:
            assert 1.2 < file.getnframes() / file.getframerate() < 2
        start = guano.GuanoFile(str(clip))["Timestamp"].astimezone(UTC)
        assert 0 < (datetime.fromisoformat(row["time"]) - start).total_seconds() <= 0.5


@pytest.mark.parametrize("threshold", [0.0005, 0.3, 0.99])
def test_any_threshold_gives_a_new_scans_rows_without_audio(run, model, tmp_path, threshold):
    wingbeat.scan_to_folder(tmp_path / "cards", tmp_path / "again", model, threshold=threshold)
    shutil.rmtree(tmp_path / "cards")
    wingbeat.export(run, "csv", tmp_path / "out.csv", threshold=threshold)
    assert rows(tmp_path / "out.csv") == rows(tmp_path / "again/detections.csv")


def test_a_corrected_export_is_never_replaced(run, tmp_path):
    wingbeat.export(run, "raven", tmp_path / "out")
    first = wingbeat.export(run, "raven", tmp_path / "out", threshold=0.2).files[0]
    first.write_text("checked by ear")
    with pytest.raises(wingbeat.WingbeatError, match="someone's work"):
        wingbeat.export(run, "raven", tmp_path / "out")
    assert first.read_text() == "checked by ear"


@pytest.mark.parametrize("kind", ["raven", "audacity", "kaleidoscope", "csv", "clips"])
def test_a_formula_stays_text(model, tmp_path, rng, kind):
    labels = ["=1+1", "@../x"]
    rule = replace(model.rule, thresholds=dict.fromkeys(labels, 0.5))
    odd = replace(model, manifest=replace(model.manifest, labels=labels, rule=rule))
    wingbeat.scan_to_folder(season(tmp_path / "cards", rng, files=1), tmp_path / "run", odd)
    (tmp_path / "out").mkdir()
    files = wingbeat.export(tmp_path / "run", kind, tmp_path / "out").files
    assert all(path.is_relative_to(tmp_path / "out") for path in files)
    text = "".join(path.read_text() for path in files if path.suffix != ".wav")
    assert text.count("=1+1") == text.count("'=1+1") > 0
