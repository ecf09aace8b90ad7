import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from synth import scene, write_wav

import wingbeat

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("WINGBEAT_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        if os.environ.get("CI"):
            pytest.fail(f"CI must have the real recordings in {folder}")
        pytest.skip(f"needs the real recordings in {folder}")
    return folder


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def timed_folder(tmp_path_factory):
    """Ten recordings with rising and falling calls, each with an Audacity track."""
    folder, rng = tmp_path_factory.mktemp("timed"), np.random.default_rng(1)
    for index in range(10):
        calls = [(1 + 2.2 * i + rng.random(), str(rng.choice(["rise", "fall"]))) for i in range(4)]
        write_wav(folder / f"{index}.wav", scene(rng, 10, calls))
        lines = [f"{start:.3f}\t{start + 0.5:.3f}\t{label}\n" for start, label in calls]
        (folder / f"{index}.txt").write_text("".join(lines))
    return folder


@pytest.fixture(scope="session")
def model(timed_folder):
    return wingbeat.train(timed_folder, steps=200)


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "calls.wingbeat"
    model.save(path)
    return path


@pytest.fixture
def cli(tmp_path):
    """Run the command in a process of its own, in the test's folder."""

    def run(*arguments, prelude="pass"):
        program = f"{prelude}\nfrom wingbeat.cli.main import main; main()"
        command = [sys.executable, "-c", program, *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert "Traceback" not in result.stderr
        return result

    return run
