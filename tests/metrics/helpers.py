"""Small predictions with known answers."""

from pathlib import Path

import numpy as np

from wingbeat import Scores
from wingbeat.metrics.bootstrap import GroupBootstrap
from wingbeat.metrics.levels import score_level
from wingbeat.metrics.predictions import GroundTruth, model_prediction
from wingbeat.models.manifest import EventRule


def ground_truth(group=0, spans=None, weak=(), unknown=(), duration_s=10.0):
    return GroundTruth(
        Path(f"{group}.wav"), duration_s, group, spans or {}, set(weak), list(unknown)
    )


def predict(truth, values, labels=("a",), step_s=0.1, threshold=0.5):
    columns = np.float32(values).reshape(-1, len(labels))
    scores = Scores(columns, labels, round(step_s * 1000), 1000, round(truth.duration_s * 1000))
    return model_prediction(truth, 0, scores, EventRule(dict.fromkeys(labels, threshold)))


def track(*runs, steps=100):
    values = np.zeros(steps)
    for start, stop, score in runs:
        values[start:stop] = score
    return values


def level_of(level, predictions, labels=("a",)):
    return score_level(level, predictions, list(labels), GroupBootstrap(predictions, 1))


def values(estimates):
    return {metric: estimate.value for metric, estimate in estimates.items()}
