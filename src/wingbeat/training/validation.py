"""Thresholds and honest figures, from recordings that the network has not seen."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.signals import Floats, Scores
from wingbeat.inference.best_label import best_label
from wingbeat.inference.events import find_events
from wingbeat.metrics.frames import mark_steps
from wingbeat.metrics.scoring import Doubles, average_precision, count_outcomes, f1
from wingbeat.models.card import ClassReport
from wingbeat.models.manifest import EventRule
from wingbeat.training.datasets.examples import Example

DEFAULT_THRESHOLD = 0.5

_CANDIDATES = np.array([0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99])
# A class's own F1 counts as much as all classes' together once it has this many recordings.
_BORROWED_RECORDINGS = 10
# Among thresholds whose F1 is this close to the best, the middle one is the safest.
_NEAR_BEST = 0.005
# A network that failed on the held-out recordings says nothing about where a threshold belongs.
_LEAST_USEFUL_F1 = 0.25

Counts = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A recording kept out of training, with its scores."""

    example: Example
    scores: Scores
    group: int


@dataclass(frozen=True)
class Validation:
    thresholds: dict[str, float]
    classes: list[ClassReport]
    findings: list[str]


@dataclass(frozen=True, eq=False)
class _Evidence:
    """One class on the held-out recordings; ``counts`` is ``[group, candidate, outcome]``."""

    unit: str
    recordings: int
    counts: Counts
    average_precision: float


def validate(
    held_out: list[HeldOut], everything: list[Example], rule: EventRule, *, keep: bool = False
) -> Validation:
    """Choose each class's threshold by F1, and measure what such a choice achieves.

    Precision and recall are counted on each group at thresholds chosen from the other groups,
    so that the choice does not flatter them. With ``keep``, the rule's own thresholds are measured.
    """
    groups = {group: row for row, group in enumerate(sorted({each.group for each in held_out}))}
    tried = {k: np.array([own]) if keep else _CANDIDATES for k, own in rule.thresholds.items()}
    evidence = {
        label: found
        for column, label in enumerate(rule.thresholds)
        if (found := _gather(held_out, groups, label, column, rule, tried[label]))
    }
    totals = {label: each.counts.sum(axis=0) for label, each in evidence.items()}
    unflattered = {label: np.zeros(3, np.int64) for label in evidence}
    for row in groups.values():
        others = {label: totals[label] - each.counts[row] for label, each in evidence.items()}
        for label, choice in _choose(others, evidence).items():
            unflattered[label] += evidence[label].counts[row, choice]

    chosen = {label: float(tried[label][i]) for label, i in _choose(totals, evidence).items()}
    classes = []
    for label in rule.thresholds:
        report = ClassReport(label, sum(label in example.labels for example in everything))
        if label in evidence:
            report = _with_figures(report, evidence[label], unflattered[label])
        classes.append(report)
    return Validation(rule.thresholds | chosen, classes, _best_label_finding(held_out))


def _gather(
    held_out: list[HeldOut],
    groups: dict[int, int],
    label: str,
    column: int,
    rule: EventRule,
    tried: Doubles,
) -> _Evidence | None:
    # Count in the finer unit unless most of the class's recordings have no times.
    timed = sum(label in each.example.timed for each in held_out)
    untimed = sum(label in each.example.untimed for each in held_out)
    by_frame = timed >= untimed
    counts = np.zeros((len(groups), len(tried), 3), np.int64)
    truths, values = [], []
    for each in held_out:
        example, own = each.example, each.scores.values[:, column]
        if by_frame and label in example.untimed:
            continue
        said = _detected_steps(own, each.scores, label, rule, tried)
        if by_frame:
            truth = example.timed.get(label, np.zeros(example.steps, bool))[example.known]
            said, own = said[:, example.known], own[example.known]
        else:
            truth = np.array([label in example.labels])
            said, own = said.max(axis=1, keepdims=True), own.max(keepdims=True)
        counts[groups[each.group]] += count_outcomes(truth, said)
        truths.append(truth)
        values.append(own)
    # With nothing but the class held out, a model that always fires would look perfect.
    if not truths or (all_truth := np.concatenate(truths)).all() or not all_truth.any():
        return None
    area = average_precision(all_truth, np.concatenate(values))
    if by_frame:
        return _Evidence("frames", timed, counts, area)
    return _Evidence("files", timed + untimed, counts, area)


def _detected_steps(
    own: Floats, scores: Scores, label: str, rule: EventRule, tried: Doubles
) -> NDArray[np.bool_]:
    """Give ``[candidate, step]``: what `detect` would report at each threshold."""
    single = replace(scores, values=own[:, None], labels=(label,))
    said = np.zeros((len(tried), len(own)), bool)
    for row, threshold in enumerate(tried[own.max() >= tried].tolist()):
        events = find_events([single], replace(rule, thresholds={label: threshold}))
        said[row] = mark_steps([(e.start_s, e.end_s) for e in events], len(own), scores.step_s)
    return said


def _choose(totals: dict[str, Counts], evidence: dict[str, _Evidence]) -> dict[str, int]:
    """Pick a candidate for each class. One with few recordings leans on the classes like it."""
    curves = {label: f1(counts) for label, counts in totals.items()}
    choices = {}
    for unit in ("frames", "files"):
        alike = [label for label in curves if evidence[label].unit == unit]
        weights = [evidence[label].recordings for label in alike]
        shared = np.average([curves[label] for label in alike], 0, weights) if alike else 0
        for label, weight in zip(alike, weights, strict=True):
            curve = (weight * curves[label] + _BORROWED_RECORDINGS * shared) / (
                weight + _BORROWED_RECORDINGS
            )
            good = np.flatnonzero(curve >= curve.max() - _NEAR_BEST)
            if curve.max() < _LEAST_USEFUL_F1 and len(curve) > 1:
                good = np.flatnonzero(_CANDIDATES == DEFAULT_THRESHOLD)
            choices[label] = int(good[(len(good) - 1) // 2])
    return choices


def _with_figures(report: ClassReport, evidence: _Evidence, outcomes: Counts) -> ClassReport:
    hits, false_alarms, misses = outcomes.tolist()
    return replace(
        report,
        held_out_recordings=evidence.recordings,
        unit=evidence.unit,
        precision=round(hits / (hits + false_alarms), 3) if hits + false_alarms else None,
        recall=round(hits / (hits + misses), 3),
        average_precision=round(evidence.average_precision, 3),
    )


def _best_label_finding(held_out: list[HeldOut]) -> list[str]:
    single = [each for each in held_out if len(each.example.labels) == 1]
    if len({label for each in single for label in each.example.labels}) < 2:
        return []
    right = sum(best_label([each.scores]).label in each.example.labels for each in single)
    return [f"The best label was right for {right} of {len(single)} held-out one-class recordings."]
