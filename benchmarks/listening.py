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

PIPE_RATE_HZ, PIPE_S, WARM_UP_S, BLOCK_S = 48000, 60, 5, 0.1


def agreement() -> dict[str, float]:
    model, delays_s, equal, events, score_error = wingbeat.load_model(), [], 0, 0, 0.0
    for path in sorted((DATA / "mosquito" / "audio").glob("*.flac")):
        audio, heard_s = wingbeat.read_audio(path), [0.0]
        from_file = {(d.start_s, d.end_s): d.score for d in wingbeat.detect(audio, model)}

        def blocks(audio: wingbeat.Audio = audio, heard_s: list[float] = heard_s) -> object:
            for first in range(0, len(audio.samples), size := round(BLOCK_S * audio.rate_hz)):
                heard_s[0] = (first + size) / audio.rate_hz
                yield audio.samples[first : first + size]

        events += len(from_file)
        with single_threaded_blas():
            for found in detect_live(blocks(), model, model.rule):
                delays_s.append(heard_s[0] - found.end_s)
                if (score := from_file.get((found.start_s, found.end_s))) is not None:
                    equal, score_error = equal + 1, max(score_error, abs(score - found.score))
    return {
        "file_events": events,
        "live_events": len(delays_s),
        "equal": equal,
        "largest_score_difference": score_error,
        "share_within_2_s": float(np.mean(np.array(delays_s) <= 2)),
        "median_delay_s": float(np.median(delays_s)),
        "longest_delay_s": max(delays_s),
    }


def core_share() -> float:
    """Of the whole process, on a pipe that is fed in real time."""
    import psutil

    audio = wingbeat.read_audio(sorted((DATA / "mosquito" / "audio").glob("*.flac"))[30])
    samples = np.concatenate([*resample([audio.samples], from_hz=8000, to_hz=PIPE_RATE_HZ)])
    samples = (np.resize(samples, (WARM_UP_S + PIPE_S) * PIPE_RATE_HZ) * 30000).astype("<i2")
    command = [sys.executable, "-m", "wingbeat", "listen", "-", "--rate", str(PIPE_RATE_HZ)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        started_s, used_s = time.monotonic(), []
        for index, block in enumerate(samples.reshape(-1, round(BLOCK_S * PIPE_RATE_HZ))):
            time.sleep(max(0, started_s + index * BLOCK_S - time.monotonic()))
            process.stdin.write(block.tobytes())
            process.stdin.flush()
            used_s.append(sum(psutil.Process(process.pid).cpu_times()[:2]))
    return (used_s[-1] - used_s[round(WARM_UP_S / BLOCK_S)]) / PIPE_S


if __name__ == "__main__":
    report("listening", {**agreement(), "core_share": core_share()})
