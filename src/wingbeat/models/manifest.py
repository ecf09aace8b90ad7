"""Everything about a model but its weights, and its JSON form."""

import json
import math
from dataclasses import MISSING, asdict, dataclass, field, fields, is_dataclass, replace
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from wingbeat.core.errors import ModelError, WingbeatError
from wingbeat.features.catalogue import FRONT_ENDS
from wingbeat.features.front_end import FrontEnd
from wingbeat.models.card import Card

FORMAT_VERSION = 1
MOST_MEDIAN_STEPS = 1000
_OPTIONAL = ("median_steps", "settings")
_LARGEST_TILE_VALUES = 1 << 25


class NewerModelError(ModelError):
    """The model needs something that this release lacks."""


@dataclass(frozen=True)
class EventRule:
    """How scores become events; see `wingbeat.inference.events.find_events`."""

    thresholds: dict[str, float]
    longest_gap_s: float = 0.0
    shortest_s: float = 0.0

    def __post_init__(self) -> None:
        if not all(0 < threshold <= 1 for threshold in self.thresholds.values()):
            raise ValueError("a threshold must be above 0 and at most 1")
        if not (0 <= self.longest_gap_s <= 3600 and 0 <= self.shortest_s <= 3600):
            raise ValueError("an event's gap and length must be from 0 to 3,600 s")

    def with_threshold(self, threshold: float | None) -> "EventRule":
        """The same rule with one threshold for every class; None keeps the model's own."""
        if threshold is None:
            return self
        if not 0 < threshold <= 1:
            raise WingbeatError(
                f"A threshold of {threshold:g} is impossible. Give one above 0 and up to 1."
            )
        return replace(self, thresholds=dict.fromkeys(self.thresholds, threshold))


@dataclass(frozen=True)
class Manifest:
    """``network_steps`` is how many scores to each side have a say in one, including the
    ``median_steps`` of the median filter. ``settings`` are those that the user changed, as typed.
    """

    recipe: str
    seed: int
    labels: list[str]
    front_end: FrontEnd
    tile_steps: int
    network_steps: int
    rule: EventRule
    card: Card
    median_steps: int = 0
    settings: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.labels or sorted(self.labels) != sorted(self.rule.thresholds):
            raise ValueError("its classes and its thresholds do not match")
        front = self.front_end
        steps = self.tile_steps + 2 * (self.network_steps + front.context_steps)
        values = steps * max(front.step, front.stride * front.bands)
        if self.tile_steps < 1 or self.network_steps < 0 or values > _LARGEST_TILE_VALUES:
            raise ValueError("its tile size is out of range")
        if not 0 <= self.median_steps <= min(self.network_steps, MOST_MEDIAN_STEPS):
            raise ValueError("its median filter is too long")

    def to_json(self) -> str:
        content = {"format_version": FORMAT_VERSION, **asdict(self)}
        identity = {"name": self.front_end.name, "version": self.front_end.version}
        content["front_end"] = identity | content["front_end"]
        content["front_end"].pop("graph", None)  # it has a file of its own
        if not self.card.choice:
            del content["card"]["choice"]
        # Leaving out what is unused keeps the digests of older models as they were.
        content = {key: value for key, value in content.items() if value or key not in _OPTIONAL}
        return json.dumps(content, indent=2, ensure_ascii=False)


def parse_manifest(text: bytes) -> Manifest:
    """Raises ValueError, or NewerModelError, with the cause."""
    content = _convert(json.loads(text), dict, "manifest")
    version = _convert(content.get("format_version"), int, "format_version")
    if version > FORMAT_VERSION:
        raise NewerModelError(f"has format {version}, and this release reads {FORMAT_VERSION}")
    manifest: Manifest = _convert(content, Manifest, "manifest")
    return manifest


def _front_end_type(settings: dict[str, Any]) -> type[FrontEnd]:
    name = _convert(settings.get("name"), str, "front_end.name")
    version = _convert(settings.get("version"), int, "front_end.version")
    if name not in FRONT_ENDS or version != FRONT_ENDS[name].version:
        raise NewerModelError(f"needs version {version} of the front end {name!r}")
    return FRONT_ENDS[name]


def _convert(value: Any, kind: Any, name: str) -> Any:
    """Build a value of the annotated type from JSON, checking each part."""
    if isinstance(kind, UnionType):
        return None if value is None else _convert(value, get_args(kind)[0], name)
    if isinstance(kind, type) and is_dataclass(kind):
        content = _convert(value, dict, name)
        record: Any = _front_end_type(content) if kind is FrontEnd else kind
        hints = get_type_hints(record)
        needed = [
            f.name
            for f in fields(record)
            if f.name in content or (f.default is MISSING and f.default_factory is MISSING)
        ]
        return record(**{key: _convert(content.get(key), hints[key], key) for key in needed})
    if get_origin(kind) is list:
        return [_convert(item, get_args(kind)[0], name) for item in _convert(value, list, name)]
    if get_origin(kind) is dict:
        items = _convert(value, dict, name).items()
        return {key: _convert(item, get_args(kind)[1], name) for key, item in items}
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if kind is float or type(value) is not kind:
        raise ValueError(f"{name} is missing or is not a valid {kind.__name__}")
    return value
