"""Which of a model's classes are looked for in a recording: a user's list, or those in range."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import numpy as np

from wingbeat.core.errors import WingbeatError
from wingbeat.core.events import Detection
from wingbeat.core.recording import Position
from wingbeat.core.runtime import Network
from wingbeat.core.wording import some
from wingbeat.formats.text import label_key, read_text, unquote
from wingbeat.models.model import Model

RANGE_THRESHOLD = 0.03
SpeciesLike = str | Path | Sequence[str] | None
"""Names, or a file with one a line."""
Allowed = frozenset[str] | None
"""None allows every class."""


@dataclass(frozen=True)
class Species:
    """A choice of classes. A list wins over the range model, which a threshold of 0 turns off."""

    listed: list[str] | None = None
    range_threshold: float = 0.0

    def allowed(
        self, model: Callable[[], Model], position: Position | None, start: datetime | None
    ) -> Allowed:
        if self.listed is not None:
            return frozenset(self.listed)
        if not (self.range_threshold and position):
            return None
        return _in_range(model(), *range_query(position, start), self.range_threshold)


def range_query(position: Position, start: datetime | None) -> tuple[float, float, int | None]:
    """Give the latitude, longitude and week for the range model, whose months have four weeks.

    >>> range_query((51.75203, -1.25773), datetime(2025, 2, 28))
    (51.752, -1.258, 8)
    """
    week = None
    if start:
        week = 4 * (start.month - 1) + min(4, (start.day - 1) // 7 + 1)
    # A recorder's position wanders by metres, and the range model is far coarser.
    return round(position[0], 3), round(position[1], 3), week


def choose_species(
    model: Model, species: SpeciesLike = None, range_threshold: float | None = None
) -> Species:
    if range_threshold is not None and not 0 <= range_threshold < 1:
        raise WingbeatError("The range threshold must be from 0, which turns it off, to under 1.")
    if species:
        entries = [species] if isinstance(species, str | Path) else species
        names = [name for entry in entries for name in _read_names(entry)]
        return Species(match_labels(names, model.labels, model.name))
    if not model.range_graph:
        return Species()
    return Species(None, RANGE_THRESHOLD if range_threshold is None else range_threshold)


def keep_allowed(detections: Iterable[Detection], allowed: Allowed) -> list[Detection]:
    return [detection for detection in detections if allowed is None or detection.label in allowed]


def split_name(label: str) -> tuple[str, str]:
    """Give the scientific and the common name in one of BirdNET's labels, or else the label twice.

    >>> split_name("Parus major_Great Tit"), split_name("Parus_major")
    (('Parus major', 'Great Tit'), ('Parus_major', 'Parus_major'))
    """
    scientific, _, common = label.partition("_")
    is_pair = common and "_" not in common and (" " in scientific or scientific == common)
    return (scientific, common) if is_pair else (label, label)


def labels_by_name(labels: Sequence[str]) -> dict[str, str]:
    """Find a label by the `label_key` of itself, of its scientific name or of its common one."""
    parts = {label_key(name): label for label in labels for name in split_name(label)}
    return parts | {label_key(label): label for label in labels}


def match_labels(names: Sequence[str], labels: Sequence[str], owner: str) -> list[str]:
    """Give the labels that ``names`` stand for. ``owner`` has the labels, and is named in errors.

    A list from BirdNET in another language is matched by its scientific names.
    """
    if not names:
        raise WingbeatError("The list of species is empty. Write one name on each line.")
    known = labels_by_name(labels)
    matched = set()
    unknown = []
    for name in dict.fromkeys(names):
        scientific_name, _ = split_name(name)
        if label := known.get(label_key(name)) or known.get(label_key(scientific_name)):
            matched.add(label)
        else:
            unknown.append(repr(name))
    if unknown:
        raise WingbeatError(f"{owner} has no class {some(unknown)}. It has {some(labels)}.")
    return sorted(matched)


def _read_names(name_or_file: str | Path) -> list[str]:
    path = Path(name_or_file)
    if path.suffix.lower() not in (".txt", ".csv"):
        return [str(name_or_file)]
    lines = (unquote(line.strip(" ,;\t")) for line in read_text(path).splitlines())
    return [
        line for line in lines if line and not line.startswith("#") and label_key(line) != "species"
    ]


@lru_cache(maxsize=4096)
def _in_range(
    model: Model, latitude: float, longitude: float, week: int | None, threshold: float
) -> frozenset[str]:
    """Give the classes that are likely there in that week, or without one in any week."""
    weeks = [week] if week else range(1, 49)
    queries = np.array([(latitude, longitude, number) for number in weeks], np.float32)
    likely = _range_network(model.range_graph)(queries).max(axis=0) >= threshold
    return frozenset(model.manifest.labels[index] for index in np.flatnonzero(likely))


@lru_cache(maxsize=2)
def _range_network(graph: bytes) -> Network:
    return Network(graph)
