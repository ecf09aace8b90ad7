"""One class's test cases in a recording: its frames, or the whole file as one case."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.recording import Span
from wingbeat.core.signals import Floats, Scores
from wingbeat.inference.events import find_events
from wingbeat.metrics.frames import FRAME_S, Flags, count_frames, frame_scores, mark_steps
from wingbeat.metrics.scoring import Doubles, informative_average_precision
from wingbeat.models.manifest import EventRule


@dataclass(frozen=True, eq=False)
class Cases:
    """Whether the class is present in each case, and the model's score for it there."""

    truth: Flags
    scores: NDArray[np.floating]

    @property
    def average_precision(self) -> float | None:
        """None unless there are both true and false cases."""
        return informative_average_precision(self.truth, self.scores)

    def select(self, wanted: Flags) -> "Cases":
        return Cases(self.truth[wanted], self.scores[wanted])


def frame_cases(
    spans_s: Sequence[Span],
    scores: Floats,
    *,
    step_s: float,
    duration_s: float,
    keep_brief: bool = True,
) -> Cases:
    """Make a case of each 0.1 s, from labelled spans and one score every ``step_s``."""
    frames = count_frames(duration_s)
    truth = mark_steps(spans_s, frames, FRAME_S)
    return Cases(truth, frame_scores(scores, step_s, frames, keep_brief=keep_brief))


def file_case(is_present: bool, scores: NDArray[np.floating]) -> Cases:
    """Make one case of a whole recording, with its highest score."""
    return Cases(np.array([is_present]), scores.max(keepdims=True))


def join_cases(parts: Sequence[Cases]) -> Cases:
    """Pool the cases of several recordings, or of none.

    >>> files = [file_case(True, np.array([0.1, 0.4])), file_case(False, np.array([0.6]))]
    >>> join_cases(files).average_precision
    0.5
    """
    if not parts:
        return Cases(np.zeros(0, bool), np.zeros(0))
    truth = np.concatenate([part.truth for part in parts])
    return Cases(truth, np.concatenate([part.scores for part in parts]))


def detected_steps(scores: Scores, label: str, rule: EventRule, thresholds: Doubles) -> Flags:
    """Mark what `detect` would report at each threshold, as ``[threshold, step]``."""
    values = scores.values[:, [scores.labels.index(label)]]
    label_scores = replace(scores, values=values, labels=(label,))
    decisions = np.zeros((len(thresholds), len(values)), bool)
    for row in np.flatnonzero(values.max() >= thresholds):
        label_rule = replace(rule, thresholds={label: float(thresholds[row])})
        spans_s = [
            (event.start_s, event.end_s) for event in find_events([label_scores], label_rule)
        ]
        decisions[row] = mark_steps(spans_s, len(values), scores.step_s)
    return decisions
