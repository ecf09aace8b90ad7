"""What a model found, what a person marked, and what counts once both have spoken."""

from dataclasses import dataclass, field
from enum import StrEnum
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


class Status(StrEnum):
    """What people said of a detection. A rejected one does not count."""

    UNREVIEWED = "unreviewed"
    CONFIRMED = "confirmed"
    UNSURE = "unsure"
    DISPUTED = "disputed"
    REJECTED = "rejected"


@dataclass(frozen=True, slots=True)
class JudgedDetection:
    """A detection with people's word on it. ``set_id`` is that of the set that found it.

    One that only a person found has neither that nor a ``score``. Some programs give no score.
    """

    start_s: float
    end_s: float
    label: str
    score: float | None
    status: Status = Status.UNREVIEWED
    set_id: str = field(default="", compare=False)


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
