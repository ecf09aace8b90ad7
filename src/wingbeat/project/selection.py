"""Narrowing what counts, alike for pages, exports and reports."""

from collections.abc import Set
from dataclasses import dataclass
from datetime import date

from wingbeat.core.events import JudgedDetection
from wingbeat.core.recording import Recording
from wingbeat.project.clock import later_by


@dataclass(frozen=True)
class Selection:
    """None selects all. Days are on each site's clock, and both ends count."""

    labels: Set[str] | None = None
    sites: Set[str] | None = None
    recording_keys: Set[str] | None = None
    first_day: date | None = None
    last_day: date | None = None
    min_score: float | None = None

    def has_recording(self, recording: Recording) -> bool:
        if self.sites is not None and recording.site not in self.sites:
            return False
        return self.recording_keys is None or recording.key in self.recording_keys

    def has_detection(self, recording: Recording, found: JudgedDetection) -> bool:
        if self.labels is not None and found.label not in self.labels:
            return False
        if self.min_score and found.score is not None and found.score < self.min_score:
            return False
        if not (self.first_day or self.last_day):
            return True
        if recording.start is None:
            return False
        day = later_by(recording.start, found.start_s).date()
        return (self.first_day or day) <= day <= (self.last_day or day)


EVERYTHING = Selection()
