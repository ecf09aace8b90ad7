"""A pretrained network on which heads are trained, as it is kept on the user's machine."""

import hashlib
import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path

from wingbeat.core.atomic import write_atomically
from wingbeat.core.errors import ModelError
from wingbeat.features.embedding import EmbeddingFrontEnd
from wingbeat.models.model import Model

_FACTS, _GRAPH = "backbone.json", "backbone.onnx"


@dataclass(frozen=True)
class Backbone:
    """``classifier`` is its makers' own model, if it has one, whose classes a head can build on."""

    front_end: EmbeddingFrontEnd
    licence: str
    credits: list[str]
    classifier: Model | None = None

    def save(self, path: Path) -> None:
        settings = asdict(self.front_end)
        graph = settings.pop("graph")
        with write_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_FACTS, json.dumps([settings, self.licence, self.credits]))
            archive.writestr(_GRAPH, graph)


def read_backbone(path: Path) -> Backbone:
    try:
        with zipfile.ZipFile(path) as archive:
            settings, licence, credits = json.loads(archive.read(_FACTS))
            front_end = EmbeddingFrontEnd(**settings, graph=archive.read(_GRAPH))
    except (OSError, zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
        raise ModelError(f"{path} is damaged. Delete it, and install it again.") from error
    return Backbone(front_end, licence, credits)


def embedding_front_end(
    name: str,
    graph: bytes,
    *,
    rate_hz: int,
    window: int,
    size: int,
    high_hz: float,
    peak: float = 0,
) -> EmbeddingFrontEnd:
    digest = hashlib.sha256(graph).hexdigest()
    return EmbeddingFrontEnd(
        rate_hz, 0.0, float(high_hz), size, window, 1, 0, name, digest, float(peak), graph
    )
