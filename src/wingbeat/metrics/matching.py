"""Pairing labelled events with detected ones."""

from collections.abc import Iterator, Sequence

from wingbeat.core.recording import Span


def overlaps(spans: Sequence[Span], others: Sequence[Span]) -> Iterator[tuple[int, int]]:
    """Yield the indices of every span and other span that meet, in one sweep through time.

    >>> list(overlaps([(0, 1), (4, 6)], [(5, 7)]))
    [(1, 0)]
    """
    starts = [(span[0], False, index) for index, span in enumerate(spans)]
    starts += [(span[0], True, index) for index, span in enumerate(others)]
    open_spans: list[int] = []
    open_others: list[int] = []
    for start_s, is_other, index in sorted(starts):
        if is_other:
            open_spans = [i for i in open_spans if spans[i][1] >= start_s]
            yield from ((i, index) for i in open_spans)
            open_others.append(index)
        else:
            open_others = [j for j in open_others if others[j][1] >= start_s]
            yield from ((index, j) for j in open_others)
            open_spans.append(index)


def match_events(
    labelled: Sequence[Span], detected: Sequence[Span], *, min_iou: float = 0.3
) -> list[tuple[int, int]]:
    """Pair labelled and detected events one to one, best first, by intersection over union.

    A label on a single moment has no length to share, so any event that holds it will do.
    """
    candidates = []
    for i, j in overlaps(labelled, detected):
        start_s, end_s = labelled[i]
        detected_start_s, detected_end_s = detected[j]
        shared_s = min(end_s, detected_end_s) - max(start_s, detected_start_s)
        union_s = max(end_s, detected_end_s) - min(start_s, detected_start_s)
        candidates.append((shared_s / union_s if end_s > start_s else min_iou, i, j))
    pairs: dict[int, int] = {}
    matched = set()
    for iou, i, j in sorted(candidates, reverse=True):
        if iou >= min_iou and i not in pairs and j not in matched:
            pairs[i] = j
            matched.add(j)
    return sorted(pairs.items())
