"""Importing a million rows of another program's results: python -m benchmarks.importing.

The limits are 30 s and 1 GB. Each table is imported twice, and the second time adds nothing.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.common import report

SITES = 20
FILES_PER_SITE = 500
ROWS_PER_FILE = 100
SPECIES = 200

FORMATS = {
    "csv": (
        "Start (s),End (s),Scientific name,Common name,Confidence,File",
        "{start}.0,{end}.0,Avis species{n},Bird number {n},{score:.4f},{path}",
    ),
    "raven": (
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
        "Common Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)",
        "{row}\tSpectrogram 1\t1\t{begin}.0\t{finish}.0\t0\t15000\tBird number {n}\tbird{n}\t"
        "{score:.4f}\t{path}\t{start}.0",
    ),
}


def lines(header: str, template: str) -> Iterator[str]:
    rng = random.Random(0)
    yield header + "\n"
    for file in range(SITES * FILES_PER_SITE):
        site, hour = divmod(file, FILES_PER_SITE)
        moment = datetime(2024, 4, 1) + timedelta(hours=hour)
        path = rf"D:\Surveys\2024\Forêt {site}\Data\S4A{site:05}_{moment:%Y%m%d_%H%M%S}.wav"
        for index, window in enumerate(sorted(rng.sample(range(1200), ROWS_PER_FILE))):
            start = 3 * window
            line = template.format(
                row=file * ROWS_PER_FILE + index + 1,
                start=start,
                end=start + 3,
                begin=3600 * file + start,
                finish=3600 * file + start + 3,
                n=rng.randrange(SPECIES),
                score=rng.uniform(0.1, 1),
                path=path,
            )
            yield line + "\n"


def measure(table: Path, run: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "wingbeat", "import", str(table), "--output", str(run)]
    started_s = time.monotonic()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.monotonic() - started_s
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    with (run / "detections.csv").open("rb") as detections:
        rows = sum(1 for _ in detections) - 1
    return {
        "detections": rows,
        "wall_s": wall_s,
        "cpu_s": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    }


def main() -> None:
    for name in sys.argv[1:] or FORMATS:
        with tempfile.TemporaryDirectory() as scratch:
            table = Path(scratch, "results.txt")
            with table.open("w", encoding="utf-8") as file:
                file.writelines(lines(*FORMATS[name]))
            report(f"import-{name}", measure(table, Path(scratch, "run")))
            report(f"import-{name}-again", measure(table, Path(scratch, "run")))


if __name__ == "__main__":
    main()
