import numpy as np
import pytest
from synth import class_folders, scene, write_wav

import wingbeat

pytestmark = pytest.mark.filterwarnings("ignore::wingbeat.WingbeatWarning")


def test_explain_finds_the_call_and_does_not_blame_the_microphone(tmp_path, rng):
    class_folders(tmp_path, rng, {"low": 8, "background": 8})
    found = wingbeat.explain(tmp_path, recipe="svm-stft:most_patches=1500")
    assert found.classes["low"].peaks_hz == [pytest.approx(750, abs=60)]
    assert found.warnings == []
    assert found.save(tmp_path / "out").read_bytes().startswith(b"\x89PNG")


def test_explain_warns_when_only_the_recorder_differs(tmp_path, rng):
    for index in range(8):
        hiss = scene(rng, 4)
        write_wav(tmp_path / "owl" / f"{index}.wav", np.convolve(hiss, np.ones(5) / 3, "same"))
        write_wav(tmp_path / "background" / f"{index}.wav", scene(rng, 4))
    found = wingbeat.explain(tmp_path, recipe="svm-mfcc")
    assert "learned the microphone for 'owl'" in found.warnings[0]


def test_explain_shows_the_wingbeat_of_the_real_mosquitoes(data):
    found = wingbeat.explain(data / "mosquito", recipe="svm-wavelet:most_patches=3000")
    for paper_hz in (660, 1325):
        assert pytest.approx(paper_hz, rel=0.06) in found.classes["mosquito"].peaks_hz
    assert found.warnings == []
