"""What a run folder was made with, so that nothing else is ever mixed into it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from wingbeat.core.atomic import write_atomically
from wingbeat.core.errors import OutputError
from wingbeat.features.embedder import Embedder
from wingbeat.inference.packed_scores import score_floor
from wingbeat.inference.species import Species
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import Model

FORMAT_VERSION = 2
SETTINGS, DETECTIONS, RECORDINGS = "settings.json", "detections.csv", "recordings.csv"
MODEL_COPY = "model.wingbeat"


@dataclass(frozen=True)
class RunModel:
    """As much of a model as reading its stored scores takes."""

    name: str
    sha256: str
    labels: list[str]
    hop: int
    rate_hz: int
    low_hz: float
    high_hz: float
    backbone_sha256: str | None = None
    dimensions: int = 0
    has_range: bool = False

    @classmethod
    def of(cls, model: Model) -> "RunModel":
        front = model.front_end
        band = front.step, front.rate_hz, front.low_hz, front.high_hz
        size = front.bands if isinstance(front, Embedder) else 0
        backbone = getattr(front, "sha256", None), size, bool(model.range_graph)
        return cls(model.name, model.digest, list(model.labels), *band, *backbone)


@dataclass
class RunSettings:
    """``paths`` are all that were ever scanned into it. Scores under ``score_floor`` are lost.

    ``species`` sifts the stored detections, so it may change. A run that was rescored names the
    folder that holds its embeddings.
    """

    model: RunModel
    rule: EventRule
    score_floor: float
    paths: list[str] = field(default_factory=list)
    deployments: list[str] = field(default_factory=list)
    table_was_named: bool = False
    species: Species = field(default_factory=Species)
    embeddings_in: str | None = None

    def write(self, folder: Path) -> None:
        content = {"format_version": FORMAT_VERSION, **asdict(self)}
        with write_atomically(folder / SETTINGS) as file:
            file.write(json.dumps(content, indent=2).encode())


def read_settings(folder: Path) -> RunSettings:
    content = _read_json(folder)
    if content.pop("format_version", None) == FORMAT_VERSION:
        try:
            model, rule = RunModel(**content.pop("model")), EventRule(**content.pop("rule"))
            species = Species(**content.pop("species"))
            return RunSettings(model, rule, species=species, **content)
        except (KeyError, TypeError, ValueError, AttributeError):
            pass
    raise OutputError(
        f"{folder} is not a run folder with stored scores. Make one with "
        f"'wingbeat detect PATH --output {folder}'."
    )


def settings_for(folder: Path, model: Model, rule: EventRule, roots: list[str]) -> RunSettings:
    """Give the folder's settings if they are this scan's too, and new ones if it has none."""
    new = RunSettings(RunModel.of(model), rule, score_floor(model.labels))
    if not any((folder / name).exists() for name in (SETTINGS, DETECTIONS, RECORDINGS)):
        return new
    old = _read_json(folder)
    if not isinstance(old.get("model"), dict):
        cause = "files that are not a scan's, and they would be lost"
    elif old["model"].get("sha256") != model.digest:
        cause = f"results from another model, {old['model'].get('name')}, which cannot be mixed in"
        if (
            new.model.backbone_sha256
            and old["model"].get("backbone_sha256") == new.model.backbone_sha256
        ):
            cause += " ('wingbeat rescore' needs no new scan)"
    elif old.get("rule") != asdict(rule):
        cause = "results at another threshold ('wingbeat export --threshold' needs no new scan)"
    elif old.get("format_version") == FORMAT_VERSION:
        return read_settings(folder)
    elif old.get("paths") == sorted(roots):
        return new  # format 1 kept no scores, so the same scan makes it afresh
    else:
        cause = "results from other recordings, and they would be lost"
    raise OutputError(f"{folder} holds {cause}. Choose another folder, or delete that one.")


def _read_json(folder: Path) -> dict[str, Any]:
    try:
        content = json.loads((folder / SETTINGS).read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise OutputError(f"{folder} was made by a newer Wingbeat. Upgrade Wingbeat to use it.")
    return content if isinstance(content, dict) else {}
