"""What the reference says of a recording, and what a model or a person said of it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from wingbeat.core.events import Detection
from wingbeat.core.recording import Span
from wingbeat.core.signals import Floats, Scores
from wingbeat.inference.best_label import LabelTally
from wingbeat.inference.events import find_events
from wingbeat.metrics.frames import FRAME_S, Flags, count_frames, frame_scores, mark_steps
from wingbeat.models.manifest import EventRule

_CANDIDATE_THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class Truth:
    """``untimed`` labels sound somewhere. In ``unknown`` spans nobody said what is there."""

    file: Path
    duration_s: float
    group: int
    spans: dict[str, list[Span]]
    untimed: set[str]
    unknown: list[Span] = field(default_factory=list)

    @cached_property
    def labels(self) -> set[str]:
        return self.untimed | set(self.spans)

    @cached_property
    def known(self) -> Flags:
        return ~mark_steps(self.unknown, count_frames(self.duration_s), FRAME_S)

    def frames(self, label: str) -> Flags:
        return mark_steps(self.spans.get(label, []), len(self.known), FRAME_S)


@dataclass(frozen=True, eq=False)
class Prediction:
    """All by label; one that is missing was never said.

    ``found`` are the detections, and ``candidates`` those that a laxer threshold adds too.
    ``shares`` are each label's part of the evidence over the whole recording.
    """

    truth: Truth
    split: int
    step_s: float = FRAME_S
    scores: dict[str, Floats] = field(default_factory=dict)
    found: dict[str, list[Detection]] = field(default_factory=dict)
    candidates: dict[str, list[Detection]] = field(default_factory=dict)
    shares: dict[str, float] = field(default_factory=dict)

    @cached_property
    def best(self) -> str | None:
        return max(self.shares, key=lambda label: self.shares[label], default=None)

    def frames(self, label: str, *, keep_brief: bool) -> Flags:
        spans = spans_of(self.found.get(label, []))
        return mark_steps(spans, len(self.truth.known), FRAME_S, keep_brief=keep_brief)

    def frame_scores(self, label: str, *, keep_brief: bool) -> Floats:
        values = self.scores.get(label, np.zeros(1, np.float32))
        return frame_scores(values, self.step_s, len(self.truth.known), keep_brief=keep_brief)


def spans_of(detections: list[Detection]) -> list[Span]:
    return [(each.start_s, each.end_s) for each in detections]


def from_scores(
    truth: Truth, split: int, scores: Scores, rule: EventRule, names: Mapping[str, str] = {}
) -> Prediction:
    """``names`` give the reference's spelling of the model's labels, where it differs."""
    lax = {label: min(own, _CANDIDATE_THRESHOLD) for label, own in rule.thresholds.items()}
    found, candidates = defaultdict(list), defaultdict(list)
    for event in find_events([scores], replace(rule, thresholds=lax)):
        label = names.get(event.label, event.label)
        candidates[label].append(event)
        if event.score >= rule.thresholds[event.label]:
            found[label].append(event)
    tally = LabelTally()
    tally.add(scores)
    labels = [names.get(label, label) for label in scores.labels]
    columns = {label: scores.values[:, place] for place, label in enumerate(labels)}
    shares = dict(zip(labels, tally.shares, strict=True))
    return Prediction(truth, split, scores.step_s, columns, dict(found), dict(candidates), shares)


def from_person(truth: Truth, split: int, said: Truth) -> Prediction:
    """A person's labels are scores of 0 and 1. One without times covers the whole recording."""
    spans = {label: [(0.0, truth.duration_s)] for label in said.untimed} | said.spans
    frames = len(truth.known)
    scores = {k: mark_steps(own, frames, FRAME_S).astype(np.float32) for k, own in spans.items()}
    found = {k: [Detection(*span, k, 1.0) for span in own] for k, own in spans.items()}
    total = sum(float(own.sum()) for own in scores.values())
    shares = {label: float(scores[label].sum()) / total for label in sorted(scores)}
    return Prediction(truth, split, FRAME_S, scores, found, found, shares)
