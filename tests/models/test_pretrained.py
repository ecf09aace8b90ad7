"""Installing pretrained models, and BirdNET against its makers' own code."""

import shutil
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import onnx
import pytest
from conftest import free_port, rows
from onnx import TensorProto, helper, numpy_helper
from synth import chunk, class_folders, scene, wav_with, write_wav

import wingbeat
from wingbeat.models.model import read_model

STEM = "BirdNET_GLOBAL_6K_V2.4_"
MAKERS_NAMES = {
    "Model_FP32.tflite": "audio-model.tflite",
    "MData_Model_V2_FP16.tflite": "meta-model.tflite",
    "Labels.txt": "labels/en_us.txt",
}
CURLEW = "Burhinus oedicnemus_Eurasian Thick-knee"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("WINGBEAT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def curlew(data):
    files = sorted((data / "night-birds").glob("*.ogg"))
    path = next(f for f in files if "Burhinus" in f.with_suffix(".txt").read_text("utf-8"))
    return wingbeat.read_audio(path).samples[: 48000 * 10].clip(-1, 1)


def test_a_download_that_breaks_off_installs_nothing(
    cli, birdnet_files, home, tmp_path, monkeypatch
):
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        for name, theirs in MAKERS_NAMES.items():
            archive.write(birdnet_files / (STEM + name), theirs)

    class Flaky(SimpleHTTPRequestHandler):
        def copyfile(self, source, output):
            output.write(source.read(next(sizes)))

    sizes = iter([5_000_000, -1])
    with HTTPServer(("127.0.0.1", 0), partial(Flaky, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("WINGBEAT_BIRDNET_URL", f"http://127.0.0.1:{server.server_port}/b.zip")
        assert cli("models", "pull", "birdnet").returncode == 2
        assert not list(home.rglob("*.*"))
        assert "non-commercial" in cli("models", "pull", "birdnet").stdout
        server.shutdown()
    assert "was already installed" in cli("models", "pull", "birdnet").stdout
    assert wingbeat.list_models() == ["mosquito", "birdnet"]


def test_offline_it_says_what_to_fetch_and_where_to_put_it(cli, home, monkeypatch):
    monkeypatch.setenv("WINGBEAT_BIRDNET_URL", url := f"http://127.0.0.1:{free_port()}/b.zip")
    said = cli("models", "pull", "birdnet").stderr
    assert url in said and "--from DIR" in said
    assert "models pull birdnet" in cli("detect", "a.wav", "--model", "birdnet").stderr


def test_one_wrong_byte_is_noticed(birdnet_files, home, tmp_path):
    shutil.copytree(birdnet_files, tmp_path / "copy")
    with (tmp_path / "copy" / f"{STEM}Model_FP32.tflite").open("r+b") as file:
        file.seek(30_000_000)
        file.write(b"!")
    with pytest.raises(wingbeat.WingbeatError, match="is damaged"):
        wingbeat.pull_model("birdnet", tmp_path / "copy")


def test_scores_are_those_of_the_makers_runtime(birdnet, birdnet_files, curlew):
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    theirs = litert.Interpreter(str(birdnet_files / f"{STEM}Model_FP32.tflite"))
    theirs.allocate_tensors()
    ours = wingbeat.score(wingbeat.Audio(curlew, 48000), birdnet).values
    windows = np.pad(curlew, (0, -len(curlew) % 144000)).reshape(-1, 1, 144000)
    for window, got in zip(windows, ours, strict=True):
        theirs.set_tensor(0, window)
        theirs.invoke()
        assert np.abs(got - 1 / (1 + np.exp(-theirs.get_tensor(546)[0]))).max() < 5e-4
    assert ours.max() > 0.5


def test_each_file_is_sifted_by_its_own_place(cli, birdnet, curlew, tmp_path):
    for name, place in (("spain", "40 -4"), ("peru", "-12 -72")):
        guano = f"GUANO|Version: 1.0\nTimestamp: 2024-05-20T22:00:00Z\nLoc Position: {place}\n"
        wav_with(tmp_path / f"in/{name}.wav", curlew, 48000, after=chunk(b"guan", guano.encode()))
    write_wav(tmp_path / "in/pond/a.wav", curlew, 48000)

    def hearing(*options):
        printed = cli("detect", "in", "--model", "birdnet", *options).stdout
        found = rows(tmp_path / "run/detections.csv" if "run" in options else printed)
        return {row["file"][3:].replace("\\", "/") for row in found if row["label"] == CURLEW}

    assert hearing() == hearing("--output", "run") == {"spain.wav", "pond/a.wav"}
    assert CURLEW not in {d.label for d in wingbeat.detect(tmp_path / "in/peru.wav", birdnet)}
    (tmp_path / "in/deployments.csv").write_text("site,lat,lon\npond,-12,-72\n")
    assert hearing() == hearing("--output", "run") == {"spain.wav"}
    wingbeat.export(
        tmp_path / "run", "csv", tmp_path / "x.csv", threshold=0.2, labels="Eurasian thick-knee"
    )
    assert {row["file"][3:] for row in rows(tmp_path / "x.csv")} == {"spain.wav"}
    assert len(hearing("--range-threshold", 0)) == 3


def test_a_species_list_takes_either_name(birdnet, curlew, tmp_path):
    (tmp_path / "list.txt").write_text(
        "Burhinus oedicnemus_Triel\r\n\r\ngreat tit\r\n", "utf-8-sig"
    )
    audio = wingbeat.Audio(curlew, 48000)
    found = wingbeat.detect(audio, birdnet, threshold=1e-5, species=tmp_path / "list.txt")
    assert {each.label for each in found} == {CURLEW, "Parus major_Great Tit"}
    with pytest.raises(wingbeat.WingbeatError, match="no class 'Dodo'"):
        wingbeat.detect(audio, birdnet, species=["Dodo"])


def perch_stand_in(path):
    """Perch's signature: log band energies of ``inputs`` as ``embedding``, and another output."""
    waves = np.cos(np.outer(np.linspace(0.05, 0.8, 48), np.arange(256))) * np.hanning(256)
    constants = {
        "axis": np.array([1]),
        "waves": waves[:, None].astype("f4"),
        "times": np.array([1, 32]),
    }
    nodes = [
        helper.make_node("Unsqueeze", ["inputs", "axis"], ["a"]),
        helper.make_node("Conv", ["a", "waves"], ["b"], strides=[128]),
        helper.make_node("ReduceMax", ["b"], ["label"], axes=[2], keepdims=0),
        helper.make_node("Tile", ["label", "times"], ["embedding"]),
    ]
    sizes = {"inputs": 160000, "label": 48, "embedding": 1536}
    ends = [helper.make_tensor_value_info(k, TensorProto.FLOAT, ["n", n]) for k, n in sizes.items()]
    graph = helper.make_graph(
        nodes,
        "g",
        ends[:1],
        ends[1:],
        [numpy_helper.from_array(v, k) for k, v in constants.items()],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path
    )


def test_a_model_with_perchs_signature_plugs_in(home, tmp_path, rng):
    perch_stand_in(tmp_path / "perch_v2.onnx")
    wingbeat.pull_model("perch", tmp_path)
    model = wingbeat.train(class_folders(tmp_path / "data", rng, {"rise": 6, "low": 6}), "perch")
    model.save(tmp_path / "m.wingbeat")
    shutil.rmtree(home)
    sound = scene(rng, 5, [(2, "low")])
    loud, faint = (
        wingbeat.classify(wingbeat.Audio(sound * gain, 16000), tmp_path / "m.wingbeat")
        for gain in (1, 0.01)
    )
    assert (loud.label, faint.score) == ("low", pytest.approx(loud.score, abs=1e-3))
    assert "Apache-2.0" in model.card.licence


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ('output = "x"', "only: label, embedding"),
        ("window_s = 3", "Check rate_hz"),
        ("rate = 1", "no setting"),
    ],
)
def test_a_wrong_description_names_its_fault(home, tmp_path, change, cause):
    perch_stand_in(tmp_path / "m.onnx")
    lines = [
        'name = "mine"',
        'file = "m.onnx"',
        "rate_hz = 32000",
        "window_s = 5",
        'input = "inputs"',
        'output = "embedding"',
        'licence = "MIT"',
        change,
    ]
    (tmp_path / "m.toml").write_text("\n".join({line.split()[0]: line for line in lines}.values()))
    with pytest.raises(wingbeat.WingbeatError, match=cause):
        wingbeat.pull_model(tmp_path / "m.toml")
    assert "mine" not in wingbeat.list_recipes()


def test_a_model_cannot_read_a_file(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(
        onnx.load_model_from_string(model.graph), "m.onnx", save_as_external_data=True, location="w"
    )
    replace(model, graph=(tmp_path / "m.onnx").read_bytes()).save("m.wingbeat")
    with pytest.raises(wingbeat.WingbeatError, match="cannot be loaded"):
        read_model(tmp_path / "m.wingbeat")
