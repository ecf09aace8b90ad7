"""A filtered view of a project as a download, by the command line's own exporters."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryFile
from typing import BinaryIO

from django.db.models import QuerySet
from django.http import FileResponse

from wingbeat.batch.collection import Found
from wingbeat.batch.export_files import ExportFiles
from wingbeat.batch.exporters import WRITERS, Export
from wingbeat.batch.run_tables import Counted
from wingbeat.core import events
from wingbeat.core.errors import WingbeatError
from wingbeat.core.signals import Audio
from wingbeat.core.wording import safe_name
from wingbeat.survey.judged import Judged
from wingbeat.web.hosted.clips import Span, read_spans
from wingbeat.web.hosted.model_library import cached_model
from wingbeat.web.hosted.models import Detection, Project, Recording, Verdict

FORMATS = {
    "csv": "CSV table",
    "raven": "Raven selection tables",
    "audacity": "Audacity label tracks",
    "kaleidoscope": "Kaleidoscope table",
    "parquet": "Parquet table",
    "clips": "WAV clips, with speech muted",
    "darwin-core": "Darwin Core, for GBIF",
}
MOST_DETECTIONS, MOST_CLIPS, MOST_FILES = 5_000_000, 2_000, 50_000

_SINGLE_FILES = {"csv": ".csv", "kaleidoscope": ".csv", "parquet": ".parquet"}


def export_response(project: Project, detections: QuerySet[Detection], kind: str) -> FileResponse:
    """Raises WingbeatError."""
    if kind not in FORMATS:
        raise WingbeatError(f"There is no such format. Choose from: {', '.join(FORMATS)}.")
    detections, most = detections.order_by(), MOST_CLIPS if kind == "clips" else MOST_DETECTIONS
    if detections[: most + 1].count() > most:
        raise WingbeatError(f"This export takes up to {most:,} detections. Narrow the filters.")
    download = _Download(is_zip=kind not in _SINGLE_FILES)
    export = _ProjectExport(project, detections, download)
    if download.archive and kind != "darwin-core" and len(export.recordings) > MOST_FILES:
        raise WingbeatError(
            f"This export takes up to {MOST_FILES:,} recordings. Narrow the filters."
        )
    WRITERS[kind](export, export.found())
    if download.archive:
        if problems := export.result.problems + export.result.notes:
            download.archive.writestr("problems.txt", "\n".join(problems))
        download.archive.close()
    download.file.seek(0)
    name = f"{safe_name(project.name)}-{kind}{_SINGLE_FILES.get(kind, '.zip')}"
    return FileResponse(download.file, as_attachment=True, filename=name)


class _Download(ExportFiles):
    """One file, or a zip of many. Their names never meet this machine's disk or locale."""

    def __init__(self, *, is_zip: bool) -> None:
        self.file: BinaryIO = TemporaryFile()  # noqa: SIM115  the response closes it
        self.archive = None
        if is_zip:
            self.archive = zipfile.ZipFile(self.file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)

    def check(self, path: Path) -> None:
        """Nothing can be overwritten."""

    @contextmanager
    def open(self, path: Path) -> Iterator[BinaryIO]:
        yield (content := io.BytesIO() if self.archive else self.file)
        if self.archive:
            content.seek(0)
            self.archive.writestr(path.as_posix(), content.read())


class _ProjectExport(Export):
    """A recording's ``place`` holds its number."""

    def __init__(
        self, project: Project, detections: QuerySet[Detection], files: ExportFiles
    ) -> None:
        self._detections, self._model_ids, self._counted = detections, {}, {}
        chosen = project.recordings.filter(pk__in=detections.values("recording"))
        for each in chosen.select_related("site").order_by("pk").iterator():
            self._model_ids[each.pk] = each.model_id
            self._counted[each.pk] = each.counted()
        self._models = {pk: cached_model(pk) for pk in set(self._model_ids.values())}
        self._thresholds = {pk: model.rule().thresholds for pk, model in self._models.items()}
        facts = [model.facts for model in self._models.values()]
        band_hz = (
            min((f.low_hz for f in facts), default=0),
            max((f.high_hz for f in facts), default=0),
        )
        labels = list(dict.fromkeys(label for each in facts for label in each.labels))
        super().__init__(
            list(self._counted.values()),
            Path(),
            files,
            labels,
            band_hz,
            Judged(Verdict.standing(project)),
        )

    def found(self) -> Found:
        # A threshold that was just raised counts at once, though the rows follow by and by.
        least = {pk: model.chosen_thresholds() for pk, model in self._models.items()}
        rows = self._detections.order_by("recording", "id").values_list(
            "recording", "start_s", "end_s", "label", "score"
        )
        for number, own in groupby(rows.iterator(), key=lambda row: row[0]):
            if number in self._counted:  # others have arrived since
                thresholds = least[self._model_ids[number]]
                found = (events.Detection(*row[1:]) for row in own)
                kept = [e for e in found if e.score >= thresholds.get(e.label, 0)]
                yield (counted := self._counted[number]), self.judged.unrejected(counted.key, kept)

    def model_name(self, recording: Counted) -> str:
        return self._models[self._model_ids[recording.place[1]]].name

    def threshold(self, recording: Counted, label: str) -> float:
        return self._thresholds[self._model_ids[recording.place[1]]][label]

    def cut(self, recording: Counted, spans_s: Sequence[Span]) -> Iterator[tuple[int, Audio]]:
        return read_spans(Recording.objects.get(pk=recording.place[1]), spans_s)

    def below(self, recording: Counted) -> PurePath:
        """Names come from strangers, and must make files on any system."""
        name = PurePosixPath(recording.file)
        return PurePath(
            safe_name(recording.site), safe_name(name.stem) + "." + safe_name(name.suffix)[:9]
        )

    def split(self, recording: Counted) -> tuple[str, PurePath]:
        return "", PurePath(recording.location)
