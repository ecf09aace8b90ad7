"""Accuracy of a recipe with default settings: python -m benchmarks.accuracy [SET...]."""

import argparse
import csv
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import wingbeat
from benchmarks.common import DATA, RESULTS, report, timed_training
from wingbeat import Annotation
from wingbeat.metrics.frames import mark_steps
from wingbeat.metrics.matching import match_events
from wingbeat.metrics.scoring import f1, score_predictions

NIGHT_SPECIES = ("Anas platyrhynchos", "Athene noctua", "Burhinus oedicnemus", "Parus major")


def spans_s(labels: list[Annotation], file: Path, label: str) -> list[tuple[float, float]]:
    return [a.span_s for a in labels if a.span_s and a.file == file and a.label == label]


def mosquito(recipe: str) -> dict[str, Any]:
    """Score every 0.1 s frame of each test half against the gold labels, at a score above 0.5."""
    folder = DATA / "mosquito"
    gold = wingbeat.read_labels(folder / "labels.csv")
    people = {
        table.stem: [
            replace(a, file=folder / "audio" / a.file.name) for a in wingbeat.read_labels(table)
        ]
        for table in sorted((folder / "other-labellers").glob("*.csv"))
    }
    with (folder / "splits.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    tests = {f"split_{i}": [r for r in rows if r[f"split_{i}"] == "test"] for i in range(6)}
    tests |= {f"batch_{name}": [r for r in rows if r["batch"] == name] for name in "BC"}

    figures: dict[str, Any] = {}
    for name, test_rows in tests.items():
        files = [folder / row["file"] for row in test_rows]
        model, seconds = timed_training([a for a in gold if a.file not in files], recipe)
        assert model.front_end.step_s == 0.1
        scores = {file: wingbeat.score(file, model).values[:, 0] for file in files}
        values = np.concatenate(list(scores.values()))
        truth = _frames(gold, scores)
        is_sure_file = [row["gold_doubtful"] == "0" for row in test_rows]
        is_sure = np.repeat(is_sure_file, [len(scores[file]) for file in files])
        everywhere = score_predictions(truth, values, values > 0.5)
        where_sure = score_predictions(truth[is_sure], values[is_sure], values[is_sure] > 0.5)
        figures[name] = {
            "f1": everywhere.f1,
            "average_precision": everywhere.average_precision,
            "f1_without_doubtful": where_sure.f1,
            "average_precision_without_doubtful": where_sure.average_precision,
            "training_s": seconds,
        }
        for person, labels in people.items():
            marks = _frames(labels, scores)
            figures[name][person] = score_predictions(truth, marks, marks).f1
    splits = [figures[name] for name in figures if name.startswith("split")]
    means = {key: np.mean([split[key] for split in splits]) for key in splits[0]}
    return {"mean": means} | figures


def _frames(labels: list[Annotation], scores: dict[Path, np.ndarray]) -> np.ndarray:
    marks = [
        mark_steps(spans_s(labels, file, "mosquito"), len(values), 0.1)
        for file, values in scores.items()
    ]
    return np.concatenate(marks)


def one_label_a_file(name: str, recipe: str) -> dict[str, Any]:
    labels = wingbeat.read_labels(DATA / name / "labels.csv")
    right = {}
    seconds = []
    for fold in sorted({a.fold for a in labels}):
        model, took_s = timed_training([a for a in labels if a.fold != fold], recipe)
        tested = [a for a in labels if a.fold == fold]
        right[fold] = [wingbeat.classify(a.file, model).label == a.label for a in tested]
        seconds.append(took_s)
    model.save(RESULTS / f"{name}-{recipe}.wingbeat")  # the scanning benchmark times this one
    by_fold = [np.mean(is_right) for is_right in right.values()]
    return {"accuracy": np.mean(by_fold), "by_fold": by_fold, "training_s": seconds}


def night_birds(recipe: str) -> dict[str, Any]:
    """Test five folds by recording. A hit overlaps a box by 0.3 of their union."""
    files = sorted((DATA / "night-birds").glob("*.ogg"))
    labels = [Annotation(None, None, "background", file) for file in files] + [
        replace(a, file=file)
        for file in files
        for a in wingbeat.read_labels(file.with_suffix(".txt"))
        if a.label in NIGHT_SPECIES
    ]
    outcomes = {species: np.zeros(3, int) for species in NIGHT_SPECIES}
    onset_errors_s = defaultdict(list)
    seconds = []
    for fold in range(5):
        tested = files[fold::5]
        model, took_s = timed_training([a for a in labels if a.file not in tested], recipe)
        seconds.append(took_s)
        for file in tested:
            detections = wingbeat.detect(file, model)
            for species in NIGHT_SPECIES:
                truth = spans_s(labels, file, species)
                found = [(d.start_s, d.end_s) for d in detections if d.label == species]
                pairs = match_events(truth, found)
                outcomes[species] += len(pairs), len(found) - len(pairs), len(truth) - len(pairs)
                onset_errors_s[species] += [abs(truth[i][0] - found[j][0]) for i, j in pairs]
    outcomes["all"] = sum(outcomes.values())
    onset_errors_s["all"] = [error for errors in onset_errors_s.values() for error in errors]
    return {"training_s": seconds} | {
        name: {
            "event_f1": float(f1(counts)),
            "hits_false_missed": counts.tolist(),
            "median_onset_error_s": np.median(onset_errors_s[name]),
        }
        for name, counts in outcomes.items()
    }


SETS = {
    "mosquito": mosquito,
    "garden-birds": lambda recipe: one_label_a_file("garden-birds", recipe),
    "esc10": lambda recipe: one_label_a_file("esc10", recipe),
    "night-birds": night_birds,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS), help=", ".join(SETS))
    parser.add_argument("--recipe", default="wavelet")
    arguments = parser.parse_args()
    for name in arguments.sets:
        report(f"{name}-{arguments.recipe}", SETS[name](arguments.recipe))
