"""A trained model, and its file: a zip of a JSON manifest and an ONNX graph."""

import hashlib
import zipfile
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wingbeat.core.atomic import check_writable, write_atomically
from wingbeat.core.errors import ModelError, OutputError
from wingbeat.core.runtime import Network
from wingbeat.core.signals import Floats
from wingbeat.features.embedding import EmbeddingFrontEnd
from wingbeat.features.front_end import FrontEnd
from wingbeat.models.card import Card
from wingbeat.models.manifest import EventRule, Manifest, NewerModelError, parse_manifest

_MANIFEST, _GRAPH, _HEARD = "manifest.json", "model.onnx", "heard.json"
_BACKBONE, _RANGE, _LESSONS = "backbone.onnx", "range.onnx", "lessons.npy"
_LARGEST_BYTES = {_MANIFEST: 16 << 20, _HEARD: 256 << 20}
_LARGEST_GRAPH_BYTES = 1 << 30
_LARGEST_DEFLATED_BYTES = 4 << 20  # weights hardly shrink, and inflating them slows every start
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError),
    *(ValueError, OverflowError, ModelError),
)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A front end, a network and the rule that turns its scores into events.

    ``heard`` says what it was trained on; see `wingbeat.models.heard`. ``range_graph`` gives, for a
    latitude, longitude and week, how likely each class is to be there. ``lessons`` are the
    labelled embeddings that a head learnt from, so that it can be retrained without their audio.
    """

    manifest: Manifest
    graph: bytes
    name: str = "model"
    heard: bytes = b""
    range_graph: bytes = b""
    lessons: bytes = b""

    def __repr__(self) -> str:
        return f"Model({self.name!r}, recipe={self.manifest.recipe!r}, labels={self.labels})"

    def __reduce__(self) -> tuple[type["Model"], tuple[Manifest, bytes, str, bytes, bytes, bytes]]:
        """A session cannot travel to a worker; it is made again there."""
        return Model, (
            self.manifest,
            self.graph,
            self.name,
            self.heard,
            self.range_graph,
            self.lessons,
        )

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.manifest.labels)

    @property
    def front_end(self) -> FrontEnd:
        return self.manifest.front_end

    @property
    def rate_hz(self) -> int:
        return self.front_end.rate_hz

    @property
    def rule(self) -> EventRule:
        return self.manifest.rule

    @property
    def card(self) -> Card:
        return self.manifest.card

    @cached_property
    def digest(self) -> str:
        """Tells this model from any other, whatever their files are called."""
        return hashlib.sha256(self.manifest.to_json().encode() + self.graph).hexdigest()

    @cached_property
    def _network(self) -> Network:
        return Network(self.graph)

    def score_power(self, power: Floats) -> Floats:
        """Turn the front end's ``[row, frame]`` into ``[step, label]``."""
        steps = power.shape[1] // self.front_end.stride
        scores = self._network(self.front_end.features(power[None]))
        if scores.shape != (1, steps, len(self.labels)):
            raise ModelError("its network does not fit its manifest")
        values = _median_filtered(scores[0], self.manifest.median_steps)
        return np.where(self.front_end.sounding(power)[:, None], values, np.float32(0))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file. It appears whole or not at all."""
        with write_atomically(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
            parts = {_MANIFEST: self.manifest.to_json().encode(), _GRAPH: self.graph}
            backbone = getattr(self.front_end, "graph", b"")
            optional = {
                _HEARD: self.heard,
                _BACKBONE: backbone,
                _RANGE: self.range_graph,
                _LESSONS: self.lessons,
            }
            for name, content in (parts | {k: own for k, own in optional.items() if own}).items():
                is_small = len(content) < _LARGEST_DEFLATED_BYTES
                method = zipfile.ZIP_DEFLATED if is_small else zipfile.ZIP_STORED
                # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
                archive.writestr(zipfile.ZipInfo(name), content, method)


def _median_filtered(values: Floats, reach: int) -> Floats:
    if not reach:
        return values
    padded = np.pad(values, ((reach, reach), (0, 0)), mode="symmetric")
    columns = [np.median(sliding_window_view(own, 2 * reach + 1), axis=1) for own in padded.T]
    return np.stack(columns, axis=1)


def check_model_path(path: Path) -> None:
    """Refuse a place where a model could not be saved, or would replace anything but a model."""
    check_writable(path)
    if not path.is_file():
        return
    with path.open("rb") as file:
        start = file.read(64)
    # Even a model that was cut short names its manifest in its first bytes.
    if start and _MANIFEST.encode() not in start:
        raise OutputError(f"{path} is not a model, and would be lost. Choose another name.")


def read_model(path: Path) -> Model:
    """Open a model file, and run it once so that damage shows now and not in mid-scan."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = read_manifest(archive)
            heard, backbone, ranges, lessons = (
                _read_part(archive, name) if name in archive.namelist() else b""
                for name in (_HEARD, _BACKBONE, _RANGE, _LESSONS)
            )
            if isinstance(front := manifest.front_end, EmbeddingFrontEnd):
                if hashlib.sha256(backbone).hexdigest() != front.sha256:
                    raise ValueError("its backbone is not the one that it names")
                manifest = replace(manifest, front_end=(front := replace(front, graph=backbone)))
                front.power(np.arange(2, dtype=np.float32))
            model = Model(manifest, _read_part(archive, _GRAPH), path.stem, heard, ranges, lessons)
        if not np.isfinite(model.score_power(np.ones((front.rows, front.stride), "f4"))).all():
            raise ModelError("its network gives no numbers")
    except NewerModelError as error:
        raise NewerModelError(
            f"{path} was made by a newer Wingbeat: it {error}. Upgrade Wingbeat to use it."
        ) from error
    except OSError as error:
        raise ModelError(f"{path} cannot be read: {error.strerror}. Check the name.") from error
    except _DAMAGE as error:
        raise ModelError(
            f"{path} is damaged or is not a Wingbeat model ({error}). "
            "Copy it again, or train it again."
        ) from error
    return model


def read_manifest(archive: zipfile.ZipFile) -> Manifest:
    return parse_manifest(_read_part(archive, _MANIFEST))


def _read_part(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > (most := _LARGEST_BYTES.get(name, _LARGEST_GRAPH_BYTES)):
        raise ValueError(f"{name} is over {most >> 20} MB")
    return archive.read(name)
