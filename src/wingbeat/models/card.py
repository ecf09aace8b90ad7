"""What a model says about itself: where it came from, how good it is and what it cannot do."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ClassReport:
    """One class's training data, and its figures on held-out recordings.

    ``unit`` is what was counted: "frames" for timed labels, "files" for whole-file labels.
    A figure is None where too few recordings were held out to measure it.
    """

    label: str
    recordings: int
    held_out_recordings: int = 0
    unit: str = "files"
    precision: float | None = None
    recall: float | None = None
    average_precision: float | None = None

    @property
    def validated(self) -> bool:
        return self.recall is not None


@dataclass(frozen=True)
class Card:
    """A model card.

    ``findings`` are held-out figures in words, beyond those in ``classes``. ``choice`` says what
    the recipe was compared with.
    """

    description: str
    data: list[str]
    classes: list[ClassReport]
    findings: list[str] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    credits: list[str] = field(default_factory=list)
    licence: str = "Not stated; the terms of the training recordings apply."
    choice: list[str] = field(default_factory=list)
