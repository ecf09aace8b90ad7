"""How a scan scales: python -m benchmarks.season [workers|files|formats]..."""

import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

import numpy as np
import psutil

from benchmarks.common import report
from benchmarks.scanning import bird_minutes, run, write_wavs

# FFmpeg's own work and no more, shared among two processes as a scan's is.
DECODE = """
import av, multiprocessing, pathlib, sys
def decode(path):
    with av.open(path) as file:
        return sum(frame.samples for frame in file.decode(audio=0))
with multiprocessing.Pool(2) as pool:
    pool.map(decode, sorted(pathlib.Path(sys.argv[1]).iterdir()), 1)
"""


def scan_s(folder: Path, *options: object) -> float:
    def once() -> float:
        with tempfile.TemporaryDirectory() as output:
            return run("-m", "wingbeat", "detect", folder, "--output", output, *options)[0]

    return float(np.median([once() for _ in range(3)]))


def workers(scratch: Path) -> dict[str, float]:
    from distributed import LocalCluster

    folder = write_wavs(scratch / "audio", bird_minutes(), files=240, minutes=3)
    one_s, two_s = scan_s(folder, "--workers", 1), scan_s(folder, "--workers", 2)
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        dask_s = scan_s(folder, "--cluster", cluster.scheduler_address)
    ratios = {"speed_up": one_s / two_s, "dask_over_pool": dask_s / two_s}
    return {"one_s": one_s, "two_s": two_s, "dask_s": dask_s, **ratios}


def files(scratch: Path) -> dict[int, dict[str, float]]:
    sound, figures = np.frombuffer(b"".join(bird_minutes()), "<i2")[::6].copy(), {}
    for count in (10_000, 100_000):
        folder, output = scratch / str(count), scratch / f"run-{count}"
        for index in range(count):
            (site := folder / f"site-{index % 20}").mkdir(parents=True, exist_ok=True)
            stamp = time.strftime("%Y%m%d_%H%M%S", time.gmtime(1.7e9 + 60 * index))
            with wave.open(str(site / f"{stamp}.wav"), "wb") as file:
                file.setparams((1, 2, 8000, 0, "NONE", ""))
                file.writeframesraw(sound[37 * index :][:8000].tobytes())
        command = ("-m", "wingbeat", "detect", folder, "--output", output)
        started_s, own = time.perf_counter(), {"parent_mb": 0.0}
        scan = psutil.Popen([sys.executable, *command], stderr=subprocess.DEVNULL)
        while scan.poll() is None:
            own["parent_mb"] = max(own["parent_mb"], scan.memory_info().rss / 2**20)
            if "first_result_s" not in own and (output / "detections.csv").exists():
                own["first_result_s"] = time.perf_counter() - started_s
            time.sleep(0.1)
        own["scan_s"] = time.perf_counter() - started_s
        own["rerun_s"], own["rerun_mb"] = run(*command)
        figures[count] = own
    return figures


def formats(scratch: Path) -> dict[str, dict[str, float]]:
    wavs = write_wavs(scratch / "wav", bird_minutes(), files=40, minutes=3)
    wav_s, figures = scan_s(wavs), {}
    for kind in ("flac", "mp3"):
        (folder := scratch / kind).mkdir()
        for path in wavs.iterdir():
            target = folder / f"{path.stem}.{kind}"
            subprocess.run(["ffmpeg", "-v", "error", "-i", path, target], check=True)
        decode_s = float(np.median([run("-c", DECODE, folder)[0] for _ in range(3)]))
        figures[kind] = own = {"wav_s": wav_s, "decode_s": decode_s, "scan_s": scan_s(folder)}
        own["ratio"] = own["scan_s"] / (wav_s + decode_s)
    return figures


if __name__ == "__main__":
    for part in (workers, files, formats):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                report(f"season-{part.__name__}", part(Path(scratch)))
