"""The scalogram against fCWT and the dense transform: python -m benchmarks.scalogram."""

import time
from collections.abc import Callable

import fcwt
import numpy as np
from threadpoolctl import threadpool_limits

import wingbeat
from benchmarks.common import DATA, report
from tests.dense import dense_scalogram

RATE_HZ = 8000
LOW_HZ = 120
HIGH_HZ = 3600
SCALES = 256
BLOCK = 4096
FREQUENCIES_HZ = np.geomspace(LOW_HZ, HIGH_HZ, SCALES)
SETTINGS = {"mu": 3.0, "sigma": 0.1, "hop": 256}


def seconds(work: Callable[[], object]) -> float:
    started_s = time.perf_counter()
    work()
    return time.perf_counter() - started_s


def main() -> None:
    files = sorted((DATA / "mosquito/audio").glob("*.flac"))[-20:]
    samples = np.concatenate([wingbeat.read_audio(file).samples for file in files])
    samples = np.resize(samples, 900 * RATE_HZ)
    blocks = samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK)

    def ours() -> np.ndarray:
        return wingbeat.scalogram(samples, RATE_HZ, frequencies_hz=FREQUENCIES_HZ, **SETTINGS).power

    def fcwt_function() -> None:
        for block in blocks:
            fcwt.cwt(block, RATE_HZ, LOW_HZ, HIGH_HZ, SCALES, nthreads=1, scaling="log")

    def fcwt_objects_reused() -> None:
        morlet = fcwt.Morlet(2.0)
        scales = fcwt.Scales(morlet, fcwt.FCWT_LOGSCALES, RATE_HZ, LOW_HZ, HIGH_HZ, SCALES)
        transform = fcwt.FCWT(morlet, 1, False, False)
        output = np.zeros((SCALES, BLOCK), "c8")
        for block in blocks:
            transform.cwt(block, scales, output)

    # The first call after fCWT also waits for the system to supply fresh memory.
    works = {"ours_first": ours, "ours": ours}
    works |= {"fcwt_function": fcwt_function, "fcwt_objects_reused": fcwt_objects_reused}
    with threadpool_limits(1):
        rounds = np.array([[seconds(work) for work in works.values()] for _ in range(5)])
    median_s = dict(zip(works, np.median(rounds, 0), strict=True))
    dense = dense_scalogram(samples, RATE_HZ, FREQUENCIES_HZ, **SETTINGS)
    errors_db = np.abs(10 * np.log10(ours() / dense))
    figures = {
        "median_s": median_s,
        "speed_ratio": {name: s / median_s["ours"] for name, s in median_s.items()},
        "share_within_0.1_db": np.mean(errors_db < 0.1),
        "99th_percentile_db": np.percentile(errors_db, 99),
    }
    report("scalogram", figures)


if __name__ == "__main__":
    main()
