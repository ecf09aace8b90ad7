import json
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import onnx
import pytest
from synth import RATE_HZ, scene

import wingbeat
from wingbeat.core.atomic import write_atomically
from wingbeat.core.errors import Cause, ModelError, OutputError
from wingbeat.models.model import read_model, read_training_fingerprints


def rewrite(source, target, change=lambda manifest: None, graph=None):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        manifest = json.loads(old.read("manifest.json"))
        change(manifest)
        new.writestr("manifest.json", json.dumps(manifest))
        new.writestr("model.onnx", graph or old.read("model.onnx"))
    return target


def test_a_saved_model_is_the_same_model(model, model_file, rng):
    loaded = wingbeat.load_model(model_file)
    audio = wingbeat.Audio(scene(rng, 2), RATE_HZ)
    assert loaded.manifest == model.manifest
    assert loaded.digest == model.digest
    np.testing.assert_array_equal(*(wingbeat.score(audio, m).values for m in (loaded, model)))
    assert zipfile.ZipFile(model_file).namelist() == ["manifest.json", "model.onnx", "heard.json"]


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest.update(format_version=2),
        lambda manifest: manifest["front_end"].update(version=2),
        lambda manifest: manifest["front_end"].update(name="cochlea"),
    ],
)
def test_a_newer_model_asks_for_an_upgrade(model_file, tmp_path, change):
    with pytest.raises(ModelError, match=r"newer Wingbeat.*Upgrade"):
        wingbeat.load_model(rewrite(model_file, tmp_path / "m", change))


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest.pop("labels"),
        lambda manifest: manifest.update(labels=["one"]),
        lambda manifest: manifest.update(tile_steps=10**12),
        lambda manifest: manifest.update(rule=None),
        lambda manifest: manifest["rule"]["thresholds"].update(rise=float("nan")),
        lambda manifest: manifest["front_end"].update(hop=0),
        lambda manifest: manifest["front_end"].update(bands=32),
        lambda manifest: manifest["front_end"].update(rate_hz="8000"),
        lambda manifest: manifest["front_end"].update(stride=True),
        lambda manifest: manifest["front_end"].update(mu=10**400),
        lambda manifest: manifest["front_end"].update(peak=10**400),
        lambda manifest: manifest.update(front_end=[]),
        lambda manifest: manifest.update(note="\ud800"),
        lambda manifest: manifest.update(note=json.loads("[" * 200 + "]" * 200)),
        lambda manifest: manifest.update(note="x" * (16 << 20)),
    ],
)
def test_a_damaged_manifest_is_refused(model_file, tmp_path, change):
    with pytest.raises(ModelError, match=r"damaged.*Copy it again"):
        wingbeat.load_model(rewrite(model_file, tmp_path / "m", change))


def test_a_damaged_file_is_refused(model_file, tmp_path):
    whole = model_file.read_bytes()
    flipped = whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:]
    bad_graph = rewrite(model_file, tmp_path / "m", graph=b"junk").read_bytes()
    for content in (b"", whole[:-100], flipped, bad_graph):
        (tmp_path / "m").write_bytes(content)
        with pytest.raises(ModelError, match="damaged"):
            wingbeat.load_model(tmp_path / "m")


def test_a_model_cannot_read_a_file(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(
        onnx.load_model_from_string(model.graph), "m.onnx", save_as_external_data=True, location="w"
    )
    replace(model, graph=(tmp_path / "m.onnx").read_bytes()).save("m.wingbeat")
    with pytest.raises(wingbeat.WingbeatError, match="cannot be loaded"):
        read_model(tmp_path / "m.wingbeat")


def test_a_missing_file_may_come_back(tmp_path):
    with pytest.raises(ModelError, match="cannot be read") as raised:
        read_model(tmp_path / "unplugged.wingbeat")
    assert raised.value.cause is Cause.UNREACHABLE


def test_a_model_travels_to_a_worker_whole(model_file):
    loaded = read_model(model_file)
    arrived = pickle.loads(pickle.dumps(loaded))
    assert (arrived.name, arrived.digest) == (loaded.name, loaded.digest)
    assert arrived.training_fingerprints == loaded.training_fingerprints
    assert len(arrived.training_fingerprints.fingerprints) == 10


def test_fingerprints_are_read_without_the_networks(model, model_file, tmp_path):
    with zipfile.ZipFile(model_file) as archive:
        assert read_training_fingerprints(archive) == model.training_fingerprints
    with zipfile.ZipFile(rewrite(model_file, tmp_path / "m")) as archive:
        assert read_training_fingerprints(archive) is None


@pytest.mark.parametrize("packed", [b"[", b"[]", b'{"fingerprints": ["ab"], "groups": []}'])
def test_damaged_fingerprints_are_refused(packed):
    damaged = replace(wingbeat.load_model(), packed_fingerprints=packed)
    with pytest.raises(ModelError, match="training audio is damaged"):
        _ = damaged.training_fingerprints


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ModelError, match="one of: mosquito"):
        wingbeat.load_model("mosqito")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "m").write_text("old")
    with pytest.raises(OutputError, match="No space"), write_atomically(tmp_path / "m") as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
