"""What training asks of a classifier."""

from dataclasses import dataclass, field
from typing import Protocol

from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.training.datasets.examples import Example


@dataclass(frozen=True)
class Fitted:
    """A graph that looks ``reach_steps`` to each side, and whose widest layer has
    ``values_per_step``. ``notes`` and ``limits`` go on the card. It may bring ``thresholds``.
    """

    graph: bytes
    reach_steps: int = 0
    values_per_step: int = 1
    notes: list[str] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    curves: LearningCurves | None = None
    thresholds: dict[str, float] | None = None
    lessons: bytes = b""


class Learner(Protocol):
    """``fit`` is called first, and then ``finish`` if anything was held out."""

    @property
    def needs_held_out(self) -> bool:
        """Whether holding recordings out changes the final graph, and not only the thresholds."""

    def fit(self, seen: list[Example], held_out: list[Example]) -> Fitted: ...

    def finish(self, everything: list[Example]) -> Fitted: ...
