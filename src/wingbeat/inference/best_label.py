"""One label for a whole recording."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from wingbeat.core.signals import Scores

# Summing the odds at this power lies between taking the mean logit and taking the best frame.
_SHARPNESS = 0.5


@dataclass(frozen=True)
class Classification:
    """A recording's best label, however low its score, and that label's highest frame."""

    label: str
    score: float


class LabelTally:
    """The evidence for each label over all frames so far, which one stray frame cannot tip."""

    def __init__(self) -> None:
        self._labels: tuple[str, ...] = ()
        self._evidence = np.zeros(1)
        self._peaks = np.zeros(1)

    def add(self, scores: Scores) -> None:
        values = scores.values.astype(np.float64)
        odds = values / np.maximum(1 - values, 1e-7)
        self._labels = scores.labels
        self._evidence = self._evidence + (odds**_SHARPNESS).sum(axis=0)
        self._peaks = np.maximum(self._peaks, values.max(axis=0))

    @property
    def shares(self) -> list[float]:
        """Each label's share of the evidence."""
        return list(self._evidence / max(self._evidence.sum(), 1e-300))

    def best(self, allowed: Collection[str] | None = None) -> Classification:
        evidence = self._evidence
        if allowed is not None:
            evidence = np.where([label in allowed for label in self._labels], evidence, -1)
        column = int(evidence.argmax())
        return Classification(self._labels[column], float(self._peaks[column]))


def best_label(pieces: Iterable[Scores], allowed: Collection[str] | None = None) -> Classification:
    tally = LabelTally()
    for scores in pieces:
        tally.add(scores)
    return tally.best(allowed)
