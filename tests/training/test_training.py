import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from synth import RATE_HZ, class_folders, scene, write_wav

import wingbeat
from wingbeat import Annotation, Audio
from wingbeat.core.errors import TrainingError
from wingbeat.training.datasets.corpus import read_corpus
from wingbeat.training.datasets.profiles import Profiler
from wingbeat.training.recipes.convnet.export import export_onnx
from wingbeat.training.recipes.convnet.plan import plan_wavelet
from wingbeat.training.recipes.registry import find_recipe
from wingbeat.workflows.train import run_training


def planned(data):
    return plan_wavelet(Profiler().profile_classes(read_corpus(data).recordings), {})


def found(model, rng, calls):
    detections = wingbeat.detect(Audio(scene(rng, 8, calls), RATE_HZ), model, threshold=0.5)
    return [(each.label, (each.start_s + each.end_s) / 2) for each in detections]


def test_the_card_gives_held_out_figures(model):
    for report in model.card.classes:
        assert (report.unit, report.validated) == ("frames", True)
        assert 0 < report.held_out_recordings <= 3
        assert min(report.precision, report.recall) > 0.7


def test_classes_may_overlap_or_be_absent(model, rng):
    assert {label for label, _ in found(model, rng, [(3, "rise"), (3.1, "fall")])} == {
        "rise",
        "fall",
    }
    assert found(model, rng, []) == []


@pytest.mark.parametrize("recipe", ["wavelet", "mel"])
def test_whole_file_labels_teach_where_the_call_is(tmp_path, rng, recipe):
    model = wingbeat.train(class_folders(tmp_path, rng, {"rise": 8, "fall": 8}), recipe, steps=250)
    assert found(model, rng, [(2, "fall"), (6, "rise")]) == [
        ("fall", pytest.approx(2.25, abs=0.5)),
        ("rise", pytest.approx(6.25, abs=0.5)),
    ]
    assert found(model, rng, []) == []
    assert wingbeat.classify(Audio(scene(rng, 4, [(1, "rise")]), RATE_HZ), model).label == "rise"


def test_timed_and_whole_file_labels_together(timed_folder, tmp_path, rng):
    shutil.copytree(timed_folder, tmp_path, dirs_exist_ok=True)
    labels = [a for recording in read_corpus(tmp_path).recordings for a in recording.annotations]
    files = class_folders(tmp_path, rng, {"low": 6}).glob("low/*")
    model = wingbeat.train(labels + [Annotation(None, None, "low", f) for f in files], steps=300)
    assert [report.unit for report in model.card.classes] == ["frames", "files", "frames"]
    assert [label for label, _ in found(model, rng, [(2, "low"), (6, "rise")])] == ["low", "rise"]


def test_background_teaches_what_to_ignore(tmp_path, rng):
    data = class_folders(tmp_path / "data", rng, {"rise": 8})
    others = class_folders(tmp_path / "others", rng, {"fall": 8})
    alone, taught = (wingbeat.train(data, background=own, steps=150) for own in (None, others))
    stranger = Audio(scene(rng, 8, [(2, "fall")]), RATE_HZ)
    assert (
        wingbeat.score(stranger, taught).values.max()
        < wingbeat.score(stranger, alone).values.max() / 3
    )
    assert not alone.card.classes[0].validated
    assert not found(taught, rng, [(2, "fall")])
    assert found(taught, rng, [(2, "rise")])
    assert taught.card.classes[0].validated


def test_a_class_with_one_recording_trains_unvalidated_even_if_it_is_copied(tmp_path, rng):
    class_folders(tmp_path, rng, {"rise": 5, "low": 1, "background": 3})
    shutil.copy(tmp_path / "low/0.wav", tmp_path / "low/copy.wav")
    model = wingbeat.train(tmp_path, steps=100)
    assert [(r.label, r.validated) for r in model.card.classes] == [("low", False), ("rise", True)]
    assert model.rule.thresholds["low"] == 0.5
    assert wingbeat.classify(tmp_path / "low/0.wav", model).label == "low"


def test_one_group_is_too_few_to_tell(timed_folder):
    recordings = read_corpus(timed_folder).recordings
    labels = [replace(a, group="site") for r in recordings for a in r.annotations]
    assert "too few recordings" in wingbeat.train(labels, steps=2).card.findings[0]


def test_a_seed_repeats_its_model(timed_folder):
    digests = [wingbeat.train(timed_folder, seed=seed, steps=6).graph for seed in (1, 1, 2)]
    assert digests[0] == digests[1] != digests[2]


def test_bad_inputs_are_named_and_the_rest_train(timed_folder, tmp_path):
    shutil.copytree(timed_folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "0.wav").write_bytes(b"junk")
    (tmp_path / "1.txt").write_text("1\t1.5\trise\n40\t41\towl\n")
    write_wav(tmp_path / "2.wav", np.zeros(10 * RATE_HZ))
    trained = run_training(tmp_path, find_recipe("wavelet:steps=2"))
    assert trained.model.labels == ("fall", "rise")
    for problem, words in zip(
        trained.problems,
        [
            "0.wav is not audio",
            "line 2: 'owl' runs to 41 s, past the end",
            "silence",
            "'owl' has no",
        ],
        strict=True,
    ):
        assert words in problem


def test_nothing_usable_says_why(tmp_path):
    (tmp_path / "labels.csv").write_text("file,label\nlost.wav,wren\n")
    with pytest.raises(TrainingError, match=r"lost\.wav cannot be read"):
        wingbeat.train(tmp_path / "labels.csv")


def test_a_wavelet_too_narrow_to_compute_is_refused_before_any_audio():
    with pytest.raises(ValueError, match="lowest wavelet is too long"):
        replace(wingbeat.load_model().front_end, sigma=1e-9)


def test_an_unknown_recipe_lists_the_known_ones(timed_folder):
    with pytest.raises(TrainingError, match="wavelet, mel"):
        wingbeat.train(timed_folder, "wavlet")


@pytest.mark.parametrize(("pitch", "rate_hz"), [(0.05, 8000), (1, 48000), (25, 250000)])
def test_the_band_follows_the_calls(tmp_path, rng, pitch, rate_hz):
    class_folders(tmp_path, rng, {"rise": 3}, pitch=pitch, rate_hz=rate_hz)
    front_end = planned(tmp_path).front_end
    assert 300 * pitch < front_end.low_hz < 1400 * pitch
    assert 3200 * pitch < front_end.high_hz < 9000 * pitch


def held_labels(folder, rng, add_sound):
    """Three recordings of 10 s, labelled from 3 s on."""
    time_s = np.arange(10 * RATE_HZ) / RATE_HZ
    for index in range(3):
        write_wav(path := folder / f"{index}.wav", scene(rng, 10) + add_sound(time_s))
        yield Annotation(3, 10, "target", path)


def test_thuds_under_a_held_tone_do_not_widen_the_band(tmp_path, rng):
    def tone_and_thuds(time_s):
        thuds = 0.8 * np.sin(2 * np.pi * 70 * time_s) * np.exp(-40 * (time_s % 1.5))
        return (time_s > 3) * (thuds + 0.01 * np.sin(2 * np.pi * 900 * time_s))

    front_end = planned(list(held_labels(tmp_path, rng, tone_and_thuds))).front_end
    assert 200 < front_end.low_hz < 450 < 1800 <= front_end.high_hz
    assert front_end.bands == 128


def test_sparse_calls_under_one_long_label_keep_their_band_beside_a_hum(tmp_path, rng):
    def calls_and_hum(time_s):
        calls = scene(rng, 10, [(4, "rise"), (8, "rise")], levels=(0.2, 0.3))
        return calls + 0.05 * np.sin(2 * np.pi * 150 * time_s)

    front_end = planned(list(held_labels(tmp_path, rng, calls_and_hum))).front_end
    assert front_end.low_hz < 1500 < 3000 < front_end.high_hz


def test_an_export_that_differs_from_the_trainer_is_refused():
    class ChangesOnExport(torch.nn.Module):
        def forward(self, features):
            return features[:, 0] + (1 if torch.onnx.is_in_onnx_export() else 0)

    with pytest.raises(TrainingError, match="differ"):
        export_onnx(ChangesOnExport(), np.zeros((1, 1, 2, 4), np.float32))


def test_real_mosquitoes_get_narrow_wavelets_and_birds_wide_ones(data):
    mosquito, birds = (planned(data / name) for name in ("mosquito", "night-birds"))
    assert mosquito.front_end.sigma < birds.front_end.sigma / 3
    assert mosquito.smoothing_steps > birds.smoothing_steps


def test_three_real_bats_train_and_are_told_apart(data):
    model = wingbeat.train(data / "bats", steps=150)
    assert model.front_end.high_hz > 100_000
    for file in (data / "bats").glob("*/*.wav"):
        assert wingbeat.classify(file, model).label == file.parent.name


def test_features_that_overflow_to_disk_give_the_same_scores(timed_folder, monkeypatch):
    monkeypatch.setattr("wingbeat.training.datasets.disk_arrays.IN_MEMORY_BYTES", 1 << 30)
    kept = wingbeat.train(timed_folder, "nb-mfcc")
    monkeypatch.setattr("wingbeat.training.datasets.disk_arrays.IN_MEMORY_BYTES", 0)
    monkeypatch.setattr("wingbeat.training.datasets.disk_arrays._PIECE_BYTES", 1 << 16)
    on_disk, path = wingbeat.train(timed_folder, "nb-mfcc"), timed_folder / "0.wav"
    assert wingbeat.score(path, on_disk).values == pytest.approx(
        wingbeat.score(path, kept).values, abs=1e-3
    )
    assert wingbeat.train(timed_folder, steps=2).labels == ("fall", "rise")
