"""Reading a finished run: its recordings, their scores, detections and embeddings."""

from collections.abc import Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wingbeat.batch.files import RUN_MARK
from wingbeat.batch.journal import Journal
from wingbeat.batch.run_settings import MODEL_COPY, read_settings
from wingbeat.batch.run_tables import Counted, read_index
from wingbeat.batch.stored_scores import unpack_scores
from wingbeat.core.errors import OutputError
from wingbeat.core.events import Detection
from wingbeat.core.signals import Scores
from wingbeat.inference.events import find_events
from wingbeat.inference.species import Allowed, keep_allowed
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import Model, read_model


class RunResults:
    """``recordings`` are those that count; ``waiting`` more are not scanned yet."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self.settings = read_settings(self.folder)
        self.recordings, self.waiting = read_index(self.folder)
        self.journal = Journal(self.folder / RUN_MARK)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.journal.close()

    @cached_property
    def model(self) -> Model:
        return read_model(self.folder / RUN_MARK / MODEL_COPY)

    def allowed(self, recording: Counted) -> Allowed:
        return self.settings.species.allowed(
            lambda: self.model, recording.position, recording.start
        )

    def scores(self, recording: Counted) -> Iterator[Scores]:
        own, packed = self.settings.model, self.journal.packed_scores(recording.place)
        return unpack_scores(packed, own.labels, own.hop, own.rate_hz)

    def detections(self, recording: Counted, rule: EventRule | None = None) -> list[Detection]:
        if rule is None or rule == self.settings.rule:
            events = self.journal.detections(recording.place)
        else:
            events = sorted(find_events(self.scores(recording), rule))
        return keep_allowed(events, self.allowed(recording)) if events else events

    def embeddings(self, recording: Counted, size: int) -> NDArray[np.float16]:
        """Give ``[window, dimension]``."""
        if not (raw := self.journal.embeddings(recording.place)):
            raise no_embeddings(self.folder)
        return np.frombuffer(raw, "<f2").reshape(-1, size)


def run_with_embeddings(folder: str | PathLike[str]) -> RunResults:
    """The run itself, or the one that it was rescored from."""
    settings = read_settings(Path(folder))
    if not settings.model.backbone_sha256:
        raise no_embeddings(Path(folder))
    return RunResults(Path(folder, settings.embeddings_in or ".").resolve())


def no_embeddings(folder: Path) -> OutputError:
    return OutputError(
        f"{folder} lacks embeddings. Scan into a new folder with '--model birdnet', or a model "
        "trained on a backbone, and without --no-embeddings."
    )
