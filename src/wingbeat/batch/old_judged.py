"""What reviewers' verdicts say of a model's detections."""

from collections import defaultdict
from collections.abc import Iterable

from wingbeat.core.events import Detection
from wingbeat.core.verdicts import LONGEST_REVIEWED_S, NO, UNSURE, YES, Verdict


class Judged:
    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        self._by_recording: dict[str, list[Verdict]] = defaultdict(list)
        for each in verdicts:
            self._by_recording[each.recording].append(each)

    def within(self, recording: str) -> list[Verdict]:
        return self._by_recording.get(recording, [])

    def answer(self, recording: str, found: Detection) -> str | None:
        """Yes, no or unsure, from the latest verdict on most of it. A rescan may move its edges."""
        length_s = min(found.end_s - found.start_s, LONGEST_REVIEWED_S)
        for each in reversed(self.within(recording)):
            shared_s = min(each.end_s, found.end_s) - max(each.start_s, found.start_s)
            if (
                each.heard == found.label
                and shared_s >= min(length_s, each.end_s - each.start_s) / 2
            ):
                return YES
            if each.label == found.label and shared_s > length_s / 2:
                return NO if each.rejects else UNSURE
        return None

    def unrejected(self, recording: str, detections: list[Detection]) -> list[Detection]:
        if not self.within(recording):
            return detections
        return [found for found in detections if self.answer(recording, found) != NO]
