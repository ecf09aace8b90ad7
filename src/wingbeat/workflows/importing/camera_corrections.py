"""Letting a camera's later results correct its earlier ones, so that no event counts twice."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

from wingbeat.core.events import Detection
from wingbeat.core.recording import Span
from wingbeat.core.verdicts import WITHDRAWN, YES, Verdict
from wingbeat.formats.result_sheet import UNNAMED_AUTHOR, Answer
from wingbeat.project.file_result import FileResult
from wingbeat.project.folder.records import JournalRecord
from wingbeat.project.folder.store import FolderStore

CAMERA_VERDICT = "camera-"
"""Begins the id of a verdict that came with a camera's results. No import changes any other."""

_Stretch = Detection | Answer | Verdict


def drop_corrected_detections(
    store: FolderStore, record: JournalRecord, spans_s: Sequence[Span], new: Sequence[Detection]
) -> None:
    """Take out of a stored result what lies in ``spans_s`` and is not among the ``new``."""
    assert record.set_id
    is_restated = _overlaps_any(spans_s)
    stated = {(*_identity(found), f"{found.score:.4f}") for found in new}
    stored = store.detections_of(record.set_id, record.digest) or []
    kept = [
        found
        for found in stored
        if not is_restated(found) or (*_identity(found), f"{found.score:.4f}") in stated
    ]
    if len(kept) < len(stored):
        store.append(record, FileResult("", detections=kept))


def corrected_verdicts(
    logged: Sequence[Verdict], spans_s: Sequence[Span], new: Sequence[Answer], time: str
) -> list[Verdict]:
    """Withdraw one camera's imported verdicts that are no longer stated, or state them again."""
    is_restated = _overlaps_any(spans_s)
    stated = set(map(_identity, new))
    latest = {_identity(item): item for item in logged if item.id.startswith(CAMERA_VERDICT)}
    changes = []
    for identity, verdict in latest.items():
        if verdict.answer == YES and identity not in stated and is_restated(verdict):
            changes.append(replace(verdict, answer=WITHDRAWN, author=UNNAMED_AUTHOR, time=time))
    for answer in new:
        last = latest.get(_identity(answer))
        if last and last.answer == WITHDRAWN and last.author == UNNAMED_AUTHOR:
            # Withdrawing is final, so it needs a new id.
            changes.append(
                replace(last, id=f"{last.id}0", answer=YES, author=answer.author, time=time)
            )
    return changes


def _overlaps_any(spans_s: Sequence[Span]) -> Callable[[_Stretch], bool]:
    in_order = sorted(spans_s)
    starts_s = [start_s for start_s, _ in in_order]
    reached_s = list(accumulate((end_s for _, end_s in in_order), max))

    def overlaps(stretch: _Stretch) -> bool:
        begun = bisect_left(starts_s, stretch.end_s)
        return begun > 0 and reached_s[begun - 1] > stretch.start_s

    return overlaps


def _identity(stretch: _Stretch) -> tuple[float, float, str]:
    return round(stretch.start_s, 2), round(stretch.end_s, 2), stretch.label
