"""A pretrained network on which heads are trained, as it is kept on the user's machine."""

import hashlib
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from wingbeat.core.atomic import write_atomically
from wingbeat.core.errors import ModelError
from wingbeat.features.embedder import Embedder
from wingbeat.models.model import DAMAGE_ERRORS, Model, attach_graph, read_part

_DESCRIPTION = "backbone.json"
_GRAPH = "backbone.onnx"


@dataclass(frozen=True)
class Backbone:
    """An embedder and its terms of use.

    ``classifier`` is its makers' own model, if it has one, whose classes a head can build on.
    """

    embedder: Embedder
    licence: str
    credits: list[str]
    classifier: Model | None = None

    def save(self, path: Path) -> None:
        description = [self.embedder.to_settings(), self.licence, self.credits]
        with write_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_DESCRIPTION, msgspec.json.encode(description))
            archive.writestr(_GRAPH, self.embedder.graph)


def read_backbone(path: Path) -> Backbone:
    try:
        with zipfile.ZipFile(path) as archive:
            settings, licence, credits = msgspec.json.decode(
                read_part(archive, _DESCRIPTION), type=tuple[dict[str, Any], str, list[str]]
            )
            embedder = attach_graph(Embedder.from_settings(settings), read_part(archive, _GRAPH))
    except (OSError, *DAMAGE_ERRORS) as error:
        raise ModelError(f"{path} is damaged. Delete it, and install it again.") from error
    return Backbone(embedder, licence, credits)


def make_embedder(
    name: str,
    graph: bytes,
    *,
    rate_hz: int,
    window_samples: int,
    dimensions: int,
    high_hz: float,
    peak: float = 0,
) -> Embedder:
    sha256 = hashlib.sha256(graph).hexdigest()
    return Embedder(
        rate_hz, 0.0, float(high_hz), dimensions, window_samples, name, sha256, float(peak), graph
    )
