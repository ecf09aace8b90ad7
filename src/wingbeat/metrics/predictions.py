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
from wingbeat.metrics.cases import Cases, frame_cases
from wingbeat.metrics.frames import FRAME_S, Flags, count_frames, mark_steps
from wingbeat.models.manifest import EventRule

_CANDIDATE_THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """A recording's labels. Strong ones have times, and weak ones sound somewhere in it.

    In ``unknown_spans`` nobody said what is there.
    """

    file: Path
    duration_s: float
    group: int
    strong_labels: dict[str, list[Span]]
    weak_labels: set[str]
    unknown_spans: list[Span] = field(default_factory=list)

    @cached_property
    def labels(self) -> set[str]:
        return self.weak_labels | set(self.strong_labels)

    @cached_property
    def known_frames(self) -> Flags:
        return ~self.mark_frames(self.unknown_spans)

    def spans(self, label: str) -> list[Span]:
        return self.strong_labels.get(label, [])

    def mark_frames(self, spans: list[Span], *, keep_brief: bool = True) -> Flags:
        return mark_steps(spans, count_frames(self.duration_s), FRAME_S, keep_brief=keep_brief)


@dataclass(frozen=True, eq=False)
class Prediction:
    """What was said of one recording, by label. A missing label was never said.

    ``candidates`` are the detections and those that a lower threshold adds. ``shares`` are each
    label's part of the evidence over the whole recording.
    """

    truth: GroundTruth
    split: int
    step_s: float = FRAME_S
    scores: dict[str, Floats] = field(default_factory=dict)
    detections: dict[str, list[Detection]] = field(default_factory=dict)
    candidates: dict[str, list[Detection]] = field(default_factory=dict)
    shares: dict[str, float] = field(default_factory=dict)

    @cached_property
    def best_label(self) -> str | None:
        return max(self.shares, key=lambda label: self.shares[label], default=None)

    def label_scores(self, label: str) -> Floats:
        return self.scores.get(label, np.zeros(1, np.float32))

    def detected_spans(self, label: str) -> list[Span]:
        return spans_of(self.detections.get(label, []))

    def detected_frames(self, label: str, *, keep_brief: bool) -> Flags:
        """Mark the detections, in the frames whose truth is known."""
        marks = self.truth.mark_frames(self.detected_spans(label), keep_brief=keep_brief)
        return marks[self.truth.known_frames]

    def known_frame_cases(self, label: str, *, keep_brief: bool) -> Cases:
        cases = frame_cases(
            self.truth.spans(label),
            self.label_scores(label),
            step_s=self.step_s,
            duration_s=self.truth.duration_s,
            keep_brief=keep_brief,
        )
        return cases.select(self.truth.known_frames)


def spans_of(detections: list[Detection]) -> list[Span]:
    return [(detection.start_s, detection.end_s) for detection in detections]


def model_prediction(
    truth: GroundTruth,
    split: int,
    scores: Scores,
    rule: EventRule,
    spellings: Mapping[str, str] = {},
) -> Prediction:
    """Find a model's detections. ``spellings`` give the reference's names for its labels."""
    low_thresholds = {
        label: min(threshold, _CANDIDATE_THRESHOLD) for label, threshold in rule.thresholds.items()
    }
    detections = defaultdict(list)
    candidates = defaultdict(list)
    for event in find_events([scores], replace(rule, thresholds=low_thresholds)):
        label = spellings.get(event.label, event.label)
        candidates[label].append(event)
        if event.score >= rule.thresholds[event.label]:
            detections[label].append(event)
    tally = LabelTally()
    tally.add(scores)
    labels = [spellings.get(label, label) for label in scores.labels]
    columns = dict(zip(labels, scores.values.T, strict=True))
    shares = dict(zip(labels, tally.shares, strict=True))
    return Prediction(
        truth, split, scores.step_s, columns, dict(detections), dict(candidates), shares
    )


def person_prediction(truth: GroundTruth, split: int, labelled: GroundTruth) -> Prediction:
    """Treat a person's labels as scores of 0 and 1. A weak label covers the whole recording."""
    whole_file = {label: [(0.0, truth.duration_s)] for label in labelled.weak_labels}
    scores = {}
    detections = {}
    for label, spans in (whole_file | labelled.strong_labels).items():
        scores[label] = truth.mark_frames(spans).astype(np.float32)
        detections[label] = [Detection(*span, label, 1.0) for span in spans]
    total = sum(float(values.sum()) for values in scores.values())
    shares = {label: float(scores[label].sum()) / total for label in sorted(scores)}
    return Prediction(truth, split, FRAME_S, scores, detections, detections, shares)
