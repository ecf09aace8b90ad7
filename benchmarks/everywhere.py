"""Each feature beside its fastest peer, or the cost of reading its input.

python -m benchmarks.everywhere [PART...]
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

import wingbeat
from benchmarks.common import DATA, ROOT, report
from benchmarks.scanning import MODELS, bird_minutes, detect, run, write_wavs
from wingbeat.audio.clips import wav_bytes

FORMS = {
    "96 kHz 24-bit stereo WAV": "-ar 96000 -ac 2 -c:a pcm_s24le a.wav",
    "22 kHz WAV": "-ar 22050 a.wav",
    "44 kHz stereo FLAC": "-ar 44100 -ac 2 a.flac",
    "44 kHz stereo MP3": "-ar 44100 -ac 2 a.mp3",
    "48 kHz Ogg": "a.ogg",
}


def best_s(work: Callable[[], object], rounds: int = 3) -> float:
    def once() -> float:
        started_s = time.perf_counter()
        work()
        return time.perf_counter() - started_s

    return min(once() for _ in range(rounds))


def starting(scratch: Path) -> dict:
    def whole(*arguments: object) -> float:
        return float(np.median([run("-m", "wingbeat", *arguments)[0] for _ in range(5)]))

    (folder := scratch / "clip").mkdir()
    samples = np.frombuffer(bird_minutes()[0], "<i2")[:480_000] / np.float32(32768)
    (folder / "a.wav").write_bytes(wav_bytes(wingbeat.Audio(samples, 48000)))
    return {
        "help_s": whole("--help"),
        "detect_s": whole("detect", folder),
        "detect_birdnet_s": whole("detect", folder, "--model", "birdnet"),
        "birdnet_package_s": run(ROOT / "benchmarks" / "birdnet_peer.py", folder, 1)[0],
    }


def reading(scratch: Path) -> dict:
    import librosa

    (source,), figures = write_wavs(scratch / "in", bird_minutes(), 1, 10).iterdir(), {}
    mosquito = wingbeat.load_model()
    for name, options in FORMS.items():
        for seconds in (10, 600):
            command = [
                "ffmpeg",
                "-v",
                "error",
                "-y",
                "-i",
                source,
                "-t",
                str(seconds),
                *options.split(),
            ]
            subprocess.run(command, check=True, cwd=scratch)
            path = scratch / options.split()[-1]
            figures[f"{name}, {seconds} s"] = {
                "read_s": best_s(lambda path=path: wingbeat.read_audio(path)),
                "librosa_s": best_s(lambda path=path: librosa.load(path, sr=None)),
                "detect_s": best_s(lambda path=path: wingbeat.detect(path, mosquito)),
            }
    return figures


def labels(scratch: Path) -> dict:
    import crowsetta

    header = (
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq "
        "(Hz)\tAnnotation\n"
    )
    figures, path = {}, scratch / "a.txt"
    for count in (5000, 50_000):
        rows = (
            f"{n + 1}\tSpectrogram 1\t1\t{n}.1\t{n}.6\t900.0\t4000.0\tbird {n % 9}\n"
            for n in range(count)
        )
        path.write_text(header + "".join(rows), "utf-8")
        figures[count] = {
            "read_s": best_s(lambda: wingbeat.read_labels(path)),
            "crowsetta_s": best_s(lambda: crowsetta.formats.bbox.Raven.from_file(path).to_bbox()),
        }
    return figures


def heavy_peers(scratch: Path) -> dict:
    """They are spared their start, and our scan is not. The first run downloads some 6 GB."""

    def peer_s(package: str, versions: str, argument: Path) -> float:
        command = ["uv", "run", "-q", "--isolated", "--no-project", "--with", package + versions]
        command += ["python", ROOT / "benchmarks" / "heavy_peers.py", package, argument]
        return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()[-1])

    folder = write_wavs(scratch / "in", bird_minutes(), 60, 1)
    samples = wingbeat.read_audio(DATA / "mosquito/audio/0023_norm.flac").samples[: 30 * 8000]
    np.save(saved := scratch / "samples.npy", samples)
    scales_hz = np.geomspace(120, 3600, 256)
    return {
        "opensoundscape_s": peer_s("opensoundscape", ">=0.13,<0.14", folder),
        "detect_s": min(detect(folder, MODELS["garden-birds"])[0] for _ in range(3)),
        "ssqueezepy_s": peer_s("ssqueezepy", ">=0.6,<0.7", saved),
        "scalogram_s": best_s(lambda: wingbeat.scalogram(samples, 8000, frequencies_hz=scales_hz)),
    }


def tones(folder: Path, files: int, classes: int, seconds: int) -> Path:
    rng, times_s = np.random.default_rng(0), np.arange(4000) / 8000
    for number in range(files):
        samples = rng.standard_normal(8000 * seconds, np.float32) / 50
        samples[2000:6000] += 0.2 * np.sin(2 * np.pi * (400 + 25 * (number % classes)) * times_s)
        (path := folder / f"class {number % classes}" / f"{number}.wav").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_bytes(wav_bytes(wingbeat.Audio(samples, 8000)))
    return folder


def training(scratch: Path) -> dict:
    """Few steps, so that what is timed is all that grows with the input."""
    figures = {}
    for recipe, files, classes, seconds in (
        ("wavelet", 1000, 10, 1),
        ("wavelet", 10_000, 100, 1),
        ("birdnet", 1000, 100, 1),
        ("wavelet", 60, 2, 600),
        ("wavelet", 240, 2, 600),
    ):
        folder = tones(scratch / f"{recipe}-{files}", files, classes, seconds)
        options = ("--recipe", recipe, *(("--steps", 20) if recipe == "wavelet" else ()))
        took_s, peak_mb = run(
            "-m", "wingbeat", "train", folder, "--output", scratch / "m", *options
        )
        figures[f"{recipe}, {files} files of {seconds} s, {classes} classes"] = {
            "s": took_s,
            "peak_mb": peak_mb,
        }
    return figures


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (starting, reading, labels, heavy_peers, training):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                report(f"everywhere-{part.__name__}", part(Path(scratch)))
