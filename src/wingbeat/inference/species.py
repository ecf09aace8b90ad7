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
    """A list wins over the range model, which a threshold of 0 turns off."""

    listed: list[str] | None = None
    range_threshold: float = 0.0

    def allowed(
        self, model: Callable[[], Model], position: Position | None, start: datetime | None
    ) -> Allowed:
        if self.listed is not None:
            return frozenset(self.listed)
        if not (self.range_threshold and position):
            return None
        week = start and 4 * (start.month - 1) + min(4, (start.day - 1) // 7 + 1)
        # A recorder's own position wanders by metres, and the range model is far coarser.
        return _in_range(
            model(), round(position[0], 3), round(position[1], 3), week, self.range_threshold
        )


def choose_species(
    model: Model, species: SpeciesLike = None, range_threshold: float | None = None
) -> Species:
    if range_threshold is not None and not 0 <= range_threshold < 1:
        raise WingbeatError("The range threshold must be from 0, which turns it off, to under 1.")
    if species:
        names = [species] if isinstance(species, str | Path) else species
        return Species(
            match_labels([n for each in names for n in _listed_in(each)], model.labels, model.name)
        )
    if not model.range_graph:
        return Species()
    return Species(None, RANGE_THRESHOLD if range_threshold is None else range_threshold)


def keep_allowed(detections: Iterable[Detection], allowed: Allowed) -> list[Detection]:
    return [each for each in detections if allowed is None or each.label in allowed]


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
    """A list from BirdNET in another language is matched by its scientific names."""
    known = labels_by_name(labels)
    found = {n: known.get(label_key(n)) or known.get(label_key(split_name(n)[0])) for n in names}
    if unknown := [repr(name) for name, label in found.items() if not label]:
        raise WingbeatError(f"{owner} has no class {some(unknown)}. It has {some(labels)}.")
    if not found:
        raise WingbeatError("The list of species is empty. Write one name a line.")
    return sorted(set(filter(None, found.values())))


def _listed_in(name: str | Path) -> list[str]:
    if Path(name).suffix.lower() not in (".txt", ".csv"):
        return [str(name)]
    lines = (unquote(line.strip(" ,;\t")) for line in read_text(Path(name)).splitlines())
    return [
        line for line in lines if line and not line.startswith("#") and label_key(line) != "species"
    ]


@lru_cache(maxsize=4096)
def _in_range(
    model: Model, latitude: float, longitude: float, week: int | None, threshold: float
) -> frozenset[str]:
    """Without a date, a species that is there in any week."""
    asked = np.array(
        [(latitude, longitude, own) for own in ([week] if week else range(1, 49))], "f4"
    )
    likely = _range_network(model.range_graph)(asked).max(axis=0) >= threshold
    return frozenset(model.manifest.labels[place] for place in np.flatnonzero(likely))


@lru_cache(maxsize=2)
def _range_network(graph: bytes) -> Network:
    return Network(graph)
