"""The work that is done on one file, in whichever process or machine."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import xxhash

from wingbeat.audio.health import DEAD
from wingbeat.audio.listing import InputFile
from wingbeat.audio.provenance import Provenance
from wingbeat.audio.source import AudioSource, open_audio
from wingbeat.core.errors import WingbeatError
from wingbeat.core.events import Detection
from wingbeat.core.signals import Floats, Scores
from wingbeat.formats.deployments import Deployment
from wingbeat.inference.best_label import Classification, LabelTally
from wingbeat.inference.events import find_events
from wingbeat.inference.packed_scores import ScorePacker
from wingbeat.inference.pipeline import stream_scores
from wingbeat.inference.species import Species
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import Model
from wingbeat.project.placing import Unplaced, place_all

Beat = Callable[[float], None]
"""Is told, often, what share of the file is done. Its silence means that the work has hung."""


@dataclass(frozen=True, slots=True)
class FileResult:
    """One recording's outcome: ``problem`` if it was refused, and otherwise the rest.

    ``recorded_s`` leaves out gaps and dead microphones. Copies have the same ``digest``.
    """

    file: Path | str
    problem: str | None = None
    notes: list[str] = field(default_factory=list)
    duration_s: float | None = None
    rate_hz: int | None = None
    detections: list[Detection] = field(default_factory=list)
    best: Classification | None = None
    channels: int | None = None
    recorded_s: float | None = None
    provenance: Provenance = field(default_factory=Provenance)
    troubles: list[str] = field(default_factory=list)
    digest: str | None = None
    packed_scores: bytes = field(default=b"", repr=False)
    embeddings: bytes = field(default=b"", repr=False)


@dataclass(frozen=True, slots=True)
class Task:
    """``known`` is a position or a start that the file's own header may lack."""

    listed: InputFile
    threads: int = 1
    known: Provenance = field(default_factory=Provenance)


@dataclass(frozen=True)
class Job:
    """Without a model, files are only read. ``score_floor`` asks for the scores to be kept.

    ``species`` turns the scores of other classes to zero; ``deployments`` give it positions.
    """

    model: Model | None = None
    rule: EventRule | None = None
    score_floor: float | None = None
    keeps_embeddings: bool = False
    species: Species = field(default_factory=Species)
    deployments: Sequence[Deployment] = ()

    def __call__(self, task: Task, beat: Beat) -> FileResult:
        name = task.listed.name
        try:
            with open_audio(task.listed.location, name=name) as source:
                return self._read(source, task, beat)
        except WingbeatError as error:
            return FileResult(name, problem=str(error))
        except Exception as error:  # a fault of ours on one file must not cost the others
            return FileResult(name, problem=f"{name} could not be scanned: {error!r}. Report this.")

    def _read(self, source: AudioSource, task: Task, beat: Beat) -> FileResult:
        # Copies of a file agree in size and header, and no two recordings agree in their samples.
        digest = xxhash.xxh3_128(f"{task.listed.size} {source.header_facts}".encode())

        def watched(blocks: Iterable[Floats]) -> Iterator[Floats]:
            for block in blocks:
                beat(source.duration_s / max(source.expected_s, source.duration_s, 1e-9))
                digest.update(block.data)
                yield block

        source.blocks = watched(source.blocks)
        found = self._scan(source, task)
        dead = DEAD in source.troubles
        return replace(
            found,
            notes=source.notes,
            duration_s=source.duration_s,
            rate_hz=source.rate_hz,
            channels=source.channels,
            recorded_s=0.0 if dead else max(0.0, source.duration_s - source.unrecorded_s),
            provenance=source.provenance,
            troubles=source.troubles,
            digest=None if dead else digest.hexdigest(),
        )

    def _scan(self, source: AudioSource, task: Task) -> FileResult:
        if self.model is None:
            for _ in source:
                pass
            return FileResult(source.name)
        model, tally, packer = self.model, LabelTally(), ScorePacker(self.score_floor)
        embeddings, facts = bytearray(), source.provenance.filled_from(task.known)
        (place,) = place_all([Unplaced(task.listed.location, "", facts)], self.deployments)
        allowed = self.species.allowed(lambda: model, place.position, place.start)
        kept = None if allowed is None else np.array([label in allowed for label in model.labels])

        def scores() -> Iterator[Scores]:
            for piece in stream_scores(source, model, threads=task.threads):
                if kept is not None:
                    piece = replace(piece, values=piece.values * kept)
                tally.add(piece)
                packer.add(piece)
                if self.keeps_embeddings and piece.embeddings is not None:
                    embeddings.extend(piece.embeddings.astype("<f2").tobytes())
                yield piece

        detections = sorted(find_events(scores(), self.rule or model.rule))
        return FileResult(
            source.name,
            detections=detections,
            best=tally.best(allowed),
            packed_scores=packer.packed(),
            embeddings=bytes(embeddings),
        )


def crashed(task: Task) -> FileResult:
    name = task.listed.name
    return FileResult(name, problem=f"{name} crashed its worker twice. It is probably damaged.")


def hung(task: Task, patience_s: float) -> FileResult:
    name = task.listed.name
    cause = f"hung: nothing of it was read for {patience_s:g} s. It or its disk may be damaged"
    return FileResult(name, problem=f"{name} {cause}.")
