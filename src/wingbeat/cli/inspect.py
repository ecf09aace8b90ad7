"""``wingbeat inspect``."""

import json
import sys
from collections import Counter
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from wingbeat.cli.scanning import Deployments, Paths, Scan, Workers, executor_for, say_site_sources
from wingbeat.cli.terminal import EXIT_SOME_REFUSED, columns, duration, progress_bars, say
from wingbeat.core.wording import counted, some

if TYPE_CHECKING:
    from wingbeat.batch.catalogue import Recording

_GAPS_SHOWN = 5


def inspect(
    paths: Paths,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines, not CSV.")] = False,
    deployments: Deployments = None,
    workers: Workers = None,
) -> None:
    """See what a scan would meet: each file's outcome, time and site."""
    from wingbeat.batch.scan import inspect_files
    from wingbeat.formats.results import CsvRows

    listing = Scan(paths, needs_audio=False).listing
    with progress_bars() as bars:
        found = inspect_files(listing, deployments, executor_for(workers), bars.share("Reading"))
    if as_json:
        sys.stdout.writelines(json.dumps(each.facts()) + "\n" for each in found)
    else:
        rows = CsvRows(sys.stdout, list(found[0].facts()))
        rows.write(list(each.facts().values()) for each in found)
    sys.stdout.flush()
    outcomes = Counter(each.outcome for each in found)
    say(f"{counted(len(found), 'file')}: {', '.join(f'{n:,} {k}' for k, n in outcomes.items())}.")
    _say_sites(found)
    _say_troubles(found)
    raise typer.Exit(EXIT_SOME_REFUSED if outcomes["refused"] or listing.unsearched else 0)


def _say_sites(recordings: list["Recording"]) -> None:
    from wingbeat.batch.catalogue import site_efforts
    from wingbeat.survey.effort import length_s

    sites = site_efforts(recordings)
    rows = [
        (
            *(own.site, f"{own.recordings:,}", duration(own.recorded_s)),
            *(_minute(own.first), _minute(own.last), f"{own.undated:,}", f"{len(own.gaps):,}"),
        )
        for own in sites
    ]
    if rows:
        say(columns([("site", "recordings", "recorded", "from", "to", "undated", "gaps"), *rows]))
    say_site_sources(recordings)
    for own in sites:
        for gap in sorted(own.gaps, key=length_s, reverse=True)[:_GAPS_SHOWN]:
            start, end = map(_minute, gap)
            say(f"Gap at {own.site}: {duration(length_s(gap))}, from {start} to {end}.")


def _say_troubles(recordings: list["Recording"]) -> None:
    found: dict[str, list[str]] = {}
    for each in recordings:
        if not (each.result and each.placement):
            continue
        start = each.placement.start
        kinds = {
            "clock never set": each.result.provenance.clock_unset,
            "time without a zone (give one in a deployments table)": start and not start.tzinfo,
            "at odds with the deployments": each.placement.conflicts,
            "copy, counted once": each.copy_of,
        }
        for kind in [*each.result.troubles, *(kind for kind, holds in kinds.items() if holds)]:
            found.setdefault(kind, []).append(each.placement.site)
    for kind, sites in found.items():
        places = some([f"{site} ({n:,})" for site, n in Counter(sites).most_common()])
        say(f"{kind[0].upper()}{kind[1:]}: {counted(len(sites), 'recording')}, at {places}.")


def _minute(moment: datetime | None) -> str:
    return moment.isoformat(" ", "minutes") if moment else "-"
