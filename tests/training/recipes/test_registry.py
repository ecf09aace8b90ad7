import numpy as np
import pytest
from synth import RATE_HZ, scene

import wingbeat
from wingbeat import Audio
from wingbeat.core.errors import TrainingError
from wingbeat.models.graph import Graph
from wingbeat.training.recipes import registry
from wingbeat.training.recipes.papers.recipe import patch_front_end
from wingbeat.training.recipes.protocol import Design, FitResult, Recipe
from wingbeat.training.recipes.registry import find_recipe, find_recipes
from wingbeat.training.recipes.settings import COMMON_SETTINGS, EVENT_DEFAULTS, Setting


def test_an_unknown_recipe_lists_the_known_ones(timed_folder):
    with pytest.raises(TrainingError, match="wavelet, mel"):
        wingbeat.train(timed_folder, "wavlet")


def test_settings_reach_the_wavelet(hums):
    for recipe in ("nb-wavelet", "wavelet:steps=2"):
        settings = {"mu": 5, "sigma": "0,6", "bands": 32, "low-hz": 200, "HIGH_HZ": 3000}
        front = wingbeat.train(hums, recipe, settings=settings).front_end
        assert (front.mu, front.sigma, front.bands) == (5, 0.6, 32)
        assert (front.low_hz, front.high_hz) == (200, 3000)


@pytest.mark.parametrize("recipe", ["nb-stft", "wavelet:steps=20"])
def test_the_median_filter_is_a_running_median_of_the_scores(hums, rng, recipe):
    plain, filtered = (wingbeat.train(hums, recipe, settings={"median_s": s}) for s in (0, 0.9))
    audio = Audio(scene(rng, 4, [(1, "low")]), RATE_HZ)
    before, after = (wingbeat.score(audio, model).values[:, 0] for model in (plain, filtered))
    reach = filtered.manifest.median_steps
    assert (2 * reach + 1) * filtered.front_end.step_s == pytest.approx(0.9, abs=0.04)
    medians = [np.median(before[i - reach : i + reach + 1]) for i in range(reach, 30)]
    np.testing.assert_allclose(after[reach:30], medians, atol=1e-6)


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


class LoudnessDesign(Design):
    def create_estimator(self, options):
        return LoudnessEstimator(self.recipe.settings["slope"])


class LoudnessEstimator:
    needs_held_out = False

    def __init__(self, slope):
        self.slope = slope

    def fit(self, train, held_out):
        return self.refit(train)

    def refit(self, examples):
        graph = Graph()
        level = graph.add("ReduceMax", graph.add("Flatten", graph.features), axes=[1])
        scores = graph.add("Sigmoid", graph.add("Mul", level, np.float32(self.slope)))
        return FitResult(graph.serialize_to(graph.add("Unsqueeze", scores, [0])))


class LoudnessRecipe(Recipe):
    definitions = COMMON_SETTINGS | {"slope": Setting("How fast the score rises", float, 0, 1)}

    @classmethod
    def list_names(cls):
        return ["loudness"]

    @classmethod
    def find(cls, name):
        return cls(name, {"slope": 0.5, **EVENT_DEFAULTS}) if name == "loudness" else None

    def tuning_grid(self):
        return {"slope": [0.1, 0.5]}

    def _design(self, profiles):
        return LoudnessDesign(self, patch_front_end("stft", {"rate_hz": 8000}))


def test_a_new_recipe_needs_only_to_be_registered(hums, monkeypatch):
    monkeypatch.setattr(registry, "RECIPE_TYPES", [*registry.RECIPE_TYPES, LoudnessRecipe])
    assert "loudness" in wingbeat.list_recipes()
    model = wingbeat.train(hums, "loudness", settings={"slope": 0.1})
    assert (model.manifest.recipe, model.manifest.settings) == ("loudness", {"slope": "0.1"})
    assert model.card.classes[0].average_precision > 0.8


@pytest.mark.parametrize("name", sorted(set(wingbeat.list_recipes()) - {"auto"}))
def test_a_recipe_accepts_its_defaults_and_its_tuning_grid(name):
    recipe = find_recipe(name)
    assert recipe.with_settings(recipe.settings).settings == recipe.settings
    assert recipe.tuning_grid()
    for setting, values in recipe.tuning_grid().items():
        for value in values:
            assert recipe.with_settings({setting: value}).settings[setting] == value
