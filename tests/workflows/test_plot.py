import threading
from pathlib import Path

import pytest
from synth import scene, write_wav

import wingbeat
from wingbeat import Detection
from wingbeat.core.errors import CancelledError, LabelError
from wingbeat.core.progress import cancellable
from wingbeat.workflows.plot_detections import picture_names


def test_a_long_recording_gives_a_picture_of_each_stretch_with_detections(tmp_path, rng):
    file = write_wav(tmp_path / "long.wav", scene(rng, 95))
    detections = [Detection(5, 6, "mosquito", 0.9), Detection(70, 71, "mosquito", 0.8)]
    written = wingbeat.plot_detections(file, detections, output=tmp_path / "a.png")
    assert [path.name for path in written] == ["a.png", "a-00060s.png"]
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in written)


def test_namesakes_from_two_sites_keep_a_picture_each(tmp_path):
    files = [tmp_path / "north" / "1.wav", tmp_path / "south" / "1.wav"]
    assert picture_names(files) == [Path("north/1.wav.png"), Path("south/1.wav.png")]
    assert picture_names(files[:1]) == [Path("1.wav.png")]


def test_labels_of_another_recording_are_refused(timed_folder, tmp_path):
    table = tmp_path / "labels.csv"
    table.write_text(f"file,label\n{timed_folder / '1.wav'},rise\n")
    with pytest.raises(LabelError, match="does not name"):
        wingbeat.plot_recording(timed_folder / "0.wav", labels=[table], output=tmp_path / "a.png")


def test_a_cancelled_plot_writes_nothing(timed_folder, tmp_path):
    stop = threading.Event()
    stop.set()
    options = {"output": tmp_path / "a.png", "progress": cancellable(stop)}
    with pytest.raises(CancelledError):
        wingbeat.plot_recording(timed_folder / "0.wav", model="mosquito", **options)
    with pytest.raises(CancelledError):
        wingbeat.plot_detections(timed_folder / "0.wav", [], **options)
    assert not list(tmp_path.iterdir())
