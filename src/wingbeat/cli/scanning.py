"""What ``detect`` and ``classify`` share: their options, and telling the user about each file."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wingbeat.cli.terminal import EXIT_SOME_REFUSED, Bars, counted, duration, say
from wingbeat.core.errors import WingbeatError

if TYPE_CHECKING:
    from wingbeat.batch.scan import FileResult
    from wingbeat.models.manifest import EventRule
    from wingbeat.models.model import Model

Paths = Annotated[
    list[Path],
    typer.Argument(readable=False, help="Recordings, or folders of them."),
]
Workers = Annotated[
    int | None, typer.Option(min=1, max=61, help="Cores to use. The default is all of them.")
]

_NOTES_SHOWN = 10


class Scan:
    """Finds the files, and keeps the totals for the summary."""

    def __init__(self, paths: list[Path]) -> None:
        from wingbeat.batch.files import find_audio

        self._started_s = time.perf_counter()
        found = find_audio(paths)
        if not found.files:
            raise WingbeatError("\n".join(found.problems))
        for problem in found.problems:
            say(f"Skipped: {problem}")
        self.files = found.files
        self._unsearched = len(found.problems)
        self._refused = self._marked = 0
        self._audio_s = 0.0

    def results(
        self, model: "Model", rule: "EventRule", workers: int | None, bars: Bars
    ) -> Iterator["FileResult"]:
        from wingbeat.batch.scan import scan_files

        on_progress = bars.share("Scanning")
        for result in scan_files(self.files, model, rule, workers=workers, on_progress=on_progress):
            self._audio_s += result.duration_s or 0
            if result.problem:
                self._refused += 1
                say(f"Refused: {result.problem}")
            if result.notes:
                self._marked += 1
                if self._marked <= _NOTES_SHOWN:
                    say(f"Note: {result.file} {'; '.join(result.notes)}.")
            yield result

    def summarise(self, model: "Model") -> None:
        say(
            f"Scanned {counted(len(self.files) - self._refused, 'recording')} "
            f"({duration(self._audio_s)}) with {model.name} "
            f"in {duration(time.perf_counter() - self._started_s)}."
        )
        if self._marked > _NOTES_SHOWN:
            say(f"{self._marked:,} have a note; 'detect --output' lists all in recordings.csv.")
        if self._refused:
            say(f"{counted(self._refused, 'file')} could not be scanned; the causes are above.")

    def exit(self) -> None:
        raise typer.Exit(EXIT_SOME_REFUSED if self._refused or self._unsearched else 0)
