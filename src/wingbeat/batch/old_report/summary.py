"""Everything that a report says of a collection, gathered in one pass."""

from collections import Counter
from dataclasses import dataclass, field

from wingbeat.batch.collection import Collection, Found, tally_sites
from wingbeat.batch.run_tables import Counted
from wingbeat.core.events import Detection
from wingbeat.core.verdicts import YES, Verdict
from wingbeat.review.audit import audited_labels, calibration
from wingbeat.review.clips import clip_scores
from wingbeat.batch.old_calibration import Operating
from wingbeat.batch.old_judged import Judged
from wingbeat.batch.old_tally import SiteTally


@dataclass(frozen=True)
class Example:
    recording: Counted
    detection: Detection
    is_confirmed: bool


@dataclass
class Summary:
    """``found`` leaves out what was rejected. ``audited`` is at the thresholds in use."""

    collection: Collection
    verdicts: list[Verdict]
    sites: dict[str, SiteTally] = field(default_factory=dict)
    found: Counter[str] = field(default_factory=Counter)
    confirmed: Counter[str] = field(default_factory=Counter)
    examples: dict[str, Example] = field(default_factory=dict)
    audited: dict[str, tuple[int, Operating | None]] = field(default_factory=dict)

    @property
    def recorded_h(self) -> float:
        return sum(site.recorded_s for site in self.sites.values()) / 3600

    @property
    def undated(self) -> int:
        return sum(site.undated for site in self.sites.values())

    @property
    def labels(self) -> list[str]:
        """The commonest first."""
        return sorted(self.found, key=lambda label: (-self.found[label], label))


def summarise(collection: Collection) -> Summary:
    summary = Summary(collection, collection.verdicts())
    summary.sites = tally_sites(_watched(collection.found(), summary))
    for site in summary.sites.values():
        summary.found.update(site.found)
    for label in audited_labels(collection, summary.verdicts):
        own = calibration(clip_scores(collection, label), summary.verdicts, wanted=0.9)
        summary.audited[label] = own.reviewed, own.at(collection.rule.thresholds[label])
    return summary


def _watched(found: Found, summary: Summary) -> Found:
    """A label's example is its best confirmed detection, or else its best."""
    judged, ranks = Judged(summary.verdicts), dict[str, float]()
    for recording, events in found:
        is_reviewed = bool(judged.within(recording.key))
        for each in events:
            if is_confirmed := is_reviewed and judged.answer(recording.key, each) == YES:
                summary.confirmed[each.label] += 1
            if (rank := each.score + is_confirmed) > ranks.get(each.label, 0):
                ranks[each.label], summary.examples[each.label] = (
                    rank,
                    Example(recording, each, is_confirmed),
                )
        yield recording, events
