"""The files of a Camera Trap Data Package (https://camtrap-dp.tdwg.org), row by row."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct, field

from wingbeat.core.errors import LabelError
from wingbeat.formats.camera import path_within
from wingbeat.formats.columns import read_columns
from wingbeat.formats.headings import Meaning
from wingbeat.formats.text import read_text, tidy

DESCRIPTOR = "datapackage.json"
Row = dict[str, str]

_URL = re.compile(r"(?i)[a-z][a-z\d+.-]+://")
_MISSING = ("NA", "NaN", "nan")
_NEEDED = {
    "deployments": ("deploymentID", "deploymentStart", "deploymentEnd"),
    "media": ("mediaID", "deploymentID", "timestamp", "filePath"),
    "observations": ("deploymentID", "observationType", "eventStart"),
}
TABLES = tuple(_NEEDED)
_OPTIONAL = {
    "deployments": (
        *("locationName", "locationID", "latitude", "longitude", "cameraID", "timestampIssues"),
    ),
    "media": ("filePublic",),
    "observations": (
        *("mediaID", "eventID", "eventEnd", "observationLevel", "cameraSetupType"),
        *("scientificName", "classificationMethod", "classifiedBy", "classificationProbability"),
    ),
}


class _Resource(Struct):
    name: str = ""
    path: str | list[str] = ""


class _Named(Struct):
    """A contributor or a licence."""

    title: str | None = None
    name: str | None = None
    path: str | None = None
    scope: str | None = None


class _Taxon(Struct, rename="camel"):
    scientific_name: str = ""
    vernacular_names: dict[str, str | None] | None = None


class _Descriptor(Struct, rename="camel"):
    resources: list[_Resource]
    name: str | None = None
    title: str | None = None
    bibliographic_citation: str | None = None
    contributors: list[_Named] = field(default_factory=list)
    licenses: list[_Named] = field(default_factory=list)
    taxonomic: list[_Taxon] = field(default_factory=list)


@dataclass(frozen=True)
class Package:
    root: Path
    descriptor: _Descriptor

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            descriptor = msgspec.convert(json.loads(read_text(path)), _Descriptor)
        except (ValueError, RecursionError) as error:
            raise LabelError(
                f"{path} does not describe a Camtrap DP package: {error}. Export it again."
            ) from error
        return cls(path.parent.resolve(), descriptor)

    @property
    def credit(self) -> str:
        about = self.descriptor
        people = ", ".join(dict.fromkeys(who.title for who in about.contributors if who.title))
        title = about.title or about.name or self.root.name
        citation = about.bibliographic_citation or ". ".join(filter(None, (people, title)))
        credit = f"Camera-trap data: {citation.rstrip('. ')}."
        for licence in about.licenses:
            if terms := licence.name or licence.path or licence.title:
                credit += f" Licence of the {licence.scope or 'package'}: {terms}."
        return tidy(credit)

    def english_names(self) -> dict[str, str]:
        """Give them by scientific name."""
        names = {}
        for taxon in self.descriptor.taxonomic:
            by_language = taxon.vernacular_names or {}
            english = by_language.get("eng") or by_language.get("en") or ""
            names[tidy(taxon.scientific_name)] = tidy(english)
        return names

    def table_paths(self, name: str) -> list[Path]:
        """Give the files of one table. Raises LabelError for any that is not in the package."""
        stated = next((item.path for item in self.descriptor.resources if item.name == name), "")
        if not stated:
            raise LabelError(
                f"{self.root / DESCRIPTOR} names no file for its {name} table. Export the "
                "package again, as Camtrap DP 1.0 with CSV files."
            )
        paths = []
        for part in [stated] if isinstance(stated, str) else stated:
            try:
                if is_url(part):
                    raise ValueError(f"{part} is a web address, and Wingbeat downloads nothing")
                paths.append(path_within(self.root, part))
            except ValueError as error:
                raise LabelError(
                    f"{self.root / DESCRIPTOR}: {error}. Put the {name} table in the package's "
                    "folder, and write its name as the path."
                ) from error
        return paths

    def rows(self, name: str) -> Iterator[tuple[str, Row]]:
        """Yield where each row stands, and its cells by heading. An absent one is empty."""
        headings = (*_NEEDED[name], *_OPTIONAL[name])
        meanings = {heading.lower(): Meaning(heading.lower()) for heading in headings}
        for path in self.table_paths(name):
            columns = read_columns(path, meanings, [heading.lower() for heading in _NEEDED[name]])
            indices = columns.accept()
            wanted = [(heading, indices.get(heading.lower())) for heading in headings]
            for origin, cells in columns.table.rows():
                yield origin, {heading: _cell(cells, index) for heading, index in wanted}


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def parse_time(row: Row, heading: str) -> datetime:
    """Read a time with its offset, as the standard demands: one package often mixes offsets."""
    try:
        time = datetime.fromisoformat(row[heading])
    except ValueError:
        time = None
    if time is None or time.tzinfo is None:
        raise ValueError(
            f"its {heading} {row[heading]!r} is not a time with an offset, such as "
            "2024-05-31T18:00:00+02:00"
        )
    return time


def _cell(cells: Sequence[str], index: int | None) -> str:
    return "" if index is None or cells[index] in _MISSING else cells[index]
