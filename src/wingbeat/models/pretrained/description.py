"""Any ONNX embedding model, from a short description in TOML."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx.utils import Extractor

from wingbeat.core.errors import ModelError
from wingbeat.core.runtime import Network
from wingbeat.formats.text import read_text
from wingbeat.models.backbone import Backbone, make_embedder


@dataclass(frozen=True)
class Description:
    """``file`` lies beside the description, or comes from ``url``. A ``peak`` asks for each window
    to be centred and scaled to it. ``high_hz`` is the highest frequency that the model hears.
    """

    name: str
    file: str
    rate_hz: int
    window_s: float
    input: str
    output: str
    licence: str
    peak: float = 0.0
    high_hz: float = 0.0
    credit: str = ""
    url: str = ""


def read_description(path: Path) -> Description:
    kinds = Description.__annotations__
    try:
        given = tomllib.loads(read_text(path))
        for key, value in given.items():
            if key not in kinds:
                raise ValueError(f"there is no setting {key!r}")
            if type(value) is not kinds[key] and (type(value), kinds[key]) != (int, float):
                raise ValueError(f"{key} must be {'text' if kinds[key] is str else 'a number'}")
        if lacking := [key for key in kinds if key not in given and not hasattr(Description, key)]:
            raise ValueError(f"it lacks {', '.join(lacking)}")
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", given["name"]):
            raise ValueError("its name must be lower-case letters, digits and hyphens")
    except (ValueError, RecursionError) as error:
        raise ModelError(
            f"{path} is no description of a model: {error}. The settings are: {', '.join(kinds)}."
        ) from error
    return Description(**given)


def convert(description: Description, file: Path) -> Backbone:
    """Keep only what leads to the embedding, and try it once."""
    own, window = description, round(description.window_s * description.rate_hz)
    try:
        model = onnx.load(file)
    except Exception as error:  # a damaged file fails in many ways
        raise ModelError(f"{file} cannot be read as ONNX ({error}). Fetch it again.") from error
    ends = {"input": model.graph.input, "output": model.graph.output}
    for kind, name in (("input", own.input), ("output", own.output)):
        if name not in (names := [each.name for each in ends[kind]]):
            raise ModelError(f"{file} has no {kind} {name!r}, only: {', '.join(names)}.")
    try:
        front_end = make_embedder(
            own.name, b"", rate_hz=own.rate_hz, window_samples=window, dimensions=1,
            high_hz=own.high_hz or own.rate_hz / 2, peak=own.peak,
        )  # fmt: skip
        graph = Extractor(model).extract_model([own.input], [own.output]).SerializeToString()
        probe = np.random.default_rng(0).normal(0, 0.05, (1, window)).astype(np.float32)
        front_end = make_embedder(
            own.name, graph, rate_hz=own.rate_hz, window_samples=window, dimensions=Network(graph)(probe).size,
            high_hz=front_end.high_hz, peak=own.peak,
        )  # fmt: skip
    except (ValueError, ModelError) as error:
        raise ModelError(
            f"{file} does not take [1, {window}] samples as described: {error}. Check rate_hz and "
            "window_s."
        ) from error
    return Backbone(front_end, own.licence, [own.credit] if own.credit else [])
