"""Times and frequencies as an editor shows them, for files that are not stored in real time.

A time-expanded file plays slower and lower than the sound was. A triggered file holds a short
count in place of each silence. Wingbeat undoes both, but Raven and Audacity do not.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from wingbeat.audio.source import open_audio
from wingbeat.audio.triggered import MARKER_SAMPLES
from wingbeat.core.recording import Span


@dataclass(frozen=True)
class StoredAxis:
    """Converts between real time and pitch, and those of the stored file.

    ``real_gaps_s`` are the dropped silences, and ``stored_gaps_s`` the counts that stand for them,
    before expansion. An edge inside a gap moves to the sound that its span holds.

    >>> StoredAxis(expansion=10).real_span_s(0.5, 0.9)
    (0.05, 0.09)
    >>> StoredAxis(real_gaps_s=[(1, 41)], stored_gaps_s=[(1, 1.5)]).stored_span_s(30, 42)
    (1.5, 2.5)
    """

    expansion: float = 1
    real_gaps_s: Sequence[Span] = ()
    stored_gaps_s: Sequence[Span] = ()
    real_duration_s: float = 0
    real_rate_hz: int = 0

    @property
    def is_plain(self) -> bool:
        return self.expansion == 1 and not self.real_gaps_s

    @property
    def stored_duration_s(self) -> float:
        end_s = _move_time(self.real_duration_s, self.real_gaps_s, self.stored_gaps_s)[1]
        return end_s * self.expansion

    def stored_span_s(self, start_s: float, end_s: float) -> Span:
        if self.is_plain:
            return start_s, end_s
        start_s, end_s = _move_span(start_s, end_s, self.real_gaps_s, self.stored_gaps_s)
        return round(start_s * self.expansion, 9), round(end_s * self.expansion, 9)

    def real_span_s(self, start_s: float, end_s: float) -> Span:
        if self.is_plain:
            return start_s, end_s
        start_s, end_s = _move_span(
            start_s / self.expansion, end_s / self.expansion, self.stored_gaps_s, self.real_gaps_s
        )
        return round(start_s, 9), round(end_s, 9)

    def stored_hz(self, real_hz: float) -> float:
        return real_hz / self.expansion

    def real_hz(self, stored_hz: float) -> float:
        return stored_hz * self.expansion


PLAIN_AXIS = StoredAxis()


def read_stored_axis(path: str | PathLike[str], *, gapless: bool = False) -> StoredAxis:
    """Read a recording's axis. Raises AudioError.

    Only the header is read, unless the file may be triggered and is not known to be ``gapless``.
    """
    with open_audio(path, gapless=gapless) as source:
        duration_s = source.expected_s
        if source.may_be_triggered:
            duration_s = sum(map(len, source)) / source.rate_hz
    real_gaps_s, stored_gaps_s = _gaps_s(source.dropped_silences, MARKER_SAMPLES / source.rate_hz)
    return StoredAxis(source.expansion, real_gaps_s, stored_gaps_s, duration_s, source.rate_hz)


def _gaps_s(silences_s: list[Span], marker_s: float) -> tuple[list[Span], list[Span]]:
    """Give the gaps in real time and as stored. Silences that follow one another are one gap."""
    real_gaps_s: list[Span] = []
    stored_gaps_s: list[Span] = []
    saved_s = 0.0
    for start_s, end_s in silences_s:
        real_start_s = start_s
        stored_start_s = start_s - saved_s
        if real_gaps_s and start_s - real_gaps_s[-1][1] < marker_s / MARKER_SAMPLES / 2:
            real_start_s = real_gaps_s.pop()[0]
            stored_start_s = stored_gaps_s.pop()[0]
        saved_s += end_s - start_s - marker_s
        real_gaps_s.append((real_start_s, end_s))
        stored_gaps_s.append((stored_start_s, end_s - saved_s))
    return real_gaps_s, stored_gaps_s


def _move_span(
    start_s: float, end_s: float, from_gaps_s: Sequence[Span], to_gaps_s: Sequence[Span]
) -> Span:
    after_start_s = _move_time(start_s, from_gaps_s, to_gaps_s)[1]
    before_end_s = _move_time(end_s, from_gaps_s, to_gaps_s)[0]
    # They change places only if the whole span lies in one gap.
    return min(after_start_s, before_end_s), max(after_start_s, before_end_s)


def _move_time(time_s: float, from_gaps_s: Sequence[Span], to_gaps_s: Sequence[Span]) -> Span:
    """Give the earliest and the latest time that a time can mean. They differ only in a gap."""
    index = bisect_right(from_gaps_s, time_s, key=lambda gap_s: gap_s[0]) - 1
    if index < 0:
        return time_s, time_s
    since_gap_s = time_s - from_gaps_s[index][1]
    if since_gap_s <= 0:
        return to_gaps_s[index]
    moved_s = to_gaps_s[index][1] + since_gap_s
    return moved_s, moved_s
