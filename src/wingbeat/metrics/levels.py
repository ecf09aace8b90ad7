"""All the figures for a set of predictions, at each level that the labels allow."""

from collections.abc import Sequence

import numpy as np

from wingbeat.metrics import tallies
from wingbeat.metrics.bootstrap import GroupBootstrap
from wingbeat.metrics.cases import Cases
from wingbeat.metrics.predictions import GroundTruth, Prediction
from wingbeat.metrics.results import Curve, Estimates, Level
from wingbeat.metrics.scoring import Doubles, precision_recall, rates, ratio

_MAX_CURVE_POINTS = 200
_TALLIES = {
    "frames": tallies.tally_frames,
    "events": tallies.tally_events,
    "best_label": tallies.tally_best_label,
    "files": tallies.tally_files,
}


def labels_by_level(truths: Sequence[GroundTruth], labels: Sequence[str]) -> dict[str, list[str]]:
    """Give the classes that can be scored at each level. The first level says the most."""
    strong = {label for truth in truths for label in truth.strong_labels}
    alone = {label for truth in truths if len(truth.labels) == 1 for label in truth.labels}
    present = {label for truth in truths for label in truth.labels}
    levels = {
        "frames": [label for label in labels if label in strong],
        "events": [label for label in labels if label in strong],
        "best_label": [label for label in labels if label in alone],
        "files": [label for label in labels if label in present],
        "alarms": list(labels),
    }
    if len(levels["best_label"]) < 2:
        del levels["best_label"]
    return {level: classes for level, classes in levels.items() if classes}


def score_level(
    level: str, predictions: Sequence[Prediction], labels: list[str], bootstrap: GroupBootstrap
) -> Level:
    if level == "alarms":
        return _score_alarms(predictions, labels, bootstrap)
    series: dict[str, dict[str, Doubles]] = {}
    outcomes = {}
    curves = {}
    for label in labels:
        tally = _TALLIES[level](predictions, label)
        outcomes[label] = bootstrap.totals(tally.outcomes)
        series[label] = rates(outcomes[label])
        series[label]["average_precision"] = bootstrap.average_precisions(tally)
        if level == "events":  # there is no count of true negatives between events
            del series[label]["specificity"], series[label]["accuracy"]
        if tally.cases.truth.any():
            curves[label] = _precision_recall_curve(tally.cases)
    overall = {
        metric: _mean_over_classes([series[label][metric] for label in labels])
        for metric in series[labels[0]]
    }
    if level == "best_label":
        true_positives, _, false_negatives, _ = np.sum(list(outcomes.values()), axis=0).T
        overall["accuracy"] = ratio(true_positives, true_positives + false_negatives)
    return Level(
        overall=_estimates(overall, bootstrap),
        classes={label: _estimates(series[label], bootstrap) for label in labels},
        examples={label: int(counts[0, 0] + counts[0, 2]) for label, counts in outcomes.items()},
        curves=curves,
    )


def _score_alarms(
    predictions: Sequence[Prediction], labels: list[str], bootstrap: GroupBootstrap
) -> Level:
    hourly = []
    classes = {}
    counts = {}
    for label in labels:
        alarms, hours = bootstrap.totals(tallies.tally_alarms(predictions, label)).T
        hourly.append(ratio(alarms, hours))
        classes[label] = _estimates({"false_alarms_an_hour": hourly[-1]}, bootstrap)
        counts[label] = int(alarms[0])
    total = np.where(np.isfinite(hourly).any(axis=0), np.nansum(hourly, axis=0), np.nan)
    return Level(_estimates({"false_alarms_an_hour": total}, bootstrap), classes, counts, {})


def _precision_recall_curve(cases: Cases) -> Curve:
    precision, recall = precision_recall(cases.truth, cases.scores)
    count = min(len(recall), _MAX_CURVE_POINTS)
    points = np.unique(np.linspace(0, len(recall) - 1, count).astype(int))
    return recall[points].tolist(), precision[points].tolist()


def _mean_over_classes(series: list[Doubles]) -> Doubles:
    """Average over the classes for which the figure has a meaning."""
    return ratio(np.nansum(series, axis=0), np.isfinite(series).sum(axis=0).astype(np.float64))


def _estimates(series: dict[str, Doubles], bootstrap: GroupBootstrap) -> Estimates:
    return {
        metric: bootstrap.estimate(values)
        for metric, values in series.items()
        if not np.isnan(values[0])
    }
