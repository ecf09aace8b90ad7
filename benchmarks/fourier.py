"""The STFT and MFCCs against librosa's, on one core: python -m benchmarks.fourier."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import librosa
import numpy as np
import soxr
from threadpoolctl import threadpool_limits

import wingbeat
from benchmarks.common import DATA, report

# Sample rate, coefficients, bands, window and hop.
SHAPES = {
    "wavelet paper": (8000, 13, 26, 512, 256),
    "mfcc paper": (22050, 80, 128, 882, 441),
    "librosa's defaults": (22050, 20, 128, 2048, 512),
}
ROUNDS = 9


def race(ours: Callable[[], object], theirs: Callable[[], object]) -> dict[str, float]:
    seconds = {ours: [], theirs: []}
    for work in [ours, theirs] * (ROUNDS + 1):
        started_s = time.perf_counter()
        work()
        seconds[work].append(time.perf_counter() - started_s)
    ours_s, theirs_s = (statistics.median(times[1:]) for times in seconds.values())
    return {"ours_s": ours_s, "librosa_s": theirs_s, "ratio": theirs_s / ours_s}


def librosa_power(samples: np.ndarray, window: int, hop: int) -> np.ndarray:
    return np.abs(librosa.stft(samples, n_fft=window, hop_length=hop)) ** 2


if __name__ == "__main__":
    files = sorted((DATA / "mosquito" / "audio").glob("*.flac"))
    recorded = np.concatenate([wingbeat.read_audio(file).samples for file in files])
    figures = {}
    threadpool_limits(1)
    for name, (rate_hz, count, bands, window, hop) in SHAPES.items():
        for seconds in (5, 900):
            y = soxr.resample(recorded[: 8000 * seconds], 8000, rate_hz)
            theirs = {"n_mfcc": count, "n_mels": bands, "n_fft": window, "hop_length": hop}
            figures[f"mfcc, {name}, {seconds} s"] = race(
                partial(
                    wingbeat.mfcc,
                    y,
                    rate_hz,
                    coefficients=count,
                    bands=bands,
                    window=window,
                    hop=hop,
                ),
                partial(librosa.feature.mfcc, y=y, sr=rate_hz, htk=True, mel_norm=None, **theirs),
            )
            figures[f"stft, {name}, {seconds} s"] = race(
                partial(wingbeat.stft, y, window=window, hop=hop),
                partial(librosa_power, y, window, hop),
            )
    report("fourier", figures)
