"""What a patch classifier is given, and what it must do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.signals import Floats
from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.models.graph import Graph
from wingbeat.training.recipes.papers.sampling import Classes
from wingbeat.training.recipes.protocol import FitOptions
from wingbeat.training.recipes.settings import Settings


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Prepared patches, among which every class occurs, and any that are held out."""

    features: Floats
    classes: Classes
    class_count: int
    held_out: tuple[Floats, Classes] | None


class Classifier(ABC):
    """Names the class of a patch. It may be fitted twice: with patches held out, then on all."""

    watches_held_out = False
    summary = ""
    values_per_patch = 1
    curves: LearningCurves | None = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def fit(self, data: TrainingSet, options: FitOptions) -> None: ...

    @abstractmethod
    def probabilities(self, features: Floats) -> NDArray[np.floating]:
        """Give ``[patch, class]`` by the library that trained it."""

    @abstractmethod
    def export(self, graph: Graph, features: str) -> str:
        """Add the operators that give the same."""
