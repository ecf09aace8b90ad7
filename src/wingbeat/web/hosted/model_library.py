"""The models that a project can choose: built in, pretrained or uploaded."""

import shutil
import zipfile
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from wingbeat.core.errors import ModelError
from wingbeat.models.registry import load_model
from wingbeat.web.hosted import storage
from wingbeat.web.hosted.jobs import queue
from wingbeat.web.hosted.jobs.isolation import (
    InterruptedWorkError,
    Isolated,
    ModelSummary,
    summarise,
)
from wingbeat.web.hosted.models import Project, ScanModel
from wingbeat.web.hosted.models.projects import MAX_LABEL_LENGTH, MAX_NAME_LENGTH
from wingbeat.web.hosted.texts import one_line

MOST_LABELS = 50_000
_MOST_SWELLING = 2


@lru_cache(maxsize=32)
def cached_model(number: int) -> ScanModel:
    """A model's row never changes, and may list thousands of labels."""
    return ScanModel.objects.get(pk=number)


def add_named(project: Project, name: str) -> ScanModel:
    model = load_model(name)
    with TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.wingbeat"))
        return add_file(project, name, path, ModelSummary.of(model))


def add_uploaded(project: Project, file: "UploadedFile[bytes]") -> ScanModel:
    """A stranger's model is never opened in the server's own process. Raises ModelError."""
    largest_bytes = settings.MAX_MODEL_UPLOAD_BYTES
    if (file.size or 0) > largest_bytes:
        raise ModelError(f"The file is over {largest_bytes // 10**6:,} MB, the limit for a model.")
    with TemporaryDirectory() as folder, closing(Isolated()) as isolated:
        with (path := Path(folder, "model.wingbeat")).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        with suppress(zipfile.BadZipFile, ValueError), zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MOST_SWELLING * largest_bytes:
                raise ModelError(
                    f"The file unpacks to over {_MOST_SWELLING * largest_bytes // 10**6:,} MB."
                )
        try:
            summary = isolated.run(partial(summarise, path))
        except InterruptedWorkError as error:
            raise ModelError(f"This model cannot be used. {error}") from error
        return add_file(project, PurePosixPath(file.name or "").stem, path, summary)


def choose(project: Project, model: ScanModel, *, rescan: bool) -> int:
    """Give how many recordings will be scanned again."""
    project.model = model
    project.save(update_fields=["model"])
    return queue.rescan(project.recordings.exclude(model=model)) if rescan else 0


def set_thresholds(model: ScanModel, scores: Mapping[str, float | None]) -> int:
    """None is the model's own. Detections follow, from stored scores; give for how many files."""
    with transaction.atomic():
        for label, score in scores.items():
            model.thresholds.filter(label=label).delete()
            if score is not None:
                model.thresholds.create(label=label, score=score)
    return queue.refresh(model.recordings.all())


def add_file(project: Project, name: str, path: Path, summary: ModelSummary) -> ScanModel:
    facts = summary.facts
    if known := project.scan_models.filter(digest=facts.sha256).first():
        return known
    unfit = any(not label or label != one_line(label, MAX_LABEL_LENGTH) for label in facts.labels)
    if unfit or len(facts.labels) > MOST_LABELS:
        raise ModelError(
            f"A model may have {MOST_LABELS:,} classes, each named in one line of up to "
            f"{MAX_LABEL_LENGTH} letters."
        )
    name = one_line(name, MAX_NAME_LENGTH - 10) or "model"
    if project.scan_models.filter(name=name).exists():
        name = f"{name} {facts.sha256[:6]}"
    with path.open("rb") as file:
        storage.put(key := storage.new_key(project.pk, ".wingbeat"), file)
    return project.scan_models.create(
        name=name,
        digest=facts.sha256,
        key=key,
        description=one_line(summary.card.description, 2000),
        licence=one_line(summary.card.licence, 500),
        stored_facts=asdict(facts),
        stored_rule=asdict(summary.rule),
    )
