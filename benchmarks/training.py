"""Whole-process training time: python -m benchmarks.training.

It trains on each whole set, which takes longer than any of its folds or splits.
"""

import tempfile
from pathlib import Path

from benchmarks.common import DATA, report
from benchmarks.scanning import run

if __name__ == "__main__":
    figures = {}
    for name in ("mosquito", "garden-birds", "esc10", "night-birds"):
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch, "model")
            seconds, peak_mb = run(
                "-m", "wingbeat", "train", DATA / name, "--recipe", "wavelet", "--output", output
            )
        figures[name] = {"seconds": seconds, "peak_mb": peak_mb}
    report("training", figures)
