"""What to review next."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from wingbeat.batch.collection import Collection
from wingbeat.batch.run_tables import Counted
from wingbeat.batch.similar import most_alike
from wingbeat.core.errors import WingbeatError
from wingbeat.core.events import Detection
from wingbeat.core.verdicts import LONGEST_REVIEWED_S, Verdict
from wingbeat.project.clock import later_by
from wingbeat.review.audit import audit_queue
from wingbeat.review.clips import ClipScores, Item, clip_scores
from wingbeat.batch.old_judged import Judged

QUEUES = {
    "best": "Best first",
    "daily": "Best for each site and day, until confirmed",
    "learn": "Most informative for retraining",
    "audit": "Random audit, for calibration",
    "similar": "Similar to this one",
}
_SIMILAR, _CANDIDATES = 200, 5000


class Queues:
    """Reads the collection once. Each call then heeds the verdicts that it is given."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self._clips: dict[str, ClipScores] = {}
        self._alike: dict[tuple[str, float], list[Item]] = {}

    @cached_property
    def detections(self) -> dict[str, list[tuple[Counted, Detection]]]:
        """By label, best first."""
        by_label: dict[str, list[tuple[Counted, Detection]]] = {}
        for recording, events in self.collection.found(rejected=True):
            for found in events:
                by_label.setdefault(found.label, []).append((recording, found))
        return {k: sorted(own, key=lambda pair: -pair[1].score) for k, own in by_label.items()}

    def clips(self, label: str) -> ClipScores:
        if label not in self.collection.scan_rule.thresholds:
            raise WingbeatError(
                f"The model has no class {label!r}. Draw labels of it, and retrain."
            )
        if label not in self._clips:
            self._clips[label] = clip_scores(self.collection, label)
        return self._clips[label]

    def best(self, label: str, verdicts: list[Verdict]) -> Iterator[Item]:
        judged = Judged(verdicts)
        for recording, found in self.detections.get(label, []):
            if not judged.answer(recording.key, found):
                end_s = min(found.end_s, found.start_s + LONGEST_REVIEWED_S)
                yield Item(recording, round(found.start_s, 4), round(end_s, 4), label, found.score)

    def daily(self, label: str, verdicts: list[Verdict]) -> Iterator[Item]:
        known = self.collection.by_key
        settled = {
            _day(known[v.recording], v.start_s)
            for v in verdicts
            if v.heard == label and v.recording in known
        }
        for item in self.best(label, verdicts):
            if (day := _day(item.recording, item.start_s)) not in settled:
                settled.add(day)  # if it is rejected, the next call offers the runner-up
                yield item

    def audit(self, label: str, verdicts: list[Verdict]) -> Iterator[Item]:
        return audit_queue(self.clips(label), verdicts)

    def learn(self, label: str, verdicts: list[Verdict]) -> Iterator[Item]:
        """Clips that the model is least sure of, in recordings that have taught it nothing yet."""
        clips, judged = self.clips(label), Judged(verdicts)
        doubt = np.abs(_logit(clips.scores) - _logit(self.collection.rule.thresholds[label]))
        rows = (
            np.argpartition(doubt, min(_CANDIDATES, len(doubt) - 1))[:_CANDIDATES]
            if len(doubt)
            else doubt
        )
        turns = Counter(each.recording for each in verdicts if each.label == label)
        later: list[tuple[float, int, Item]] = []
        for row in sorted(rows.tolist(), key=doubt.__getitem__):
            if _is_open(item := clips.item(row), judged):
                turns[item.recording.key] += 1
                later.append((doubt[row] + turns[item.recording.key] - 1, len(later), item))
        return (self._narrowed(item) for *_, item in sorted(later))

    def similar(self, label: str, verdicts: list[Verdict], like: Item) -> Iterator[Item]:
        if (key := (like.recording.key, like.start_s)) not in self._alike:
            span_s = like.start_s, like.end_s
            matches = most_alike(self.collection, like.recording, span_s, _SIMILAR)
            self._alike[key] = [
                Item(m.recording, m.start_s, m.end_s, "", m.similarity) for m in matches
            ]
        judged = Judged(verdicts)
        return (
            own for item in self._alike[key] if _is_open(own := replace(item, label=label), judged)
        )

    def _narrowed(self, item: Item) -> Item:
        """A yes then teaches where the sound is, and not only that it is near."""
        column = [self.collection.facts.labels.index(item.label)]
        pieces = list(self.collection.scores(item.recording, column))
        step_s, values = pieces[0].step_s, np.concatenate([piece.values[:, 0] for piece in pieces])
        first = round(item.start_s / step_s)
        loud = np.flatnonzero(
            values[first : max(first + 1, round(item.end_s / step_s))] >= item.score / 2
        )
        if not len(loud):
            return item
        end_s = min(item.end_s, round(float(first + loud[-1] + 1) * step_s, 4))
        return replace(item, start_s=round(float(first + loud[0]) * step_s, 4), end_s=end_s)


def _is_open(item: Item, judged: Judged) -> bool:
    return not any(
        item.label in (each.label, each.heard)
        and min(each.end_s, item.end_s) > max(each.start_s, item.start_s)
        for each in judged.within(item.recording.key)
    )


def _day(recording: Counted, seconds: float) -> tuple[str, object]:
    return recording.site, later_by(recording.start, seconds).date() if recording.start else None


def _logit(scores: np.ndarray | float) -> np.ndarray:
    bounded = np.clip(scores, 1e-4, 1 - 1e-4)
    return np.asarray(np.log(bounded / (1 - bounded)))
