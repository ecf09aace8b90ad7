"""Scanned recordings with what reviewers said of them: a run folder, or a project on a server."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection as Several
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wingbeat.batch.run_settings import RunModel
from wingbeat.batch.run_tables import Counted
from wingbeat.core.events import Detection
from wingbeat.core.signals import Audio, Scores
from wingbeat.core.verdicts import Verdict
from wingbeat.inference.events import EDGE_SCORE, find_events
from wingbeat.inference.packed_scores import unpack_scores
from wingbeat.inference.species import Allowed, Species, keep_allowed
from wingbeat.models.manifest import EventRule, Manifest
from wingbeat.models.model import Model
from wingbeat.batch.old_judged import Judged
from wingbeat.batch.old_tally import SiteTally

Found = Iterator[tuple[Counted, list[Detection]]]


class Collection(ABC):
    """``scan_rule`` gave the stored detections. ``chosen`` are thresholds set since, by label."""

    name: str
    recordings: Sequence[Counted]
    facts: RunModel
    scan_rule: EventRule
    species: Species
    chosen: dict[str, float]

    @property
    @abstractmethod
    def model(self) -> Model: ...

    @abstractmethod
    def verdicts(self) -> list[Verdict]:
        """Those that stand, oldest first."""

    @abstractmethod
    def add_verdict(self, verdict: Verdict) -> None: ...

    @abstractmethod
    def choose_thresholds(self, thresholds: dict[str, float]) -> None:
        """Replace ``chosen``."""

    @abstractmethod
    def packed_scores(self, recording: Counted) -> bytes: ...

    @abstractmethod
    def stored_detections(self, recording: Counted) -> list[Detection]: ...

    @abstractmethod
    def embeddings(self, recording: Counted) -> NDArray[np.float16] | None:
        """Give ``[window, dimension]``, if they were kept."""

    @abstractmethod
    def cut(
        self, recording: Counted, spans_s: Sequence[tuple[float, float]]
    ) -> Iterator[tuple[int, Audio]]:
        """Yield each span's place and its audio. Raises AudioError."""

    @property
    def rule(self) -> EventRule:
        return replace(self.scan_rule, thresholds=self.scan_rule.thresholds | self.chosen)

    @property
    def own_thresholds(self) -> dict[str, float]:
        """Those from before any were chosen."""
        return self.scan_rule.thresholds

    @property
    def manifest(self) -> Manifest:
        return self.model.manifest

    @property
    def model_key(self) -> str:
        """Ties audits and thresholds to the model. Its letter keeps it text in a spreadsheet."""
        return "m" + self.facts.sha256[:16]

    @cached_property
    def by_key(self) -> dict[str, Counted]:
        return {each.key: each for each in self.recordings}

    def allowed(self, recording: Counted) -> Allowed:
        return self.species.allowed(lambda: self.model, recording.position, recording.start)

    def scores(self, recording: Counted, columns: Several[int] | None = None) -> Iterator[Scores]:
        own = self.facts
        return unpack_scores(
            self.packed_scores(recording), own.labels, own.hop, own.rate_hz, columns
        )

    def found(self, rule: EventRule | None = None, *, rejected: bool = False) -> Found:
        """Yield each recording's detections, without those that a reviewer rejected."""
        rule, scanned = rule or self.rule, self.scan_rule.thresholds
        judged, columns = (
            Judged([] if rejected else self.verdicts()),
            {k: n for n, k in enumerate(self.facts.labels)},
        )
        laxer = {label for label, own in rule.thresholds.items() if own < scanned[label]}
        stricter = {label for label, own in rule.thresholds.items() if own > scanned[label]}
        recut = {label for label in stricter if scanned[label] < EDGE_SCORE}
        for recording in self.recordings:
            events = self.stored_detections(recording)
            if stricter:
                events = [each for each in events if each.score >= rule.thresholds[each.label]]
            # Scores are read only for the classes whose events a new threshold can change.
            if again := laxer or (recut and recut & {each.label for each in events}):
                again = again | recut & {each.label for each in events}
                only = [columns[label] for label in again] if len(again) < len(columns) else None
                fresh = find_events(self.scores(recording, only), rule)
                events = sorted([*(each for each in events if each.label not in again), *fresh])
            if events:
                events = judged.unrejected(
                    recording.key, keep_allowed(events, self.allowed(recording))
                )
            yield recording, events


def tally_sites(found: Found) -> dict[str, SiteTally]:
    sites: dict[str, SiteTally] = defaultdict(SiteTally)
    for own, events in found:
        sites[own.site].add(own.start, own.position, own.duration_s, own.recorded_s, events)
    return dict(sorted(sites.items()))
