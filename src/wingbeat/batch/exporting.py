"""A run's detections in other programs' formats, at any threshold, without reading audio again."""

import warnings
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from wingbeat.audio.clips import cut_spans
from wingbeat.audio.source import open_audio
from wingbeat.batch.export_files import ExportFiles
from wingbeat.batch.exporters import WRITERS, Export, Exported, Found
from wingbeat.batch.files import RUN_MARK, list_files
from wingbeat.batch.journal import Journal
from wingbeat.batch.run_settings import read_settings
from wingbeat.batch.run_tables import Counted, read_index
from wingbeat.batch.stored_scores import unpack_scores
from wingbeat.core.errors import AudioError, WingbeatError, WingbeatWarning
from wingbeat.core.progress import StartStage, no_progress
from wingbeat.core.signals import Audio
from wingbeat.core.words import some
from wingbeat.formats.text import label_key
from wingbeat.inference.events import find_events


def export(
    run: str | PathLike[str],
    format: str,
    output: str | PathLike[str],
    *,
    labels: str | Sequence[str] = (),
    threshold: float | None = None,
    progress: StartStage = no_progress,
) -> Exported:
    """Write a run's detections as "raven", "audacity", "kaleidoscope", "csv", "parquet" or "clips".

    ``labels`` keeps only those classes. A ``threshold`` replaces the run's own.
    """
    kind = format.strip().lower()
    if kind not in WRITERS:
        raise WingbeatError(f"There is no format {format!r}. Choose from: {', '.join(WRITERS)}.")
    job = _RunExport(Path(run), Path(output), kind)
    found = job.detections([labels] if isinstance(labels, str) else labels, threshold, progress)
    try:
        WRITERS[kind](job, found)
        if not job.result.problems:
            job.files.remove_stale()
    finally:
        job.files.remember()
        job.journal.close()
    job.result.files = [Path(name) for name in job.files.written]
    for message in job.result.problems + job.result.notes:
        warnings.warn(message, WingbeatWarning, stacklevel=2)
    return job.result


class _RunExport(Export):
    def __init__(self, run: Path, output: Path, kind: str) -> None:
        self.settings = read_settings(run)
        (recordings, waiting), model = read_index(run), self.settings.model
        files = ExportFiles(run, output, kind)
        super().__init__(recordings, output, files, model.labels, (model.low_hz, model.high_hz))
        self.journal = Journal(run / RUN_MARK)
        if waiting:
            self.result.notes.append(f"{waiting:,} recording(s) of {run} are not scanned yet.")

    def model_name(self, recording: Counted) -> str:
        return self.settings.model.name

    def cut(
        self, recording: Counted, spans_s: Sequence[tuple[float, float]]
    ) -> Iterator[tuple[int, Audio]]:
        with open_audio(recording.location, name=recording.file) as source:
            if [each.stamp for each in list_files(recording.location).files] != [recording.stamp]:
                raise AudioError(
                    f"{recording.file} has changed since it was scanned. Scan again first."
                )
            yield from cut_spans(source, source.rate_hz, spans_s)

    def detections(
        self, labels: Sequence[str], threshold: float | None, progress: StartStage
    ) -> Found:
        model, rule = self.settings.model, self.settings.rule.with_threshold(threshold)
        known = {label_key(label): label for label in model.labels}
        if unknown := [label for label in labels if label_key(label) not in known]:
            raise WingbeatError(
                f"{model.name} has no class {unknown[0]!r}, only {some(model.labels)}."
            )
        if threshold is not None and threshold < self.settings.score_floor:
            raise WingbeatError(f"This run kept only scores from {self.settings.score_floor:g} up.")
        wanted = {known[label_key(label)] for label in labels} or set(model.labels)

        def each_recording() -> Found:
            advance = progress("Exporting", len(self.recordings))
            for each in self.recordings:
                if rule == self.settings.rule:
                    events = self.journal.detections(each.place)
                else:
                    packed = self.journal.packed_scores(each.place)
                    scores = unpack_scores(packed, model.labels, model.hop, model.rate_hz)
                    events = sorted(find_events(scores, rule))
                kept = [event for event in events if event.label in wanted]
                self.result.detections += len(kept)
                yield each, kept
                advance()

        return each_recording()
