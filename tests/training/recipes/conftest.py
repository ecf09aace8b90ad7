import numpy as np
import pytest
from synth import scene, write_wav


@pytest.fixture(scope="module")
def hums(tmp_path_factory):
    """Low calls with times, which a single frame tells from hiss."""
    folder = tmp_path_factory.mktemp("hums")
    rng = np.random.default_rng(2)
    for index in range(6):
        starts = [start + 0.4 * rng.random() for start in (0.5, 1.5, 2.5, 5, 7.5, 10, 12.5)]
        write_wav(folder / f"{index}.wav", scene(rng, 16, [(start, "low") for start in starts]))
        (folder / f"{index}.txt").write_text("".join(f"{s}\t{s + 0.5}\thum\n" for s in starts))
    return folder
