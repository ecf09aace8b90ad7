"""The audit: a random sample from every band of scores, and the calibration that follows."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wingbeat.batch.collection import Collection
from wingbeat.core.verdicts import Stratum, Verdict
from wingbeat.review.clips import ClipScores, Item
from wingbeat.batch.old_calibration import Calibration, audited_bands, band_edges, calibrate

_LOWEST_BAND_TURNS = 3  # it is by far the largest, and recall hangs on it


def audit_queue(clips: ClipScores, verdicts: list[Verdict]) -> Iterator[Item]:
    """Take the bands in turn. Wherever the reviewer stops, each band has had a fair sample."""
    edges, bands = _bands(clips)
    key, lottery = clips.collection.model_key, clips.lottery("audit")
    own = audit_verdicts(clips.collection, verdicts, clips.label)
    done, turns = (
        {(each.recording, each.start_s) for each in own},
        Counter(v.stratum.low for v in own if v.stratum),
    )

    def drawn(band: int) -> Iterator[Item]:
        rows = np.flatnonzero(bands == band)
        items = (
            clips.item(row, Stratum(key, edges[band], len(rows)))
            for row in rows[np.argsort(lottery[rows])]
        )
        return (item for item in items if (item.recording.key, item.start_s) not in done)

    waiting = {low: drawn(band) for band, low in enumerate(edges)}
    rng = np.random.default_rng(len(own))
    while waiting:
        # Ties fall at random, so that the order does not give a clip's score away.
        low = min(
            rng.permutation(list(waiting)).tolist(),
            key=lambda low: turns[low] // (1 if low else _LOWEST_BAND_TURNS),
        )
        turns[low] += 1
        if item := next(waiting[low], None):
            yield item
        else:
            del waiting[low]


def audit_verdicts(collection: Collection, verdicts: list[Verdict], label: str) -> list[Verdict]:
    """The latest on each clip that is still in the collection."""
    own = (
        v
        for v in verdicts
        if v.label == label and v.stratum and v.stratum.model == collection.model_key
    )
    return list(
        {(v.recording, v.start_s): v for v in own if v.recording in collection.by_key}.values()
    )


def audited_labels(collection: Collection, verdicts: list[Verdict]) -> list[str]:
    return sorted(
        {v.label for v in verdicts if v.stratum and v.stratum.model == collection.model_key}
    )


def calibration(clips: ClipScores, verdicts: list[Verdict], wanted: float) -> Calibration:
    edges, bands = _bands(clips)
    sizes = dict(zip(edges, np.bincount(bands, minlength=len(edges)).tolist(), strict=True))
    own = audit_verdicts(clips.collection, verdicts, clips.label)
    return calibrate(clips.label, audited_bands(own, sizes), wanted)


def _bands(clips: ClipScores) -> tuple[list[float], NDArray[np.intp]]:
    edges = band_edges(clips.collection.own_thresholds[clips.label])
    return edges, np.searchsorted(edges, clips.scores, "right") - 1
