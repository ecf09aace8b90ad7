"""Detection histories for occupancy models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wingbeat.batch.collection import Found, tally_sites
from wingbeat.core.errors import WingbeatError
from wingbeat.formats import unmarked
from wingbeat.formats.results import Row
from wingbeat.batch.old_tally import detection_history

Table = tuple[Sequence[str], list[Row]]


@dataclass(frozen=True)
class Occasions:
    days: int = 1
    start_hour: int = 0

    def __post_init__(self) -> None:
        if not (1 <= self.days <= 366 and 0 <= self.start_hour < 24):
            raise WingbeatError(
                "An occasion lasts from 1 to 366 days, and starts at an hour from 0 to 23."
            )


def histories(
    found: Found, labels: Sequence[str] | None, occasions: Occasions, notes: list[str]
) -> Iterator[tuple[str, Table, Table]]:
    """Yield each label, or each that was detected, with its table and that of the occasions."""
    sites = tally_sites(found)
    if not any(site.seconds_by_hour for site in sites.values()):
        raise WingbeatError(
            "No recording has a known time, so there are no occasions. See 'wingbeat inspect'."
        )
    if undated := sum(site.undated for site in sites.values()):
        notes.append(f"{undated:,} recording(s) have no known time, and are left out.")
    positions = {name: site.position for name, site in sites.items()}
    for label in labels or sorted({label for site in sites.values() for label in site.found}):
        own = detection_history(
            sites, label, days=occasions.days, day_starts_hour=occasions.start_hour
        )
        starts: list[Row] = [
            (n, start.isoformat("T", "minutes")) for n, start in enumerate(own.starts, 1)
        ]
        yield (
            label,
            unmarked.table(own.detected, own.effort_h, positions),
            (("occasion", "start"), starts),
        )
