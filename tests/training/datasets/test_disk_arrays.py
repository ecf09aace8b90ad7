import pytest

import wingbeat


def test_features_that_overflow_to_disk_give_the_same_scores(timed_folder, monkeypatch):
    monkeypatch.setattr("wingbeat.training.datasets.disk_arrays.IN_MEMORY_BYTES", 1 << 30)
    kept = wingbeat.train(timed_folder, "nb-mfcc")
    monkeypatch.setattr("wingbeat.training.datasets.disk_arrays.IN_MEMORY_BYTES", 0)
    monkeypatch.setattr("wingbeat.training.datasets.disk_arrays._PIECE_BYTES", 1 << 16)
    on_disk = wingbeat.train(timed_folder, "nb-mfcc")
    path = timed_folder / "0.wav"
    assert wingbeat.score(path, on_disk).values == pytest.approx(
        wingbeat.score(path, kept).values, abs=1e-3
    )
    assert wingbeat.train(timed_folder, steps=2).labels == ("fall", "rise")
