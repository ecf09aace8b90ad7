"""Every file met, with its outcome, its site and its time, and with copies counted once."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from wingbeat.audio.listing import InputFile
from wingbeat.batch.job import FileResult
from wingbeat.formats.deployments import Deployment
from wingbeat.project.placing import Placement, Unplaced, place_all
from wingbeat.batch.old_effort import SiteEffort, Stretch, effort_by_site

READ, REFUSED, SKIPPED, WAITING = "read", "refused", "skipped", "waiting"
CLOCK_UNSET = "has a clock that was never set, so its time is unknown"

_COPY_MARK = re.compile(r"(?i)\(\d+\)|\bcopy\b|back[ _-]?up|\bkopie\b|\bcopie\b")
_GONE = "is no longer there, but its results are kept"


@dataclass(slots=True)
class Recording:
    """``result`` is None for a file that was skipped or is still waiting. One that ``is_gone`` was
    scanned earlier and has since been moved, deleted or unplugged.
    """

    listed: InputFile
    result: FileResult | None
    is_gone: bool = False
    placement: Placement | None = None
    copy_of: str | None = None

    @property
    def file(self) -> str:
        return self.listed.name

    @property
    def outcome(self) -> str:
        if self.result is None:
            return SKIPPED if self.listed.skipped else WAITING
        return REFUSED if self.result.problem else READ

    @property
    def counts(self) -> bool:
        return self.placement is not None and self.copy_of is None

    @property
    def cause(self) -> str | None:
        """Why it was not read, or else what the user should know of it."""
        if self.result is None or self.result.problem:
            return self.result.problem if self.result else self.listed.skipped
        notes = [*self.result.notes, *(self.placement.conflicts if self.placement else ())]
        notes += [CLOCK_UNSET] * self.result.provenance.clock_unset + [_GONE] * self.is_gone
        if self.copy_of:
            notes.append(f"has the same bytes as {self.copy_of}, so it counts only there")
        return "; ".join(notes) or None

    def facts(self) -> dict[str, str | float | None]:
        """What `inspect` and recordings.csv give; None where it is unknown."""
        result, place = self.result or _NOTHING, self.placement or _NOWHERE
        start, position = place.start, place.position or (None, None)
        return {
            "file": self.listed.name,
            "outcome": self.outcome,
            "cause": self.cause,
            "duration_s": result.duration_s and round(result.duration_s, 6),
            "sample_rate": result.rate_hz,
            "channels": result.channels,
            "start_utc": _utc_text(start) if start and start.tzinfo else None,
            "device_id": result.provenance.device_id,
            "start_local": start.isoformat() if start else None,
            "site": place.site or None,
            "site_from": place.site_from or None,
            "latitude": position[0],
            "longitude": position[1],
            "recorded_s": 0 if self.copy_of else result.recorded_s and round(result.recorded_s, 6),
        }


_NOTHING, _NOWHERE = FileResult(""), Placement("", "", None, None)


class Originals:
    """The same bytes under names that state different times are not taken for one recording."""

    def __init__(self) -> None:
        self._files: dict[str, dict[datetime | None, str]] = {}

    def copied_by(self, file: str, result: FileResult) -> str | None:
        """Give the earlier file of which this is a copy, or else remember it."""
        if not result.digest:
            return None
        known, start = self._files.setdefault(result.digest, {}), result.provenance.start
        first = known.get(start) or known.get(None) if start else next(iter(known.values()), None)
        if first is None:
            known[start] = file
        return first


def complete(recordings: list[Recording], deployments: Sequence[Deployment]) -> list[Recording]:
    """Place those that were read, mark the copies, and sort them by name."""
    read = [(each, each.result) for each in recordings if each.result and not each.result.problem]
    unplaced = [Unplaced(e.listed.location, e.listed.folder, own.provenance) for e, own in read]
    for (each, _), placement in zip(read, place_all(unplaced, deployments), strict=True):
        each.placement = placement
    counts, originals = Counter(result.digest for _, result in read), Originals()
    twins = [pair for pair in read if counts[pair[1].digest] > 1]
    for each, result in sorted(twins, key=lambda pair: _unlikeness_to_an_original(pair[0])):
        each.copy_of = originals.copied_by(each.file, result)
    return sorted(recordings, key=lambda each: (each.listed.name, each.is_gone))


def site_efforts(recordings: Sequence[Recording]) -> list[SiteEffort]:
    return effort_by_site(
        Stretch(place.site, place.start, own.duration_s or 0, own.recorded_s or 0)
        for each in recordings
        if not each.copy_of and (place := each.placement) and (own := each.result)
    )


def _unlikeness_to_an_original(each: Recording) -> tuple[bool, bool, bool, int, int, str]:
    place, name = each.placement or _NOWHERE, each.listed.name
    unplaced = place.site_from != "deployments"
    return each.is_gone, unplaced, not place.start, len(_COPY_MARK.findall(name)), len(name), name


def _utc_text(moment: datetime) -> str:
    text = moment.astimezone(UTC).replace(tzinfo=None).isoformat()
    return (text.rstrip("0") if "." in text else text) + "Z"
