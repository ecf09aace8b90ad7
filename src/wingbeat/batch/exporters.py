"""A writer for each export format, over one stream of recordings and their detections."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from wingbeat.audio.clips import clip_span_s, wav_bytes
from wingbeat.audio.provenance import Provenance
from wingbeat.audio.speech import mute_speech
from wingbeat.batch.collection import Found
from wingbeat.batch.export_files import ExportFiles
from wingbeat.batch.run_tables import RUN_COLUMNS, Counted, run_row
from wingbeat.core.errors import AudioError, OutputError
from wingbeat.core.events import Detection
from wingbeat.core.signals import Audio
from wingbeat.core.verdicts import YES
from wingbeat.core.wording import safe_name
from wingbeat.formats import audacity, darwin_core, kaleidoscope, parquet, raven
from wingbeat.formats.results import Row, csv_rows
from wingbeat.inference.species import split_name
from wingbeat.project.clock import later_by
from wingbeat.batch.old_judged import Judged


@dataclass
class Exported:
    """``problems`` name the recordings whose clips could not be cut."""

    files: list[Path] = field(default_factory=list)
    detections: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Export(ABC):
    """What the writers need to know of a run folder, or of a project on a server."""

    def __init__(
        self,
        recordings: Sequence[Counted],
        output: Path,
        files: ExportFiles,
        labels: Sequence[str],
        band_hz: tuple[float, float],
        judged: Judged,
    ) -> None:
        self.judged, self.keeps_speech = judged, False
        self.recordings, self.output, self.files = recordings, output, files
        self.labels, self.band_hz, self.result = labels, band_hz, Exported()
        parents = {PurePath(each.location).parent.parts for each in self.recordings} or {()}
        shared = os.path.commonprefix(list(parents))  # noqa: RUF071  of parts, not letters
        self._depth = len(shared)

    @abstractmethod
    def model_name(self, recording: Counted) -> str: ...

    @abstractmethod
    def cut(
        self, recording: Counted, spans_s: Sequence[tuple[float, float]]
    ) -> Iterator[tuple[int, Audio]]:
        """Yield each span's place and its audio. Raises AudioError."""

    @abstractmethod
    def threshold(self, recording: Counted, label: str) -> float: ...

    def write_clip(self, path: Path, audio: Audio, facts: Provenance | None = None) -> None:
        self.files.write(
            path, wav_bytes(audio if self.keeps_speech else mute_speech(audio)[0], facts)
        )

    def row(self, recording: Counted, event: Detection) -> Row:
        model = self.model_name(recording)
        return run_row(recording.file, event, recording.site, recording.start, model)

    def split(self, recording: Counted) -> tuple[str, PurePath]:
        """The folder that all the recordings share, and its path under that."""
        below = self.below(recording)
        return recording.location[: -len(str(below)) - 1] or os.sep, below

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


def _raven(job: Export, found: Found) -> None:
    band_hz = job.band_hz
    if job.output.suffix.lower() == ".txt":
        listed = ((each.location, each.duration_s, events) for each, events in found if events)
        job.files.write(job.output, _encoded(raven.selection_table(listed, band_hz)))
    else:
        job.write_each(
            found,
            ".Wingbeat.selections.txt",
            lambda each, events: raven.selection_table([(each.location, 0, events)], band_hz),
        )


def _audacity(job: Export, found: Found) -> None:
    if job.output.suffix.lower() != ".txt":
        job.write_each(found, audacity.EXPORT_ENDING, lambda _, own: audacity.label_track(own))
    elif len(job.recordings) == 1:
        job.files.write(job.output, _encoded(audacity.label_track(next(found)[1])))
    else:
        raise OutputError("Audacity needs a file for each recording. Give a folder as the output.")


def _kaleidoscope(job: Export, found: Found) -> None:
    with job.files.open(job.one_file("kaleidoscope.csv")) as file:
        rows = csv_rows(file, kaleidoscope.COLUMNS)
        for each, events in found:
            rows.write(kaleidoscope.rows(*job.split(each), events))


def _csv(job: Export, found: Found) -> None:
    with job.files.open(job.one_file("export.csv")) as file:
        rows = csv_rows(file, RUN_COLUMNS)
        for each, events in found:
            rows.write(job.row(each, own) for own in events)


def _parquet(job: Export, found: Found) -> None:
    rows = (
        (
            *job.row(each, event),
            *(each.position or (None, None)),
            later_by(each.start, event.start_s) if each.start and each.start.tzinfo else None,
        )
        for each, events in found
        for event in events
    )
    with job.files.open(job.one_file("detections.parquet")) as file:
        parquet.write(file, rows)


def _darwin_core(job: Export, found: Found) -> None:
    left_out = Counter[str]()
    with job.files.open(job.one_file("occurrences.csv")) as file:
        rows = csv_rows(file, darwin_core.COLUMNS)
        for each, event in ((each, event) for each, events in found for event in events):
            scientific, common = split_name(event.label)
            if not (each.start and each.start.tzinfo):
                left_out["lack a time or its zone, which a deployments table can give"] += 1
            elif not (name := darwin_core.taxon(scientific)):
                left_out["are of sounds that no animal makes"] += 1
            else:
                row = darwin_core.occurrence(
                    event, (name, "" if common == scientific else common), recording_key=each.key,
                    time=later_by(each.start, event.start_s), site=each.site,
                    position=each.position, model=job.model_name(each),
                    threshold=job.threshold(each, event.label),
                    is_confirmed=job.judged.answer(each.key, event) == YES,
                )  # fmt: skip
                rows.write([row])
    job.result.detections -= left_out.total()
    job.result.notes += [
        f"{n:,} detection(s) were left out: they {why}." for why, n in left_out.items()
    ]


def _clips(job: Export, found: Found) -> None:
    stems = job.stems()
    folders, taken = {}, Counter[str]()
    for label in job.labels:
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
                rows.write([(name.as_posix(), *job.row(each, event))])


def _cut(job: Export, each: Counted, events: list[Detection], names: list[Path]) -> None:
    spans_s = [clip_span_s(event.start_s, event.end_s) for event in events]
    for place, audio in job.cut(each, spans_s):
        start = each.start and later_by(each.start, spans_s[place][0])
        facts = Provenance(start, each.device_id, each.position)
        job.write_clip(job.output / names[place], audio, facts)


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


WRITERS: dict[str, Callable[[Export, Found], None]] = {
    "raven": _raven,
    "audacity": _audacity,
    "kaleidoscope": _kaleidoscope,
    "csv": _csv,
    "parquet": _parquet,
    "clips": _clips,
    "darwin-core": _darwin_core,
}
