"""Running a model over many recordings, on every core, whatever state they are in."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from wingbeat.audio.source import open_audio
from wingbeat.batch.files import find_audio
from wingbeat.batch.pool import Report, map_in_processes
from wingbeat.core.errors import WingbeatError, WingbeatWarning
from wingbeat.core.events import Detection
from wingbeat.core.signals import Scores
from wingbeat.inference.best_label import Classification, LabelTally
from wingbeat.inference.events import find_events
from wingbeat.inference.pipeline import stream_scores
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import Model
from wingbeat.models.registry import ModelLike, load_model
from wingbeat.runtime import available_cores

# Less than this is scanned before a worker process could start.
_BYTES_WORTH_A_PROCESS = 2 << 20


@dataclass(frozen=True)
class FileResult:
    """One recording's outcome: ``problem`` if it was refused, and otherwise the rest."""

    file: Path
    problem: str | None = None
    notes: list[str] = field(default_factory=list)
    duration_s: float | None = None
    rate_hz: int | None = None
    detections: list[Detection] = field(default_factory=list)
    best: Classification | None = None


def scan(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    model: ModelLike | None = None,
    *,
    threshold: float | None = None,
    workers: int = 1,
) -> Iterator[FileResult]:
    """Yield a result for each recording in the files and folders given, in name order.

    A bad file gives a result with a ``problem``, and the scan goes on. More than one worker
    starts processes, so a script that asks for them needs ``if __name__ == "__main__":``.
    """
    found = find_audio(map(Path, [paths] if isinstance(paths, str | PathLike) else paths))
    for problem in found.problems:
        warnings.warn(problem, WingbeatWarning, stacklevel=2)
    loaded = load_model(model)
    return scan_files(found.files, loaded, loaded.rule.with_threshold(threshold), workers=workers)


def scan_files(
    files: list[Path],
    model: Model,
    rule: EventRule,
    *,
    workers: int | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Iterator[FileResult]:
    """Share files among processes, or the tiles of a few files among threads."""
    workers = workers or available_cores()
    sizes = {file: _size_bytes(file) for file in files}
    total = sum(sizes.values())
    # More processes than this would only wait for the one with the largest file.
    processes = min(workers, round(total / max(sizes.values(), default=1)))
    if total < _BYTES_WORTH_A_PROCESS:
        processes = 1
    job = _ScanJob(model, rule, threads=workers // max(1, processes), total_bytes=total)
    return map_in_processes(
        job, files, processes=processes, on_progress=on_progress, on_crash=_crashed
    )


@dataclass(frozen=True)
class _ScanJob:
    model: Model
    rule: EventRule
    threads: int
    total_bytes: int

    def __call__(self, file: Path, report: Report) -> FileResult:
        weight = _size_bytes(file) / self.total_bytes
        done = 0.0

        def reach(share: float) -> None:
            nonlocal done
            report((share - done) * weight)
            done = share

        try:
            return self._scan(file, reach)
        except WingbeatError as error:
            return FileResult(file, problem=str(error))
        except Exception as error:  # a fault of ours on one file must not cost the others
            return FileResult(file, problem=f"{file} could not be scanned: {error!r}. Report this.")
        finally:
            reach(1.0)

    def _scan(self, file: Path, reach: Callable[[float], None]) -> FileResult:
        tally = LabelTally()
        with open_audio(file) as source:

            def watched() -> Iterator[Scores]:
                for scores in stream_scores(source, self.model, threads=self.threads):
                    tally.add(scores)
                    reach(scores.end_s / max(source.expected_s, scores.end_s))
                    yield scores

            detections = sorted(find_events(watched(), self.rule))
        return FileResult(
            file, None, source.notes, source.duration_s, source.rate_hz, detections, tally.best()
        )


def _crashed(file: Path) -> FileResult:
    return FileResult(file, problem=f"{file} crashed its worker. It is probably damaged.")


def _size_bytes(file: Path) -> int:
    with suppress(OSError):
        return max(1, file.stat().st_size)
    return 1
