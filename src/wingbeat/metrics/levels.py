"""All the figures for a set of predictions, in each unit that the labels allow."""

from collections.abc import Callable, Sequence

import numpy as np

from wingbeat.metrics import tallies
from wingbeat.metrics.predictions import Prediction, Truth
from wingbeat.metrics.resampling import Resampler
from wingbeat.metrics.results import Figures, Level
from wingbeat.metrics.scoring import Doubles, precision_recall, rates, ratio

_CURVE_POINTS = 200
_TALLIES: dict[str, Callable[[Sequence[Prediction], str], tallies.Tally]] = {
    "frames": tallies.tally_frames,
    "events": tallies.tally_events,
    "best_label": tallies.tally_best_label,
    "files": tallies.tally_files,
}

Series = dict[str, Doubles]


def levels_for(truths: Sequence[Truth], labels: Sequence[str]) -> dict[str, list[str]]:
    """Give the classes that can be judged at each level. The first level says the most."""
    timed = {label for truth in truths for label in truth.spans}
    alone = {label for truth in truths if len(truth.labels) == 1 for label in truth.labels}
    present = {label for truth in truths for label in truth.labels}
    sets = {"frames": timed, "events": timed, "best_label": alone, "files": present}
    judged = {name: [label for label in labels if label in own] for name, own in sets.items()}
    judged["alarms"] = list(labels)
    return {name: own for name, own in judged.items() if len(own) > (name == "best_label")}


def judge_level(
    name: str, predictions: Sequence[Prediction], labels: list[str], resampler: Resampler
) -> Level:
    if name == "alarms":
        return _alarms(predictions, labels, resampler)
    series: dict[str, Series] = {}
    examples, curves, found = {}, {}, np.zeros(1)
    for label in labels:
        tally = _TALLIES[name](predictions, label)
        outcomes = resampler.totals(tally.outcomes)
        series[label] = rates(outcomes) | {"average_precision": resampler.average_precisions(tally)}
        if name == "events":  # the silences between events cannot be counted
            del series[label]["specificity"], series[label]["accuracy"]
        examples[label] = int(outcomes[0, 0] + outcomes[0, 2])
        found = found + outcomes[:, [0, 2]] if found.ndim > 1 else outcomes[:, [0, 2]]
        if tally.is_true.any():
            precision, recall = precision_recall(tally.is_true, tally.scores)
            points = np.unique(
                np.linspace(0, len(recall) - 1, min(len(recall), _CURVE_POINTS)).astype(int)
            )
            curves[label] = recall[points].tolist(), precision[points].tolist()
    overall = {key: _mean([own[key] for own in series.values()]) for key in series[labels[0]]}
    if name == "best_label":
        overall["accuracy"] = ratio(found[:, 0], found.sum(axis=1))
    classes = {label: _figures(own, resampler) for label, own in series.items()}
    return Level(_figures(overall, resampler), classes, examples, curves)


def _alarms(predictions: Sequence[Prediction], labels: list[str], resampler: Resampler) -> Level:
    counts = {label: resampler.totals(tallies.tally_alarms(predictions, label)) for label in labels}
    hourly = {label: ratio(*own.T) for label, own in counts.items()}
    known = np.isfinite(list(hourly.values())).any(axis=0)
    total = np.where(known, np.nansum(list(hourly.values()), axis=0), np.nan)
    overall, *classes = (
        _figures({"false_alarms_an_hour": own}, resampler) for own in (total, *hourly.values())
    )
    alarms = {label: int(own[0, 0]) for label, own in counts.items()}
    return Level(overall, dict(zip(labels, classes, strict=True)), alarms, {})


def _mean(series: list[Doubles]) -> Doubles:
    """Over the classes for which the figure has a meaning."""
    return ratio(np.nansum(series, axis=0), np.isfinite(series).sum(axis=0).astype(np.float64))


def _figures(series: Series, resampler: Resampler) -> Figures:
    return {key: resampler.estimate(own) for key, own in series.items() if not np.isnan(own[0])}
