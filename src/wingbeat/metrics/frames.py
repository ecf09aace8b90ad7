"""Labels and scores on a grid of equal frames."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.recording import Span
from wingbeat.core.signals import Floats

FRAME_S = 0.1
"""Every model is scored on this grid, whatever its own step."""

Flags = NDArray[np.bool_]


def count_frames(duration_s: float) -> int:
    return max(1, math.ceil(duration_s / FRAME_S - 1e-6))


def mark_steps(
    spans_s: Sequence[Span], steps: int, step_s: float, *, keep_brief: bool = True
) -> Flags:
    """Mark the steps whose centres lie in a span. A briefer span marks the step it falls in."""
    marks = np.zeros(steps, bool)
    for start_s, end_s in spans_s:
        marks[round(start_s / step_s) : round(end_s / step_s)] = True
        if keep_brief:
            marks[min(int((start_s + end_s) / 2 / step_s), steps - 1)] = True
    return marks


def frame_scores(values: Floats, step_s: float, frames: int, *, keep_brief: bool) -> Floats:
    """Give each frame the score at its centre, or for brief sounds the best one in it."""
    if keep_brief and step_s < FRAME_S:
        first_steps = np.round(np.arange(frames) * FRAME_S / step_s).astype(int)
        best: Floats = np.maximum.reduceat(values, np.minimum(first_steps, len(values) - 1))
        return best
    centre_steps = ((np.arange(frames) + 0.5) * FRAME_S / step_s).astype(int)
    return values.take(centre_steps, mode="clip")
