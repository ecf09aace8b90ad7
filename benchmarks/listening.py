"""What listening costs, how soon it speaks, and whether it agrees with a scan of the same file.

python -m benchmarks.listening
"""

import subprocess
import sys
import time

import numpy as np

import wingbeat
from benchmarks.common import DATA, report
from wingbeat.audio.resample import resample
from wingbeat.core.runtime import single_threaded_blas
from wingbeat.workflows.listening.detector import detect_live

PIPE_RATE_HZ = 48000
PIPE_S = 60
WARM_UP_S = 5
BLOCK_S = 0.1


def live_events(audio: wingbeat.Audio, model: wingbeat.Model) -> list:
    """Give each detection with its delay after the event's end, in seconds."""
    block_samples = round(BLOCK_S * audio.rate_hz)
    heard_s = 0.0

    def blocks():
        nonlocal heard_s
        for first in range(0, len(audio.samples), block_samples):
            heard_s = (first + block_samples) / audio.rate_hz
            yield audio.samples[first : first + block_samples]

    with single_threaded_blas():
        detections = detect_live(blocks(), model, model.rule)
        return [(detection, heard_s - detection.end_s) for detection in detections]


def agreement() -> dict[str, float]:
    model = wingbeat.load_model()
    file_events = 0
    delays_s = []
    score_errors = []
    for path in sorted((DATA / "mosquito" / "audio").glob("*.flac")):
        audio = wingbeat.read_audio(path)
        from_file = wingbeat.detect(audio, model)
        scores = {(found.start_s, found.end_s): found.score for found in from_file}
        file_events += len(scores)
        for found, delay_s in live_events(audio, model):
            delays_s.append(delay_s)
            if (found.start_s, found.end_s) in scores:
                score_errors.append(abs(scores[found.start_s, found.end_s] - found.score))
    return {
        "file_events": file_events,
        "live_events": len(delays_s),
        "equal": len(score_errors),
        "largest_score_difference": max(score_errors, default=0.0),
        "share_within_2_s": float(np.mean(np.array(delays_s) <= 2)),
        "median_delay_s": float(np.median(delays_s)),
        "longest_delay_s": max(delays_s),
    }


def core_share() -> float:
    """Measure the share of a core that listening takes, on a pipe that is fed in real time."""
    import psutil

    audio = wingbeat.read_audio(sorted((DATA / "mosquito" / "audio").glob("*.flac"))[30])
    samples = np.concatenate([*resample([audio.samples], from_hz=8000, to_hz=PIPE_RATE_HZ)])
    samples = (np.resize(samples, (WARM_UP_S + PIPE_S) * PIPE_RATE_HZ) * 30000).astype("<i2")
    command = [sys.executable, "-m", "wingbeat", "listen", "-", "--rate", str(PIPE_RATE_HZ)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        started_s = time.monotonic()
        used_s = []
        for index, block in enumerate(samples.reshape(-1, round(BLOCK_S * PIPE_RATE_HZ))):
            time.sleep(max(0, started_s + index * BLOCK_S - time.monotonic()))
            process.stdin.write(block.tobytes())
            process.stdin.flush()
            used_s.append(sum(psutil.Process(process.pid).cpu_times()[:2]))
    return (used_s[-1] - used_s[round(WARM_UP_S / BLOCK_S)]) / PIPE_S


if __name__ == "__main__":
    report("listening", {**agreement(), "core_share": core_share()})
