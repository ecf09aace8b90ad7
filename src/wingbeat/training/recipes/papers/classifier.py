"""What a patch classifier is given, and what it must do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.progress import Progress
from wingbeat.core.signals import Floats
from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.models.graph import Graph
from wingbeat.training.recipes.papers.sampling import Classes
from wingbeat.training.recipes.settings import Settings


@dataclass(frozen=True, eq=False)
class Lesson:
    """Prepared patches of ``count`` classes, each of which occurs, and any that are held out."""

    features: Floats
    classes: Classes
    count: int
    held_out: tuple[Floats, Classes] | None
    seed: int
    start_stage: Progress


class Classifier(ABC):
    """It may be fitted twice: first with patches held out, and then afresh on everything."""

    summary = ""
    values_a_patch = 1
    curves: LearningCurves | None = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def fit(self, lesson: Lesson) -> None: ...

    @abstractmethod
    def probabilities(self, features: Floats) -> NDArray[np.floating]:
        """Give ``[patch, class]`` by the library that trained it."""

    @abstractmethod
    def export(self, graph: Graph, features: str) -> str:
        """Add the operators that give the same."""
