"""A stored model keeps its digest and its scores, whatever later releases add."""

import hashlib
import json
import zipfile
from dataclasses import dataclass, replace

import numpy as np
import pytest
from synth import RATE_HZ, scene

import wingbeat
from wingbeat.features import registry
from wingbeat.features.transform import WaveletTransform
from wingbeat.models import manifest as manifest_module
from wingbeat.models.manifest import Manifest, NewerModelError, parse_manifest
from wingbeat.models.model import Model, read_model
from wingbeat.models.registry import BUILT_IN_FOLDER

BUILT_IN = BUILT_IN_FOLDER / "mosquito.wingbeat"


def stored_manifest(number=float, choice=(), **optional):
    """A manifest as b0fcbbb wrote it. It wrote ``1`` for ``1.0`` if the user had typed that."""
    band = {"rate_hz": 8000, "low_hz": number(200), "high_hz": number(3000), "bands": 16}
    steps = {"hop": 200, "stride": 4, "floor_steps": 2, "ahead_steps": None}
    wavelet = {"mu": number(3), "sigma": 0.1}
    counts = {"label": "夜", "recordings": 3, "held_out_recordings": 1, "unit": "files"}
    figures = {"precision": number(1), "recall": 1e-5, "average_precision": None}
    card = {"description": "A", "data": [], "classes": [counts | figures]}
    card |= {"findings": [], "limits": [], "credits": [], "licence": "MIT"}
    if choice:
        card["choice"] = choice
    content = {
        "format_version": 1,
        "recipe": "wavelet",
        "seed": 0,
        "labels": ["夜"],
        "front_end": {"name": "wavelet", "version": 1, **band, **steps, **wavelet},
        "tile_steps": 100,
        "network_steps": 3,
        "rule": {"thresholds": {"夜": number(1)}, "longest_gap_s": number(2), "shortest_s": 0.5},
        "card": card,
        **optional,
    }
    return json.dumps(content, indent=2, ensure_ascii=False).encode()


# The digests are those that b0fcbbb gave.
@pytest.mark.parametrize(
    ("options", "digest"),
    [
        ({}, "daee2df401e3792c"),
        ({"number": int}, "daee2df401e3792c"),
        ({"median_steps": 2}, "fe04f6e55787156e"),
        ({"settings": {"bands": "16"}}, "12f538fbe33a27dc"),
        ({"choice": ["It won."]}, "c597d350f5c5b011"),
    ],
)
def test_released_digests_stay(options, digest):
    stored = stored_manifest(**options)
    manifest = parse_manifest(stored)
    assert Model(manifest, b"graph", stored_manifest=stored).digest[:16] == digest
    assert Model(manifest, b"graph").digest[:16] == digest


def digest_of_parts(path):
    with zipfile.ZipFile(path) as archive:
        stored = archive.read("manifest.json") + archive.read("model.onnx")
    return hashlib.sha256(stored).hexdigest()


def assert_is_untouched(tmp_path):
    model = read_model(BUILT_IN)
    replace(model, name="renamed").save(tmp_path / "copy")
    assert model.digest == digest_of_parts(BUILT_IN) == digest_of_parts(tmp_path / "copy")
    return model


def test_a_new_manifest_field_leaves_stored_models_untouched(monkeypatch, tmp_path):
    @dataclass(frozen=True)
    class LaterManifest(Manifest):
        author: str = "unknown"

    with monkeypatch.context() as later_release:
        later_release.setattr(manifest_module, "Manifest", LaterManifest)
        model = assert_is_untouched(tmp_path)
        assert model.manifest.author == "unknown"
        signed = replace(model, manifest=replace(model.manifest, author="a museum"))
        signed.save(tmp_path / "signed")
        assert read_model(tmp_path / "signed").manifest.author == "a museum"
        assert signed.digest != model.digest
    # A release that does not know the field passes it on.
    read_model(tmp_path / "signed").save(tmp_path / "passed-on")
    assert read_model(tmp_path / "passed-on").digest == signed.digest


def test_a_new_front_end_setting_leaves_stored_models_untouched(monkeypatch, tmp_path):
    @dataclass(frozen=True)
    class LaterTransform(WaveletTransform):
        emphasis: float = 0.0

    monkeypatch.setattr(registry, "FRONT_ENDS", [LaterTransform])
    assert assert_is_untouched(tmp_path).front_end.emphasis == 0


def test_a_version_2_leaves_stored_models_untouched(monkeypatch, tmp_path, rng):
    @dataclass(frozen=True)
    class WaveletTransform2(WaveletTransform):
        version = 2

        def power(self, samples):
            return super().power(samples) ** 2

    audio = wingbeat.Audio(scene(rng, 3, [(1, "rise")]), RATE_HZ)
    before = wingbeat.score(audio, BUILT_IN).values
    with monkeypatch.context() as later_release:
        later_release.setattr(registry, "FRONT_ENDS", [WaveletTransform2, *registry.FRONT_ENDS])
        model = assert_is_untouched(tmp_path)
        np.testing.assert_array_equal(wingbeat.score(audio, model).values, before)
        second = WaveletTransform2(**model.front_end.to_settings())
        replace(model, manifest=replace(model.manifest, front_end=second)).save(tmp_path / "second")
        assert not np.array_equal(wingbeat.score(audio, tmp_path / "second").values, before)
    with pytest.raises(NewerModelError, match="version 2 of the front end 'wavelet'"):
        read_model(tmp_path / "second")


def test_a_threshold_changed_in_place_is_saved(tmp_path):
    model = read_model(BUILT_IN)
    model.rule.thresholds["mosquito"] = 0.9
    model.save(tmp_path / "strict")
    strict = read_model(tmp_path / "strict")
    assert strict.rule.thresholds == {"mosquito": 0.9}
    assert strict.digest != digest_of_parts(BUILT_IN)


def test_birdnet_keeps_its_digest_through_a_save(birdnet, birdnet_home, tmp_path):
    birdnet.save(tmp_path / "copy")
    assert birdnet.digest == digest_of_parts(birdnet_home / "models/birdnet.wingbeat")
    assert read_model(tmp_path / "copy").digest == birdnet.digest
