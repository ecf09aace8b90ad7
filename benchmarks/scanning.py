"""Whole-process speed against birdnet, and memory: python -m benchmarks.scanning.

Run ``python -m benchmarks.accuracy garden-birds`` first, which leaves the bird model that is timed,
and ``wingbeat models pull birdnet``.
"""

import os
import subprocess
import sys
import tempfile
import wave
from itertools import cycle
from pathlib import Path

import numpy as np

import wingbeat
from benchmarks.common import DATA, RESULTS, report
from wingbeat.core.runtime import available_cores

RATE_HZ = 48000
MODELS = {
    "mosquito": "mosquito",
    "birdnet": "birdnet",
    "garden-birds": RESULTS / "garden-birds-wavelet.wingbeat",
}


def write_wavs(folder: Path, minutes_of_sound: list[bytes], files: int, minutes: int) -> Path:
    folder.mkdir()
    sound = cycle(minutes_of_sound)
    for index in range(files):
        with wave.open(str(folder / f"{index:03}.wav"), "wb") as file:
            file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
            for _ in range(minutes):
                file.writeframesraw(next(sound))
    os.sync()  # writing back must not compete with the timed runs
    return folder


def run(*arguments: object) -> tuple[float, float]:
    """Give a Python program's seconds, and the peak megabytes of its largest process."""
    # A child inherits its parent's peak, so a small go-between does the measuring.
    meter = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", meter, sys.executable, *map(str, arguments)]
    seconds, kilobytes = subprocess.run(command, check=True, capture_output=True).stdout.split()
    return float(seconds), float(kilobytes) / 1024


def detect(folder: Path, model: object) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as output:
        return run("-m", "wingbeat", "detect", folder, "--model", model, "--output", output)


def bird_minutes() -> list[bytes]:
    birds = [wingbeat.read_audio(file) for file in sorted((DATA / "night-birds").glob("*.ogg"))]
    assert {audio.rate_hz for audio in birds} == {RATE_HZ}
    samples = (np.concatenate([audio.samples for audio in birds]).clip(-1, 1) * 32767).astype("<i2")
    minute = 60 * RATE_HZ
    return [samples[i * minute : (i + 1) * minute].tobytes() for i in range(len(samples) // minute)]


def main() -> None:
    sound, figures = bird_minutes(), {}
    for files, minutes in ((1, 120), (120, 1)):
        with tempfile.TemporaryDirectory() as scratch:
            folder = write_wavs(Path(scratch, "audio"), sound, files, minutes)
            peer_s, _ = run(Path(__file__).with_name("birdnet_peer.py"), folder, available_cores())
            figures[f"{files} x {minutes} min"] = own = {"birdnet_s": peer_s}
            for name, model in MODELS.items():
                median_s, peak_mb = np.median([detect(folder, model) for _ in range(3)], axis=0)
                own[name] = {"seconds": median_s, "ratio": peer_s / median_s, "peak_mb": peak_mb}
    for minutes in (10, 600):
        with tempfile.TemporaryDirectory() as scratch:
            folder = write_wavs(Path(scratch, "audio"), sound, 1, minutes)
            figures[f"peak_mb, {minutes} min"] = {
                n: detect(folder, m)[1] for n, m in MODELS.items() if n != "birdnet"
            }
    report("scanning", figures)


if __name__ == "__main__":
    main()
