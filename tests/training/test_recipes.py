import numpy as np
import pytest
from conftest import ROOT
from synth import RATE_HZ, class_folders, scene, write_wav

import wingbeat
from wingbeat import Audio
from wingbeat.core.errors import TrainingError
from wingbeat.core.runtime import Network
from wingbeat.models.graph import Graph
from wingbeat.training.datasets.corpus import read_corpus
from wingbeat.training.datasets.dataset import Library
from wingbeat.training.datasets.examples import score_example
from wingbeat.training.recipes.papers.preparation import prepare
from wingbeat.training.recipes.papers.sampling import Patches
from wingbeat.training.recipes.registry import find_recipe, find_recipes

PATCH_RECIPES = [name for name in wingbeat.list_recipes() if name.count("-") and "mlp" not in name]
SMALL = {
    "cnn": {"filters": 8, "dense": 32, "batch": 16, "epochs": 12, "patience": 0},
    "svm": {"most_patches": 1500},
    "rf": {"most_patches": 1500, "trees": 20},
    "nb": {},
}


def small_model(data, recipe, **settings):
    return wingbeat.train(data, recipe, settings=SMALL[recipe.split("-")[0]] | settings)


@pytest.fixture(scope="module")
def hums(tmp_path_factory):
    """Low calls with times, which a single frame tells from hiss."""
    folder, rng = tmp_path_factory.mktemp("hums"), np.random.default_rng(2)
    for index in range(6):
        starts = [start + 0.4 * rng.random() for start in (0.5, 1.5, 2.5, 5, 7.5, 10, 12.5)]
        write_wav(folder / f"{index}.wav", scene(rng, 16, [(start, "low") for start in starts]))
        (folder / f"{index}.txt").write_text("".join(f"{s}\t{s + 0.5}\thum\n" for s in starts))
    return folder


@pytest.mark.parametrize("recipe", PATCH_RECIPES)
def test_every_recipe_trains_saves_and_finds_the_call_at_any_gain(hums, tmp_path, rng, recipe):
    small_model(hums, recipe, median_s=0.2).save(tmp_path / "m")
    samples = scene(rng, 6, [(3, "low")], levels=(0.1, 0.1))
    loud, quiet = (wingbeat.score(Audio(samples * g, RATE_HZ), tmp_path / "m") for g in (1, 0.01))
    inside = abs(loud.times_s - 3.25)
    assert loud.values[inside < 0.15].min() > 0.5 > loud.values[inside > 0.7].mean() * 2
    assert np.abs(loud.values - quiet.values).mean() < 0.005
    found = wingbeat.detect(Audio(samples, RATE_HZ), tmp_path / "m", threshold=0.5)
    assert any(each.start_s < 3.25 < each.end_s for each in found)


def test_the_papers_networks_have_their_parameter_counts(hums, tmp_path, rng):
    cnn = wingbeat.train(hums, "cnn-wavelet", settings={"epochs": 1})
    assert "8,323,778 parameters" in cnn.card.data[1]
    assert (cnn.rate_hz, cnn.front_end.low_hz, cnn.front_end.high_hz) == (8000, 120, 3600)
    for index in range(5):
        class_folders(tmp_path, rng, {"low": 2}, pitch=1 + index)
        (tmp_path / "low").rename(tmp_path / f"bird {index}")
    mlp = wingbeat.train(tmp_path, "mfcc-mlp")
    assert "153,605 parameters, 100 epochs" in mlp.card.data[1]
    assert mlp.front_end.step_s == 15
    assert "gives every sound to some class" in " ".join(mlp.card.limits)


def test_the_perceptron_judges_a_last_sliver_with_the_sound_before_it(tmp_path, rng):
    model = wingbeat.train(class_folders(tmp_path, rng, {"rise": 12, "low": 12}), "mfcc-mlp")
    calls = [(1 + 3 * i, "low" if i < 5 else "rise") for i in range(10)]
    scores = wingbeat.score(Audio(scene(rng, 30.1, calls), RATE_HZ), model)
    assert [scores.labels[best] for best in scores.values.argmax(axis=1)] == ["low", "rise", "rise"]


def test_whole_file_labels_teach_quiet_patches_as_background(tmp_path, rng):
    for index in range(4):
        samples = scene(rng, 5, [(1, "low"), (3, "low")])
        samples[RATE_HZ : RATE_HZ * 3 // 2] *= 10
        write_wav(tmp_path / "hum" / f"{index}.wav", samples / 3)
    model = small_model(tmp_path, "svm-stft")
    assert wingbeat.detect(Audio(scene(rng, 3), RATE_HZ), model, threshold=0.9) == []


def test_the_literal_settings_train(hums):
    recipe = "cnn-stft:filters=4:dense=16:epochs=3"
    model = wingbeat.train(hums, recipe, settings=ROOT / "examples" / "wavelet-paper.toml")
    assert (model.front_end.logarithm, model.front_end.keep_level) == (False, True)
    assert "heeds loudness" in " ".join(model.card.limits)


def test_a_model_that_keeps_the_level_depends_on_gain(hums, rng):
    model, samples = small_model(hums, "svm-mfcc", keep_level=True), scene(rng, 3, [(1, "low")])
    loud, quiet = (wingbeat.score(Audio(samples * g, RATE_HZ), model).values for g in (1, 0.01))
    assert np.abs(loud - quiet).max() > 0.2


@pytest.mark.parametrize("recipe", ["svm-rfe88:median_s=1", "nb-wavelet:width=7"])
def test_stored_power_scores_as_detection_does_across_tiles(hums, tmp_path, rng, recipe):
    model = small_model(hums, recipe)
    calls = [(start, "low") for start in (5, 38.2, 76.5)]
    file = write_wav(tmp_path / "a/long.wav", scene(rng, 80.03, calls))
    library = Library(read_corpus(tmp_path))
    [example] = library.examples(library.entries, model.front_end).values()
    stored, scanned = score_example(example, model), wingbeat.score(file, model)
    assert stored.end_s == scanned.end_s
    np.testing.assert_allclose(stored.values, scanned.values, atol=0.05)


@pytest.mark.parametrize("recipe", ["nb-stft", "wavelet:steps=20"])
def test_the_median_filter_is_a_running_median_of_the_scores(hums, rng, recipe):
    plain, filtered = (wingbeat.train(hums, recipe, settings={"median_s": s}) for s in (0, 0.9))
    audio = Audio(scene(rng, 4, [(1, "low")]), RATE_HZ)
    before, after = (wingbeat.score(audio, model).values[:, 0] for model in (plain, filtered))
    reach = filtered.manifest.median_steps
    assert (2 * reach + 1) * filtered.front_end.step_s == pytest.approx(0.9, abs=0.04)
    medians = [np.median(before[i - reach : i + reach + 1]) for i in range(reach, 30)]
    np.testing.assert_allclose(after[reach:30], medians, atol=1e-6)


def test_the_svms_sample_is_stated(hums):
    card = small_model(hums, "svm-mfcc", most_patches=300).card
    assert "A random sample of 299 of the 3,000 patches" in card.data[1]


def test_elimination_keeps_the_telling_dimensions_and_pca_the_widest(rng):
    classes = rng.integers(0, 2, 2000)
    features = rng.normal(size=(2000, 304, 1)).astype(np.float32)
    features[:, [5, 150, 303], 0] += classes[:, None]

    def prepared(**settings):
        graph = Graph()
        end = prepare(
            graph, Patches(features, classes, 2000), {"standardise": False, **settings}, rng
        )
        return Network(graph.serialize_to(end))(features)[..., 0]

    assert prepared(reduction="rfe", dimensions=88).shape == (2000, 88)
    assert (prepared(reduction="rfe", dimensions=3) == features[:, [5, 150, 303], 0]).all()
    features[:, 7] *= 30
    first = prepared(reduction="pca", dimensions=2)[:, 0]
    assert abs(np.corrcoef(first, features[:, 7, 0])[0, 1]) > 0.999


def test_settings_reach_the_wavelet(hums):
    for recipe in ("nb-wavelet", "wavelet:steps=2"):
        settings = {"mu": 5, "sigma": "0,6", "bands": 32, "low-hz": 200, "HIGH_HZ": 3000}
        front = wingbeat.train(hums, recipe, settings=settings).front_end
        assert (front.mu, front.sigma, front.bands) == (5, 0.6, 32)
        assert (front.low_hz, front.high_hz) == (200, 3000)


def test_a_table_beats_shared_settings_and_a_recipes_own_beat_both(tmp_path):
    text = "median_s = 1\nc = 2\ntrees = 7\n[svm-mfcc]\nc = 3\ngamma = 2\n"
    (tmp_path / "s.toml").write_text(text, encoding="utf-16")
    svm, forest = find_recipes(["SVM_mfcc:gamma=4", "rf-stft"], tmp_path / "s.toml")
    assert svm.changed == {"median_s": 1, "c": 3, "gamma": 4}
    assert forest.changed == {"median_s": 1, "trees": 7}
    assert find_recipe(svm.title) == svm


@pytest.mark.parametrize(
    ("recipe", "settings", "words"),
    [
        (
            "cnn-wavlet",
            {},
            r"Did you mean cnn-wavelet\? Choose from: auto, wavelet, mel, .*mfcc-mlp",
        ),
        ("svm-mfcc", {"filters": 3}, "no setting 'filters'.*valid ones are: rate_hz, .* gamma"),
        ("cnn-stft", {"width": 2.5}, "whole number from 1 to 8,192, not 2.5"),
        ("cnn-stft", {"width": True}, "whole number"),
        ("cnn-stft", {"dropout": "nan"}, "a number from 0 to 0.95"),
        ("cnn-stft", {"optimiser": "sgd"}, "one of adam, adadelta"),
        ("cnn-stft", {"rf-stft": {"trees": 3}}, "are for rf-stft, not for cnn-stft"),
        ("cnn-stft:width", {}, "Write NAME=VALUE"),
        ("nb-wavelet", {"mu": 1, "sigma": 2}, "do not go together: sigma 2"),
        ("wavelet", {"bands": 20}, "multiple of 8"),
        ("nb-mfcc", {"reduction": "pca"}, "13 dimensions, so 88 cannot"),
        ("cnn-stft", {"filters": 2056, "dense": 1024}, "over the limit"),
        ("mfcc-mlp", {"width": 900}, "Every patch of 18 s holds hum"),
    ],
)
def test_bad_settings_name_the_cause(hums, recipe, settings, words):
    with pytest.raises(TrainingError, match=words):
        wingbeat.train(hums, recipe, settings=settings)
