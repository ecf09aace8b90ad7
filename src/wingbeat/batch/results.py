"""A finished run folder, as a collection."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wingbeat.audio.listing import RUN_MARK, list_files
from wingbeat.audio.source import read_spans
from wingbeat.batch.collection import Collection
from wingbeat.batch.journal import Journal, Place
from wingbeat.batch.run_settings import MODEL_COPY, read_settings
from wingbeat.batch.run_tables import Counted, read_index
from wingbeat.batch.versions import active_version
from wingbeat.core.errors import AudioError, OutputError
from wingbeat.core.events import Detection
from wingbeat.core.signals import Audio
from wingbeat.core.verdicts import Verdict
from wingbeat.batch import old_verdict_table as verdict_table
from wingbeat.models.model import Model, read_model

VERDICTS, THRESHOLDS = "verdicts.csv", "thresholds.csv"


class RunResults(Collection):
    """``recordings`` are those that count; ``waiting`` more are not scanned yet.

    ``version`` is the folder with the results in use: the run's own, or an adopted model's.
    """

    def __init__(self, folder: str | PathLike[str], version: Path | None = None) -> None:
        self.folder = Path(folder)
        self.version = version or active_version(self.folder)
        self.settings, self.journal = read_settings(self.version), Journal(self.version / RUN_MARK)
        self.name, self.facts = self.folder.resolve().name, self.settings.model
        self.scan_rule, self.species = self.settings.rule, self.settings.species
        self.recordings, self.waiting = read_index(self.version)
        chosen = verdict_table.read_thresholds(self.folder / THRESHOLDS, self.model_key)
        self.chosen = {k: own for k, own in chosen.items() if k in self.scan_rule.thresholds}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.journal.close()
        if parent := self.__dict__.get("_parent"):
            parent.__exit__()

    @cached_property
    def model(self) -> Model:
        return read_model(self.version / RUN_MARK / MODEL_COPY)

    def verdicts(self) -> list[Verdict]:
        return verdict_table.read_verdicts(self.folder / VERDICTS)

    def add_verdict(self, verdict: Verdict) -> None:
        verdict_table.append_verdict(self.folder / VERDICTS, verdict)

    def choose_thresholds(self, thresholds: dict[str, float]) -> None:
        verdict_table.write_thresholds(self.folder / THRESHOLDS, self.model_key, thresholds.items())
        self.chosen = thresholds

    def packed_scores(self, recording: Counted) -> bytes:
        return self.journal.packed_scores(recording.place)

    def stored_detections(self, recording: Counted) -> list[Detection]:
        return self.journal.detections(recording.place)

    def embeddings(self, recording: Counted) -> NDArray[np.float16] | None:
        raw = self.raw_embeddings(recording.place, recording.location, recording.stamp)
        return np.frombuffer(raw, "<f2").reshape(-1, self.facts.dimensions) if raw else None

    def raw_embeddings(self, place: Place | None, location: str, stamp: str) -> bytes:
        """A run that was rescored leaves them in the one that it came from."""
        if raw := place and self.journal.embeddings(place):
            return raw
        if parent := self._parent:
            return parent.raw_embeddings(parent.journal.place_of(location, stamp), location, stamp)
        return b""

    def cut(
        self, recording: Counted, spans_s: Sequence[tuple[float, float]]
    ) -> Iterator[tuple[int, Audio]]:
        stamps = [each.stamp for each in list_files(recording.location).files]
        if any(stamps) and stamps != [recording.stamp]:
            raise AudioError(
                f"{recording.file} has changed since it was scanned. Scan again first."
            )
        return read_spans(
            recording.location, spans_s, name=recording.file, gapless=recording.is_gapless
        )

    @cached_property
    def _parent(self) -> "RunResults | None":
        if not self.settings.embeddings_in:
            return None
        parent = RunResults(
            folder := (self.version / self.settings.embeddings_in).resolve(), folder
        )
        parent.journal.refresh()
        return parent


def no_embeddings(name: object) -> OutputError:
    return OutputError(
        f"{name} lacks embeddings. Scan into a new folder with '--model birdnet', or a model "
        "trained on a backbone, and without --no-embeddings."
    )
