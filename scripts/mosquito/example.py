"""Generate the README's synthetic recording: python -m scripts.mosquito.example."""

from pathlib import Path

import numpy as np

from . import sounds

if __name__ == "__main__":
    rng = np.random.default_rng(2)
    track = 0.3 * sounds.noise(rng, 15)
    track += 0.1 * sounds.tone(rng, np.full(len(track), 50.0), [1, 0, 1, 0, 0.5])
    sounds.add(track, 2, 0.1 * sounds.mosquitoes(rng, 3, 480))
    sounds.add(track, 6, sounds.birds(rng, 3))
    sounds.add(track, 10, 0.05 * sounds.mosquitoes(rng, 3, 640))
    sounds.write_wav(Path(__file__).parents[2] / "examples" / "synthetic-mosquito.wav", track)
