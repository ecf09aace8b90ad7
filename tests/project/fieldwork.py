"""Short recordings, and a real model that scans and retrains on them in milliseconds."""

from contextlib import contextmanager
from itertools import permutations

import numpy as np
import onnx
import onnx.parser
import pytest
from synth import moth_comment, scene, wav_with

import wingbeat

RATE_HZ = 8000
CLIP_S = 3
"""The model's window, and so the length of an audit's clip."""
CLIPS = 3
DURATION_S = CLIPS * CLIP_S
LABELS = ("low", "rise")
TRAINING_FILES = list(enumerate(permutations([*LABELS, None]), 1000))
"""Each one's seed and calls."""
TRAINING_LEVELS = (0.02, 0.2)

_BACKBONE = f"""
    <ir_version: 8, opset_import: ["": 17]>
    tinynet (float[n, {CLIP_S * RATE_HZ}] inputs) => (float[n, 12] embedding)
    <int64[1] axis = {{1}}> {{
        mono = Unsqueeze(inputs, axis)
        bands = Conv<strides = [31]>(mono, waves)
        peaks = GlobalMaxPool(bands)
        embedding = Flatten(peaks)
    }}
"""


def span_of(clip):
    return clip * CLIP_S, (clip + 1) * CLIP_S


def samples_with(calls, seed, levels):
    """Make a recording with a class, or None, in each of its clips."""
    rng = np.random.default_rng(seed)
    starts_s = CLIP_S * np.arange(len(calls)) + rng.uniform(0.1, 2.4, len(calls))
    timed = [call for call in zip(starts_s, calls, strict=True) if call[1]]
    return scene(rng, len(calls) * CLIP_S, timed, rate_hz=RATE_HZ, levels=levels)


def write_recording(path, samples, device=None, start=None):
    """With a ``device``, the file has an AudioMoth's header, which states ``start`` in UTC."""
    header = moth_comment(f"{start:%X}", f"{start:%d/%m/%Y}", device=device) if device else b""
    return wav_with(path, samples, RATE_HZ, before=header)


@contextmanager
def tiny_model(folder):
    """Give a classifier of `LABELS`. Its backbone is installed only within the block."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WINGBEAT_HOME", str(folder / "home"))
        _install_backbone(folder)
        annotations = []
        for seed, calls in TRAINING_FILES:
            samples = samples_with(calls, seed, TRAINING_LEVELS)
            path = write_recording(folder / f"{seed}.wav", samples)
            for clip, label in enumerate(calls):
                if label:
                    annotations.append(wingbeat.Annotation(*span_of(clip), label, path))
        wingbeat.train(annotations, "tinynet").save(folder / "calls.wingbeat")
        yield wingbeat.load_model(folder / "calls.wingbeat")


def _install_backbone(folder):
    """Its embedding is the loudest moment in each of 12 bands."""
    time_s = np.arange(64) / RATE_HZ
    waves = np.cos(2 * np.pi * np.linspace(600, 3200, 12)[:, None] * time_s) * np.hanning(64)
    backbone = onnx.parser.parse_model(_BACKBONE)
    weights = onnx.numpy_helper.from_array(waves[:, None].astype("f4"), "waves")
    backbone.graph.initializer.append(weights)
    onnx.save(backbone, folder / "tinynet.onnx")
    (folder / "tinynet.toml").write_text(
        f'name = "tinynet"\nfile = "tinynet.onnx"\nrate_hz = {RATE_HZ}\nwindow_s = {CLIP_S}\n'
        'input = "inputs"\noutput = "embedding"\nlicence = "CC0"\n'
    )
    wingbeat.pull_model(folder / "tinynet.toml")
