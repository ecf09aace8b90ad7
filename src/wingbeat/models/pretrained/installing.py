"""Installing a pretrained model for this user. It appears whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from wingbeat.core.atomic import check_writable
from wingbeat.core.errors import ModelError
from wingbeat.core.progress import Progress, no_progress
from wingbeat.models import registry
from wingbeat.models.pretrained import birdnet, description
from wingbeat.models.pretrained.download import download

_TAKEN_NAMES = ("auto", "wavelet", "mel", "birdnet", "mfcc-mlp")


@dataclass(frozen=True)
class Installed:
    name: str
    path: Path
    licence: str
    was_there: bool = False


def pull_model(
    name: str | PathLike[str],
    source: str | PathLike[str] | None = None,
    *,
    progress: Progress = no_progress,
) -> Installed:
    """Install "birdnet", "perch", or the embedding model that a TOML file describes.

    ``source`` is a folder that holds the model's files, in place of a download.
    """
    folder, key = registry.installed_folder(), str(name).strip().lower()
    if source and not Path(source).exists():
        raise ModelError(f"{source} is not there. Give the folder that holds the model's files.")
    if key in registry.PULLABLE:
        with suppress(ModelError):  # one that is damaged is installed again
            licence = registry.load_backbone(key).licence
            return Installed(key, next(folder.glob(f"{key}.*")), licence, was_there=True)
    elif not Path(name).is_file():
        raise ModelError(
            f"There is no model {str(name)!r} to pull. Choose {' or '.join(registry.PULLABLE)}, or "
            "give a TOML file that describes an ONNX model."
        )
    check_writable(folder / "model")
    if key == "birdnet":
        url = os.environ.get("WINGBEAT_BIRDNET_URL", birdnet.URL)
        with _at_hand(Path(source) if source else None, url, key, progress) as files:
            birdnet.convert(files).save(path := folder / f"birdnet{registry.MODEL_SUFFIX}")
        return Installed(key, path, birdnet.LICENCE)
    toml = Path(__file__).with_name("perch.toml") if key == "perch" else Path(name)
    own = description.read_description(toml)
    if own.name in _TAKEN_NAMES or own.name.startswith(("cnn-", "svm-", "rf-", "nb-")):
        raise ModelError(f"{own.name} is already a recipe's name. Choose another in {toml}.")
    file = (
        Path(source) if source and Path(source).is_file() else Path(source or toml.parent, own.file)
    )
    is_local = source or file.exists() or not own.url
    with _at_hand(file if is_local else None, own.url, str(name), progress) as onnx_file:
        backbone = description.convert(own, onnx_file)
    backbone.save(path := folder / f"{own.name}{registry.BACKBONE_SUFFIX}")
    return Installed(own.name, path, own.licence)


@contextmanager
def _at_hand(local: Path | None, url: str, name: str, progress: Progress) -> Iterator[Path]:
    if local:
        yield local
        return
    with tempfile.TemporaryDirectory() as scratch:
        download(url, path := Path(scratch, "download" + Path(url).suffix), name, progress)
        yield path
