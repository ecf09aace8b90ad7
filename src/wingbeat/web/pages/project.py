"""A server's project as a collection to review."""

import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from django.conf import settings
from django.db.models import Count, Max, Sum
from numpy.typing import NDArray

from wingbeat.audio.locations import open_location
from wingbeat.batch.collection import Collection
from wingbeat.batch.run_tables import Counted
from wingbeat.core import events
from wingbeat.core.errors import AudioError, WingbeatError
from wingbeat.core.signals import Audio
from wingbeat.core.verdicts import Verdict as Said
from wingbeat.inference.species import Species
from wingbeat.models.manifest import Manifest
from wingbeat.models.model import Model, read_manifest
from wingbeat.web.hosted import model_library, storage
from wingbeat.web.hosted.background import closing_on_error
from wingbeat.web.hosted.clips import read_spans
from wingbeat.web.hosted.jobs.isolation import stored_model
from wingbeat.web.hosted.models import (
    Detection,
    Project,
    Recording,
    RecordingScores,
    ScanModel,
    Status,
    Verdict,
)
from wingbeat.web.pages.desk import Desk, Outcome, in_a_process
from wingbeat.web.pages.retraining import retrain_project

_READ_AHEAD = 200


class ProjectCollection(Collection):
    """The recordings that the project's present model has scanned."""

    def __init__(self, project: Project) -> None:
        self._project, self._own = project, model_library.cached_model(project.model_id)
        self.name, self.facts, self.species = project.name, self._own.facts, Species()
        self.scan_rule, self.chosen = self._own.rule(), self._own.chosen_thresholds()
        scanned = project.recordings.filter(status=Status.DONE, model=self._own)
        self.recordings = [
            own.counted() for own in scanned.select_related("site").order_by("pk").iterator()
        ]
        self._numbers = [own.place[1] for own in self.recordings]
        self._places = {number: place for place, number in enumerate(self._numbers)}
        self._scores: dict[int, bytes] = {}
        self._found: dict[int, list[events.Detection]] = {}
        self._asked = -1

    @property
    def own_thresholds(self) -> dict[str, float]:
        return dict(self._own.stored_rule["thresholds"])

    @property
    def model(self) -> Model:
        """Only for a process of its own, since a stranger may have made it."""
        return stored_model(storage.location(self._own.key))

    @cached_property
    def manifest(self) -> Manifest:
        with (
            open_location(storage.location(self._own.key)) as file,
            zipfile.ZipFile(file) as archive,
        ):
            return read_manifest(archive)

    def verdicts(self) -> list[Said]:
        return Verdict.standing(self._project)

    def add_verdict(self, verdict: Said) -> None:
        content = asdict(verdict)
        number = self.by_key[verdict.recording].place[1]
        Verdict.objects.create(project=self._project, recording_id=number, content=content)

    def choose_thresholds(self, thresholds: dict[str, float]) -> None:
        model_library.set_thresholds(self._own, dict.fromkeys(self.chosen) | thresholds)

    def packed_scores(self, recording: Counted) -> bytes:
        if (number := recording.place[1]) not in (kept := self._scores):
            rows = RecordingScores.objects.filter(pk__in=self._from(number)).values_list(
                "pk", "packed"
            )
            self._scores = kept = {key: bytes(packed) for key, packed in rows}
        self._asked = self._places[number]
        return kept.get(number, b"")

    def stored_detections(self, recording: Counted) -> list[events.Detection]:
        if (number := recording.place[1]) not in (kept := self._found):
            numbers = self._numbers[self._places[number] :][:_READ_AHEAD]
            rows = Detection.objects.filter(recording__in=numbers).order_by("pk")
            self._found = kept = {key: [] for key in numbers}
            for key, *row in rows.values_list("recording", "start_s", "end_s", "label", "score"):
                kept[key].append(events.Detection(*row))  # type: ignore[arg-type, unused-ignore]
        # A threshold that was just raised counts at once, though the rows follow by and by.
        return [each for each in kept[number] if each.score >= self.chosen.get(each.label, 0)]

    def embeddings(self, recording: Counted) -> NDArray[np.float16] | None:
        raw = (
            RecordingScores.objects.filter(pk=recording.place[1])
            .values_list("embeddings", flat=True)
            .first()
        )
        return np.frombuffer(raw, "<f2").reshape(-1, self.facts.dimensions) if raw else None

    def cut(
        self, recording: Counted, spans_s: Sequence[tuple[float, float]]
    ) -> Iterator[tuple[int, Audio]]:
        if (own := Recording.objects.filter(pk=recording.place[1]).first()) is None:
            raise AudioError(f"{recording.file} has been deleted.")
        return read_spans(own, spans_s)

    def _from(self, number: int) -> list[int]:
        """Read ahead only on a pass through all the recordings."""
        place = self._places[number]
        return self._numbers[place : place + (_READ_AHEAD if place == self._asked + 1 else 1)]


class ProjectDesk(Desk):
    def __init__(self, number: int) -> None:
        super().__init__()
        self._number = number

    @property
    def _project(self) -> Project:
        return Project.objects.get(pk=self._number)

    def _open(self) -> Collection:
        return ProjectCollection(self._project)

    def _model_state(self) -> object:
        model = model_library.cached_model(self._project.model_id)
        return model.key, model.chosen_thresholds()

    def _content_state(self) -> object:
        project = self._project
        scanned = project.recordings.filter(status=Status.DONE, model=project.model_id)
        return scanned.aggregate(Count("pk"), Max("pk"), Sum("detection_count"))

    def candidate(self) -> str | None:
        return own.name if (own := self._candidate()) else None

    def can_roll_back(self) -> bool:
        return bool((model := self._project.model) and model.retrained_from_id)

    @closing_on_error()
    def retrain(self, data: str) -> Outcome:
        with TemporaryDirectory() as scratch:
            project, path = self._project, Path(scratch, "model.wingbeat")
            outcome, summary = in_a_process(
                partial(retrain_project, settings.DATA_FOLDER, project.pk, path)
            )
            count = project.scan_models.filter(retrained_from__isnull=False).count()
            added = model_library.add_file(project, f"retrained-{count + 1}", path, summary)
        if added.pk != project.model_id:
            ScanModel.objects.filter(pk=added.pk).update(retrained_from=project.model)
        return outcome

    def adopt(self) -> Outcome:
        return self._use(self._candidate())

    def roll_back(self) -> Outcome:
        return self._use((model := self._project.model) and model.retrained_from)

    def _candidate(self) -> ScanModel | None:
        return ScanModel.objects.filter(retrained_from=self._project.model_id).order_by("pk").last()

    @closing_on_error()
    def _use(self, model: ScanModel | None) -> Outcome:
        if model is None:
            raise WingbeatError("There is no such model to go to.")
        count = model_library.choose(self._project, model, rescan=True)
        return Outcome(
            f"The project uses {model.name}. {count:,} recording(s) will be scanned again."
        )


@lru_cache(maxsize=16)
def project_desk(number: int) -> ProjectDesk:
    return ProjectDesk(number)
