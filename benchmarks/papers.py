"""Our versions of the two papers' tables: python -m benchmarks.papers TABLE...

Each prints its rows as Markdown, and leaves its full report in benchmarks/results/.
"""

import argparse
import csv
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import wingbeat
from benchmarks.common import DATA, RESULTS, ROOT
from wingbeat.formats.split_table import read_splits
from wingbeat.reports.evaluation import tables
from wingbeat.reports.evaluation.report import Report

MOSQUITO = DATA / "mosquito"
PIPELINES = [f"{c}-{f}" for f in ("mfcc", "rfe88", "stft", "wavelet") for c in ("cnn", "svm")]
# The papers judge a classifier's own decision, with nothing chosen or bridged afterwards.
AS_PUBLISHED = {"threshold": 0.5, "settings": {"longest_gap_s": 0}}
HALVES = {"splits": MOSQUITO / "splits.csv", "repeats": 6}
CNN_GRID = {"width": [1, 10], "kernel": [3, 5], "filters": [8, 32]}
CLASSICAL_GRID = {"width": [1, 10], "reduction": ["pca", "rfe"], "dimensions": [40, 88]}
# The Great Spotted Woodpecker stands in for the Lesser Spotted, which the set lacks.
UK_BIRDS = (
    "Columba_palumbus",
    "Streptopelia_decaocto",
    "Parus_major",
    "Passer_domesticus",
    "Dendrocopos_major",
)


def wavelet_1() -> None:
    """Search the grid on the training half of the first split."""
    tested = read_splits(MOSQUITO / "splits.csv")["split0"]
    labels = [a for a in wingbeat.read_labels(MOSQUITO / "labels.csv") if not tested[a.file]]
    for recipe in (
        "nb-handcrafted",
        "svm-handcrafted",
        "rf-handcrafted",
        "cnn-stft",
        "cnn-wavelet",
    ):
        grid = CNN_GRID if recipe.startswith("cnn") else CLASSICAL_GRID
        folder = RESULTS / "wavelet-1" / recipe
        found = wingbeat.tune(labels, recipe, grid, settings={"longest_gap_s": 0}, output=folder)
        _print([recipe, c.title, f"{c.mean:.3f} ± {c.deviation:.3f}"] for c in found.candidates)


def wavelet_2() -> None:
    """Time three passes, each training on 15 minutes and testing on another 15."""
    files = sorted((MOSQUITO / "audio").glob("*.flac"))
    seconds = {file: wingbeat.read_audio(file).duration_s for file in files}
    sides = {}
    totals_s = {"train": 0.0, "test": 0.0}
    for index in np.random.default_rng(0).permutation(len(files)):
        file = files[index]
        side = min(totals_s, key=lambda side: totals_s[side])
        if totals_s[side] + seconds[file] <= 905:
            sides[file] = side
            totals_s[side] += seconds[file]
    print("Seconds of audio:", totals_s)
    labels = [a for a in wingbeat.read_labels(MOSQUITO / "labels.csv") if a.file in sides]
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "splits.csv")
        with table.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows([("file", "side"), *sides.items()])
        passes = [
            wingbeat.compare(labels, PIPELINES, splits=table, **AS_PUBLISHED) for _ in range(3)
        ]
    for results in zip(*(report.results for report in passes), strict=True):
        means = np.mean([list(result.seconds.values()) for result in results], axis=0)
        _print([[results[0].name, *(f"{mean:.2f}" for mean in means)]])


def wavelet_3() -> None:
    """Score mosquito frames in six random halves, by classifiers and by the other labellers."""
    _show("wavelet-3", wingbeat.compare(MOSQUITO, PIPELINES, **HALVES, **AS_PUBLISHED))
    people = sorted((MOSQUITO / "other-labellers").glob("*.csv"))
    _show("wavelet-3", wingbeat.agreement(MOSQUITO, people, **HALVES))


def wavelet_3_literal() -> None:
    """Do the same with the authors' own input scaling and optimiser."""
    recipes = [f"{name}:longest_gap_s=0" for name in ("cnn-stft", "cnn-wavelet")]
    literal = ROOT / "examples" / "wavelet-paper.toml"
    report = wingbeat.compare(MOSQUITO, recipes, settings=literal, threshold=0.5, **HALVES)
    _show("wavelet-3-literal", report)


def wavelet_4() -> None:
    """Score birds in six random halves by recordist."""
    report = wingbeat.compare(DATA / "garden-birds", PIPELINES, repeats=6, **AS_PUBLISHED)
    _show("wavelet-4", report)


def mfcc_1() -> None:
    """Score five birds in ten 90/10 folds, and then two whole sets in their own folds."""
    birds = wingbeat.read_labels(DATA / "garden-birds" / "labels.csv")
    five = [a for a in birds if a.label in UK_BIRDS]
    _show("mfcc-1", wingbeat.evaluate(five, recipe="mfcc-mlp:first_s=15", folds=10))
    for name in ("garden-birds", "esc10"):
        _show(f"mfcc-1-{name}", wingbeat.evaluate(DATA / name, recipe="mfcc-mlp"))


def _show(name: str, report: Report) -> None:
    report.save(RESULTS / name)
    print(name, tables.describe(report), *report.results[0].method, sep="\n")
    for table in tables.summary_tables(report, brief=False):
        print(f"\n{table.title}\n")
        _print(table.rows)


def _print(rows: Iterable[list[str]]) -> None:
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


TABLES = {
    table.__name__.replace("_", "-"): table
    for table in (wavelet_1, wavelet_2, wavelet_3, wavelet_3_literal, wavelet_4, mfcc_1)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=list(TABLES))
    for name in parser.parse_args().tables:
        TABLES[name]()
