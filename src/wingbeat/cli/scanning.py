"""What the commands that read many files share: their options, and telling the user of each."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wingbeat.cli.terminal import EXIT_SOME_REFUSED, Bars, duration, say
from wingbeat.core.errors import WingbeatError
from wingbeat.core.wording import counted

if TYPE_CHECKING:
    from wingbeat.batch.catalogue import Recording
    from wingbeat.batch.executor import Executor
    from wingbeat.batch.job import FileResult, Job
    from wingbeat.models.model import Model

Paths = Annotated[list[str], typer.Argument(help="Recordings, or folders of them; or s3:// URLs.")]
Workers = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Cores to use. The default is all of them.")
]
Deployments = Annotated[
    str | None,
    typer.Option(
        metavar="TABLE", help="Sites and time zones. The default is PATH/deployments.csv."
    ),
]

SpeciesNames = Annotated[
    list[str] | None,
    typer.Option(
        "--species",
        metavar="NAME",
        help="Only this class, or those in a .txt file; may be repeated.",
    ),
]
RangeThreshold = Annotated[
    float | None,
    typer.Option(
        help="How likely BirdNET must find a bird at that place and week: 0.03. 0 is off."
    ),
]
_NOTES_SHOWN, _REFUSALS_SHOWN = 10, 100
_SITE_SOURCES = {
    "deployments": "the deployments table",
    "device": "the recorder's id",
    "folder": "the folder's name",
}


def executor_for(workers: int | None, cluster: str | None = None) -> "Executor":
    """Even one worker is a process of its own, so that no file can take the command down."""
    from wingbeat.batch.cluster import DaskCluster
    from wingbeat.batch.pool import ProcessPool
    from wingbeat.core.runtime import available_cores

    return DaskCluster(cluster) if cluster else ProcessPool(workers or available_cores())


def say_site_sources(recordings: Sequence["Recording"]) -> None:
    sources = Counter(each.placement.site_from for each in recordings if each.placement)
    parts = [f"{_SITE_SOURCES[name]} for {count:,}" for name, count in sources.most_common()]
    if parts:
        say(f"The site comes from {', and from '.join(parts)}.")


class Scan:
    """Finds the files, and keeps the totals for the summary."""

    def __init__(self, paths: list[str], *, needs_audio: bool = True) -> None:
        from wingbeat.audio.listing import list_files

        self._started_s = time.perf_counter()
        self.listing = list_files(paths)
        skipped = [each for each in self.listing.files if each.skipped]
        if not (self.listing.recordings if needs_audio else self.listing.files):
            causes = [f"{each.name} {each.skipped}." for each in skipped[:_NOTES_SHOWN]]
            raise WingbeatError("\n".join(self.listing.problems + causes))
        for problem in self.listing.problems if needs_audio else self.listing.unsearched:
            say(f"Skipped: {problem}")
        self._skipped = len(skipped)
        self._read = self._refused = self._marked = 0
        self._audio_s = 0.0

    def results(self, job: "Job", executor: "Executor", bars: Bars) -> Iterator["FileResult"]:
        from wingbeat.batch.executor import in_order

        files = self.listing.recordings
        for result in in_order(executor(job, files, bars.share("Scanning"))):
            self.count(result)
            self.note(str(result.file), "; ".join(result.notes))
            yield result

    def count(self, result: "FileResult") -> None:
        self._audio_s += result.duration_s or 0
        self._read += not result.problem
        self._refused += bool(result.problem)
        if result.problem and self._refused <= _REFUSALS_SHOWN:
            say(f"Refused: {result.problem}")

    def note(self, file: str, words: str | None) -> None:
        self._marked += bool(words)
        if words and self._marked <= _NOTES_SHOWN:
            say(f"Note: {file} {words}.")

    def summarise(self, model: "Model", *, listed_in: Path | None = None) -> None:
        say(
            f"Scanned {counted(self._read, 'recording')} ({duration(self._audio_s)}) with "
            f"{model.name} in {duration(time.perf_counter() - self._started_s)}."
        )
        others = {
            "could not be scanned": self._refused,
            "had a note": self._marked * (self._marked > _NOTES_SHOWN),
            "had no audio to scan, or lay hidden or in a waste bin": self._skipped,
        }
        if parts := [f"{counted(n, 'file')} {words}" for words, n in others.items() if n]:
            where = listed_in or "'wingbeat inspect'"
            say(f"{'; '.join(parts)}. Each is in {where}.")

    def exit(self) -> None:
        raise typer.Exit(EXIT_SOME_REFUSED if self._refused or self.listing.problems else 0)
