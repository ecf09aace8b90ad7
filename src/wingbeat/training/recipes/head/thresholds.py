"""Thresholds that keep a head quiet on animals that it was never shown.

The threshold with the best F1 among the user's own classes is too lax for the field, where most
sounds belong to none of them. So it is raised for as long as nine in ten calls are still found.
"""

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.signals import Floats
from wingbeat.metrics.scoring import f1
from wingbeat.training.recipes.head.windows import Windows

_CANDIDATES = np.linspace(0.45, 0.72, 28)
_MISSED_SHARE = 0.09


def choose_values(
    windows: Windows, unseen: Floats, is_known: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """``unseen`` is ``[window, label]``, from fits that lacked that window's group.

    Classes that the backbone knows score higher than others, so each kind shares one value.
    """
    chosen = np.zeros(len(is_known))
    for kind in np.unique(is_known):
        pairs = [
            _cases(windows, unseen[:, c], c) for c in np.flatnonzero(is_known == kind).tolist()
        ]
        true, false = (np.sort(np.concatenate(own)) for own in zip(*pairs, strict=True))
        misses, false_alarms = (
            np.searchsorted(true, _CANDIDATES),
            len(false) - np.searchsorted(false, _CANDIDATES),
        )
        best = f1(np.stack([len(true) - misses, false_alarms, misses], axis=1)).argmax()
        strict = np.clip(np.quantile(true, _MISSED_SHARE), _CANDIDATES[0], _CANDIDATES[-1])
        chosen[is_known == kind] = max(_CANDIDATES[best], strict)
    return chosen


def _cases(windows: Windows, values: Floats, column: int) -> tuple[Floats, Floats]:
    """A weak label is one case, with its recording's best window."""
    weak, has = windows.weak[:, column], windows.targets[:, column] > 0
    _, starts = np.unique(windows.recording[weak], return_index=True)
    bests = np.maximum.reduceat(values[weak], starts) if len(starts) else values[:0]
    return np.r_[bests, values[has & ~weak]], values[~has]
