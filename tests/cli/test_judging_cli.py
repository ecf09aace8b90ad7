import json
import tomllib

import pytest
from matplotlib.image import imread

import wingbeat
from wingbeat.training.recipes.registry import find_recipe


def test_settings_from_a_file_and_typed_over_it(cli, timed_folder, tmp_path):
    (tmp_path / "s.toml").write_text("median_s = 1\n[nb-stft]\nwidth = 3\nwindow = 256\n")
    given = "--recipe", "nb-stft", "--settings", "s.toml", "--set", "width=5"
    result = cli("train", timed_folder, "--output", "m", *given)
    assert "Changed settings" in result.stdout
    model = wingbeat.load_model(tmp_path / "m")
    assert (model.front_end.stride, model.front_end.window) == (5, 256)
    assert model.manifest.median_steps > 0
    plotted = cli("detect", timed_folder / "0.wav", "--model", "m", "--plot")
    assert "Drew 1 picture" in plotted.stderr


def test_printed_settings_read_back_as_the_defaults(cli):
    assert cli("recipes").stdout.split() == wingbeat.list_recipes()
    for name in ("wavelet", "cnn-rfe88", "mfcc-mlp"):
        printed = tomllib.loads(cli("recipes", name).stdout)
        assert find_recipe(name, printed).changed == find_recipe(name).settings


def test_a_saved_model_is_evaluated_without_the_training_extra(
    cli, timed_folder, model_file, tmp_path
):
    bare = "import sys; sys.modules.update(torch=None, onnx=None, sklearn=None, scipy=None)"
    for folder in ("wingbeat-evaluation", "wingbeat-evaluation-2"):
        result = cli(
            "evaluate", timed_folder, "--model", model_file, "--include-seen", prelude=bare
        )
        assert result.returncode == 0
        assert "Frames of 0.1 s" in result.stdout
        assert result.stderr.count("too good") == 1
        assert json.loads((tmp_path / folder / "evaluation.json").read_text())["recordings"] == 10


def test_compare_tune_agreement_and_explain(cli, timed_folder, tmp_path):
    compared = cli("compare", timed_folder, "--recipes", "nb-mfcc, nb-stft", "--folds", 2)
    assert "Paired differences" in compared.stdout
    assert (tmp_path / "wingbeat-comparison" / "comparison.html").exists()
    search = "tune", timed_folder, "--recipe", "nb-mfcc", "--grid", "width=1,4", "--folds", 2
    assert "width=4" in cli(*search).stdout
    assert "4 fits came from an earlier run" in cli(*search).stderr
    assert "agree on 100.0% of frames" in cli("agreement", timed_folder, timed_folder).stdout
    assert "peaks (Hz)" in cli("explain", timed_folder, "--recipe", "nb-mfcc").stdout


def test_plots(cli, timed_folder, model_file, tmp_path):
    cli("plot", "recording", timed_folder / "0.wav", "--model", model_file, "--start", 2)
    cli("plot", "filters", "--model", model_file)
    for name in ("recording", "filters"):
        colours = imread(tmp_path / f"wingbeat-{name}.png")[..., :3]
        assert (colours.max(axis=2) - colours.min(axis=2) > 0.3).mean() > 0.005
    cli("plot", "classes", timed_folder, "--output", "classes.svg")
    assert "<!-- rise -->" in (tmp_path / "classes.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("compare", ".", "--recipes", "nb-mfcc"), "use evaluate for one"),
        (("evaluate", ".", "--recipe", "knn"), "Choose from: auto, wavelet, mel"),
        (("tune", ".", "--recipe", "rf-pca", "--grid", "depth=1,2"), "valid ones are"),
        (("evaluate", ".", "--settings", "lost.toml"), "lost.toml cannot be read"),
        (("plot", "filters", "--output", "labels.csv"), "no name for a picture"),
    ],
)
def test_mistakes_are_refused_before_any_work(cli, arguments, words):
    result = cli(*arguments)
    assert (result.returncode, words in result.stderr) == (2, True)
