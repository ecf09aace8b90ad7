"""Peers that need an environment of their own; see `benchmarks.everywhere`.

Each prints the seconds of its work alone, without its imports.
"""

import sys
import time
from pathlib import Path


def opensoundscape(folder: str) -> float:
    """Its usual network, for 13 classes. Training would not change its speed."""
    from opensoundscape import CNN

    model = CNN("resnet18", list("abcdefghijklm"), 3.0, 24000, arch_weights=None)
    started_s = time.perf_counter()
    model.predict(sorted(Path(folder).glob("*.wav")), batch_size=32, progress_bar=False)
    return time.perf_counter() - started_s


def ssqueezepy(path: str) -> float:
    """256 bump wavelets from 120 to 3,600 Hz, after a first call that compiles them."""
    import numpy as np
    from ssqueezepy import Wavelet, cwt

    samples, wavelet = np.load(path), Wavelet(("bump", {"mu": 3, "s": 0.1, "dtype": "float32"}))
    scales = 3 * 8000 / (2 * np.pi * np.geomspace(3600, 120, 256))
    cwt(samples, wavelet, scales)
    started_s = time.perf_counter()
    cwt(samples, wavelet, scales)
    return time.perf_counter() - started_s


if __name__ == "__main__":
    print({own.__name__: own for own in (opensoundscape, ssqueezepy)}[sys.argv[1]](sys.argv[2]))
