"""Choosing the score from which an unexpected bird is named: python -m benchmarks.unexpected.

Run ``wingbeat models pull birdnet`` first. The cost of a score is the detections outside the range
filter that someone must listen to and that no label bears out. Its gain is the share of recordings
whose labelled bird reaches it, and so would be named if it were rare there.
"""

from collections import defaultdict
from datetime import datetime
from pathlib import Path

import wingbeat
from benchmarks.common import DATA, RESULTS, report
from wingbeat.inference.species import RANGE_THRESHOLD, Species
from wingbeat.inference.species_names import name_index

SCORES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
MAX_FALSE_PER_HOUR = 10
# Only forest-day has a position and a date. The others are put where most of their birds live.
WHERE_AND_WHEN = {
    "garden-birds": ((50.0, 9.0), None),
    "nips4b": ((43.5, 4.5), None),
    "night-birds": ((47.0, 3.0), None),
    "forest-day": ((46.5, 6.1), datetime(2019, 5, 22)),
}


def labelled_birds(name: str, model: wingbeat.Model) -> dict[str, set[str]]:
    """Give the classes that people labelled, by the stem of the recording's name."""
    birds = defaultdict(set)
    for table in [*(DATA / name).glob("labels.csv"), *(DATA / name).glob("*.txt")]:
        for annotation in wingbeat.read_labels(table):
            if label := name_index(model.labels).find(annotation.label):
                birds[Path(annotation.file or table).stem].add(label)
    return birds


def measure(names: list[str], model: wingbeat.Model) -> dict:
    hours = 0.0
    false_scores = []
    true_scores = []
    for name in names:
        birds = labelled_birds(name, model)
        in_range = Species(None, RANGE_THRESHOLD).allowed(lambda: model, *WHERE_AND_WHEN[name])
        run = wingbeat.scan_to_folder(
            DATA / name, RESULTS / "unexpected" / name, model, range_threshold=0, embeddings=False
        )
        for file, detections in run.detections():
            hours += file.recording.duration_s / 3600
            labelled = birds[Path(file.file).stem]
            plausible = in_range | labelled
            false_scores += [found.score for found in detections if found.label not in plausible]
            if labelled:
                scores = [found.score for found in detections if found.label in labelled]
                true_scores.append(max(scores, default=0))
    return {
        "hours": hours,
        "labelled_recordings": len(true_scores),
        "named": {s: sum(score >= s for score in true_scores) / len(true_scores) for s in SCORES},
        "false_per_hour": {s: sum(score >= s for score in false_scores) / hours for s in SCORES},
    }


if __name__ == "__main__":
    birdnet = wingbeat.load_model("birdnet")
    choosing = measure(["garden-birds", "nips4b"], birdnet)
    costs = choosing["false_per_hour"]
    chosen = min(score for score in SCORES if costs[score] <= MAX_FALSE_PER_HOUR)
    report("unexpected-choosing", choosing | {"chosen": chosen})
    report("unexpected-other-data", measure(["night-birds", "forest-day"], birdnet))
