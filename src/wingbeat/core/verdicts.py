"""What a reviewer said of a stretch of a recording."""

from collections.abc import Iterable
from dataclasses import dataclass

from wingbeat.core.events import BACKGROUND

YES, NO, UNSURE, OTHER, DRAWN, WITHDRAWN = "yes", "no", "unsure", "other", "drawn", "withdrawn"
ANSWERS = (YES, NO, UNSURE, OTHER, DRAWN, WITHDRAWN)
LONGEST_REVIEWED_S = 12.0
"""Of a longer detection, only this much is played and judged."""


@dataclass(frozen=True, slots=True)
class Stratum:
    """The band of scores from which an audit drew a clip, and how many clips that band held."""

    model: str
    low: float
    size: int


@dataclass(frozen=True, slots=True)
class Verdict:
    """``recording`` follows the audio's content, so a verdict survives rescans and moves.

    With `OTHER`, ``instead`` is what sounds there. `DRAWN` is a label that nothing suggested.
    A later verdict with the same ``id`` replaces it, and `WITHDRAWN` takes it back.
    """

    id: str
    recording: str
    file: str
    start_s: float
    end_s: float
    label: str
    answer: str
    author: str
    time: str
    instead: str = ""
    stratum: Stratum | None = None

    @property
    def heard(self) -> str | None:
        """The class that the reviewer says is there."""
        label = self.label if self.answer in (YES, DRAWN) else self.instead
        return label if label and label != BACKGROUND else None

    @property
    def rejects(self) -> bool:
        return self.answer in (NO, OTHER)


def standing(given: Iterable[Verdict]) -> list[Verdict]:
    """Those that no later one replaced or took back, oldest first."""
    latest: dict[str, Verdict] = {}
    for each in given:
        latest.pop(each.id, None)
        latest[each.id] = each
    return [each for each in latest.values() if each.answer != WITHDRAWN]
