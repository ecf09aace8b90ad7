"""What a model found and what a person marked: two types, never mixed."""

from dataclasses import dataclass
from pathlib import Path

BACKGROUND = "background"
"""The label for "listened to, no target"."""
UNKNOWN = "?"
"""The label for a stretch that training should ignore."""


@dataclass(frozen=True, order=True)
class Detection:
    """A stretch in which a model heard ``label``; ``score`` is its highest frame."""

    start_s: float
    end_s: float
    label: str
    score: float


@dataclass(frozen=True)
class Annotation:
    """A person's label. Without times it covers the whole file.

    ``file`` is None where the format names no audio, as in Audacity's. ``origin`` says where the
    label was read, for messages.
    """

    start_s: float | None
    end_s: float | None
    label: str
    file: Path | None = None
    low_hz: float | None = None
    high_hz: float | None = None
    group: str | None = None
    fold: str | None = None
    origin: str = ""

    @property
    def span_s(self) -> tuple[float, float] | None:
        if self.start_s is None or self.end_s is None:
            return None
        return self.start_s, self.end_s
