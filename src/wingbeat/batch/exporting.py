"""A run's detections in other programs' formats, at any threshold, without reading audio again."""

import warnings
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from wingbeat.batch.collection import Found
from wingbeat.batch.export_files import ExportFiles
from wingbeat.batch.exporters import WRITERS, Export, Exported
from wingbeat.batch.histories import Occasions, histories
from wingbeat.batch.lessons import lesson_clips, teachable
from wingbeat.batch.results import RunResults
from wingbeat.batch.run_tables import Counted
from wingbeat.core.errors import OutputError, WingbeatError, WingbeatWarning
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.signals import Audio
from wingbeat.core.wording import safe_name
from wingbeat.formats.results import csv_rows
from wingbeat.inference.species import match_labels
from wingbeat.batch.old_judged import Judged

FORMATS = (*WRITERS, "unmarked", "labels")


def export(
    run: str | PathLike[str],
    format: str,
    output: str | PathLike[str],
    *,
    labels: str | Sequence[str] = (),
    threshold: float | None = None,
    keep_speech: bool = False,
    occasion_days: int = 1,
    day_starts_hour: int = 0,
    progress: Progress = no_progress,
) -> Exported:
    """Write a run's detections, without those that a reviewer rejected.

    Parameters
    ----------
    format
        "raven", "audacity", "kaleidoscope", "csv", "parquet", "clips", "darwin-core" or "unmarked";
        or "labels", for the verdicts as a training folder.
    labels
        Only these classes.
    threshold
        Replaces the run's own, and any that were calibrated.
    keep_speech
        Leave people's voices in the audio.
    occasion_days, day_starts_hour
        The occasions of "unmarked".
    """
    if (kind := format.strip().lower()) not in FORMATS:
        raise WingbeatError(f"There is no format {format!r}. Choose from: {', '.join(FORMATS)}.")
    occasions, names = (
        Occasions(occasion_days, day_starts_hour),
        [labels] if isinstance(labels, str) else labels,
    )
    with RunResults(run) as results:
        wanted = match_labels(names, results.facts.labels, results.facts.name) if names else None
        job = _RunExport(results, Path(output), kind, threshold, keep_speech)
        try:
            if kind == "unmarked":
                job.write_histories(job.found(wanted, progress), wanted, occasions)
            elif kind == "labels":
                job.write_lessons(wanted)
            else:
                WRITERS[kind](job, job.found(wanted, progress))
            if not job.result.problems:
                job.files.remove_stale()
        finally:
            job.files.remember()
    job.result.files = [Path(name) for name in job.files.written]
    for message in job.result.problems + job.result.notes:
        warnings.warn(message, WingbeatWarning, stacklevel=2)
    return job.result


class _RunExport(Export):
    def __init__(
        self, run: RunResults, output: Path, kind: str, threshold: float | None, keep_speech: bool
    ) -> None:
        self._run, self._rule = run, run.rule.with_threshold(threshold)
        if (
            min(self._rule.thresholds.values()) < (floor := run.settings.score_floor)
            and self._rule != run.scan_rule
        ):
            raise WingbeatError(f"This run kept only scores from {floor:g} up.")
        files, band_hz = (
            ExportFiles(run.folder, output, kind),
            (run.facts.low_hz, run.facts.high_hz),
        )
        super().__init__(
            run.recordings, output, files, run.facts.labels, band_hz, Judged(run.verdicts())
        )
        self.keeps_speech = keep_speech
        if run.waiting:
            self.result.notes.append(
                f"{run.waiting:,} recording(s) of {run.folder} are not scanned yet."
            )

    def model_name(self, recording: Counted) -> str:
        return self._run.facts.name

    def threshold(self, recording: Counted, label: str) -> float:
        return self._rule.thresholds[label]

    def cut(
        self, recording: Counted, spans_s: Sequence[tuple[float, float]]
    ) -> Iterator[tuple[int, Audio]]:
        return self._run.cut(recording, spans_s)

    def found(self, wanted: list[str] | None, progress: Progress) -> Found:
        advance = progress("Exporting", len(self.recordings))
        for each, events in self._run.found(self._rule):
            kept = [event for event in events if wanted is None or event.label in wanted]
            self.result.detections += len(kept)
            yield each, kept
            advance()

    def write_histories(self, found: Found, wanted: list[str] | None, occasions: Occasions) -> None:
        labels = wanted or (list(self.labels) if len(self.labels) == 1 else None)
        tables, is_file = (
            list(histories(found, labels, occasions, self.result.notes)),
            self.output.suffix.lower() == ".csv",
        )
        if not tables or (is_file and len(tables) > 1):
            raise OutputError(
                "A detection history is of one class. Name it with --label, or give a folder as "
                "the output."
            )
        for label, history, starts in tables:
            path = self.output if is_file else self.output / f"{safe_name(label)}.csv"
            beside = (
                path.with_stem(f"{path.stem}-occasions")
                if is_file
                else self.output / "occasions.csv"
            )
            for place, (columns, rows) in ((path, history), (beside, starts))[
                : 1 + (label == tables[0][0])
            ]:
                with self.files.open(place) as file:
                    csv_rows(file, columns).write(rows)

    def write_lessons(self, wanted: list[str] | None) -> None:
        given = [
            each for each in teachable(self._run.verdicts()) if each.recording in self._run.by_key
        ]
        given = [each for each in given if wanted is None or {each.label, each.heard} & set(wanted)]
        if not given:
            raise WingbeatError(
                f"{self._run.folder} has no verdicts to train on. Give some with 'wingbeat review'."
            )
        clips = lesson_clips(self._run, given, Path("clips"), 0, self.result.problems)
        with self.files.open(self.output / "labels.csv") as file:
            rows = csv_rows(file, ("file", "start_s", "end_s", "label", "group"))
            for path, audio, own in clips:
                self.write_clip(self.output / path, audio)
                spans_s = (
                    [round(edge, 4) for edge in a.span_s] if a.span_s else (None, None) for a in own
                )
                rows.write(
                    (path.as_posix(), *span, a.label, a.group)
                    for a, span in zip(own, spans_s, strict=True)
                )
                self.result.detections += 1
