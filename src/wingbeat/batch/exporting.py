"""A run's detections in other programs' formats, at any threshold, without reading audio again."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path, PurePath

from wingbeat.audio.clips import clip_span_s, cut_spans, wav_bytes
from wingbeat.audio.provenance import Provenance
from wingbeat.audio.source import open_audio
from wingbeat.batch.export_files import ExportFiles
from wingbeat.batch.files import RUN_MARK, list_files
from wingbeat.batch.journal import Journal
from wingbeat.batch.run_settings import read_settings
from wingbeat.batch.run_tables import RUN_COLUMNS, Counted, read_index, run_row
from wingbeat.batch.stored_scores import unpack_scores
from wingbeat.core.errors import AudioError, OutputError, WingbeatError, WingbeatWarning
from wingbeat.core.events import Detection
from wingbeat.core.progress import StartStage, no_progress
from wingbeat.core.words import safe_name, some
from wingbeat.formats import audacity, kaleidoscope, parquet, raven
from wingbeat.formats.results import csv_rows
from wingbeat.formats.text import label_key
from wingbeat.inference.events import find_events
from wingbeat.survey.placing import later_by

Found = Iterator[tuple[Counted, list[Detection]]]


@dataclass
class Exported:
    """``problems`` name the recordings whose clips could not be cut."""

    files: list[Path] = field(default_factory=list)
    detections: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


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
    if kind not in _WRITERS:
        raise WingbeatError(f"There is no format {format!r}. Choose from: {', '.join(_WRITERS)}.")
    job = _Export(Path(run), Path(output), kind)
    found = job.detections([labels] if isinstance(labels, str) else labels, threshold, progress)
    try:
        _WRITERS[kind](job, found)
        if not job.result.problems:
            job.files.remove_stale()
    finally:
        job.files.remember()
        job.journal.close()
    job.result.files = [Path(name) for name in job.files.written]
    for message in job.result.problems + job.result.notes:
        warnings.warn(message, WingbeatWarning, stacklevel=2)
    return job.result


class _Export:
    def __init__(self, run: Path, output: Path, kind: str) -> None:
        self.settings, self.output, self.result = read_settings(run), output, Exported()
        self.recordings, waiting = read_index(run)
        self.journal, self.files = Journal(run / RUN_MARK), ExportFiles(run, output, kind)
        if waiting:
            self.result.notes.append(f"{waiting:,} recording(s) of {run} are not scanned yet.")
        parents = {PurePath(each.location).parent.parts for each in self.recordings} or {()}
        shared = os.path.commonprefix(list(parents))  # noqa: RUF071  of parts, not letters
        self._depth = len(shared)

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

    def below(self, recording: Counted) -> PurePath:
        """Its path under the folder that all the recordings share."""
        parts = PurePath(recording.location).parts[self._depth :]
        return PurePath(*(part.strip(":\\/") or "root" for part in parts))

    def stems(self) -> dict[Counted, PurePath]:
        """Names for each recording's own exports, apart even where case does not count."""
        paths = {each: self.below(each) for each in self.recordings}
        stems = Counter(str(path.with_suffix("")).casefold() for path in paths.values())
        names, taken = {}, Counter[str]()
        for each, path in paths.items():
            name = (
                path.with_suffix("") if stems[str(path.with_suffix("")).casefold()] == 1 else path
            )
            taken[key := str(name).casefold()] += 1
            names[each] = name if taken[key] == 1 else name.with_name(f"{name.name}-{taken[key]}")
        return names

    def one_file(self, usual_name: str) -> Path:
        return self.output / usual_name if self.output.is_dir() else self.output

    def write_each(
        self, found: Found, ending: str, text: Callable[[Counted, list[Detection]], str]
    ) -> None:
        paths = {each: self.output / f"{stem}{ending}" for each, stem in self.stems().items()}
        for path in paths.values():
            self.files.check(path)
        for each, events in found:
            self.files.write(paths[each], _encoded(text(each, events)))


def _raven(job: _Export, found: Found) -> None:
    band_hz = job.settings.model.low_hz, job.settings.model.high_hz
    if job.output.suffix.lower() == ".txt":
        listed = ((each.location, each.duration_s, events) for each, events in found if events)
        job.files.write(job.output, _encoded(raven.selection_table(listed, band_hz)))
    else:
        job.write_each(
            found,
            ".Wingbeat.selections.txt",
            lambda each, events: raven.selection_table([(each.location, 0, events)], band_hz),
        )


def _audacity(job: _Export, found: Found) -> None:
    if job.output.suffix.lower() != ".txt":
        job.write_each(found, audacity.EXPORT_ENDING, lambda _, own: audacity.label_track(own))
    elif len(job.recordings) == 1:
        job.files.write(job.output, _encoded(audacity.label_track(next(found)[1])))
    else:
        raise OutputError("Audacity needs a file for each recording. Give a folder as the output.")


def _kaleidoscope(job: _Export, found: Found) -> None:
    with job.files.open(job.one_file("kaleidoscope.csv")) as file:
        rows = csv_rows(file, kaleidoscope.COLUMNS)
        for each, events in found:
            below = job.below(each)
            root = each.location[: -len(str(below)) - 1] or os.sep
            rows.write(kaleidoscope.rows(root, below, events))


def _csv(job: _Export, found: Found) -> None:
    with job.files.open(job.one_file("export.csv")) as file:
        rows, model = csv_rows(file, RUN_COLUMNS), job.settings.model.name
        for each, events in found:
            rows.write(run_row(each.file, own, each.site, each.start, model) for own in events)


def _parquet(job: _Export, found: Found) -> None:
    rows = (
        (
            *run_row(each.file, event, each.site, each.start, job.settings.model.name),
            *(each.position or (None, None)),
            later_by(each.start, event.start_s) if each.start and each.start.tzinfo else None,
        )
        for each, events in found
        for event in events
    )
    with job.files.open(job.one_file("detections.parquet")) as file:
        parquet.write(file, rows)


def _clips(job: _Export, found: Found) -> None:
    stems, model = job.stems(), job.settings.model.name
    folders, taken = {}, Counter[str]()
    for label in job.settings.model.labels:
        taken[key := safe_name(label).casefold()] += 1
        folders[label] = safe_name(label) + (f"-{taken[key]}" if taken[key] > 1 else "")
    with job.files.open(job.output / "clips.csv") as file:
        rows = csv_rows(file, ("clip", *RUN_COLUMNS))
        for each, events in (pair for pair in found if pair[1]):
            names = [
                Path(folders[e.label], f"{stems[each]}_{e.start_s:09.3f}s.wav") for e in events
            ]
            try:
                _cut(job, each, events, names)
            except AudioError as error:
                job.result.problems.append(f"{error} Its {len(events)} clip(s) are missing.")
                job.result.detections -= len(events)
                continue
            for name, event in zip(names, events, strict=True):
                rows.write(
                    [(name.as_posix(), *run_row(each.file, event, each.site, each.start, model))]
                )


def _cut(job: _Export, each: Counted, events: list[Detection], names: list[Path]) -> None:
    spans_s = [clip_span_s(event.start_s, event.end_s) for event in events]
    with open_audio(each.location, name=each.file) as source:
        if [listed.stamp for listed in list_files(each.location).files] != [each.stamp]:
            raise AudioError(f"{each.file} has changed since it was scanned. Scan again first.")
        for place, audio in cut_spans(source, source.rate_hz, spans_s):
            start = each.start and later_by(each.start, spans_s[place][0])
            facts = Provenance(start, each.device_id, each.position)
            job.files.write(job.output / names[place], wav_bytes(audio, facts))


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


_WRITERS: dict[str, Callable[[_Export, Found], None]] = {
    "raven": _raven,
    "audacity": _audacity,
    "kaleidoscope": _kaleidoscope,
    "csv": _csv,
    "parquet": _parquet,
    "clips": _clips,
}
