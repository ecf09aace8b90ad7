"""Generate the README's synthetic recording: python -m scripts.mosquito.example."""

from pathlib import Path

import numpy as np

from .others import birds
from .signals import add, noise, tone, write_wav
from .wingbeats import mosquitoes

if __name__ == "__main__":
    rng = np.random.default_rng(2)
    track = 0.3 * noise(rng, 15)
    track += 0.1 * tone(rng, np.full(len(track), 50.0), [1, 0, 1, 0, 0.5])
    add(track, 2, 0.1 * mosquitoes(rng, 3, 480))
    add(track, 6, birds(rng, 3))
    add(track, 10, 0.05 * mosquitoes(rng, 3, 640))
    write_wav(Path(__file__).parents[2] / "examples" / "synthetic-mosquito.wav", track)
