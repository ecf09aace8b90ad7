"""A list of species: one name on each line, or a table with a header."""

from dataclasses import dataclass, field
from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.formats.columns import Columns, find_columns
from wingbeat.formats.headings import Meaning
from wingbeat.formats.tables import Document, read_document
from wingbeat.formats.text import unquote

SUFFIXES = (".txt", ".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
Name = str | tuple[str, str]
"""One name, or two of one species: the scientific one first, if there is one."""

_MEANINGS = {
    "scientific": Meaning(
        "scientificname sciname scientific latinname latin binomial taxonname taxon "
        "wissenschaftlichername nomscientifique nomlatin nombrecientifico wetenschappelijkenaam",
        fillers="species bird",
    ),
    "common": Meaning(
        "commonname comname englishname primarycomname vernacularname common english "
        "deutschername nomvernaculaire nomcommun nomfrancais nombrecomun nederlandsenaam",
        fillers="species bird",
    ),
    "label": Meaning(
        "label species speciesname specieslist name art artname espece especie specie soort",
        fillers="target bird",
    ),
    "genus": Meaning("genus"),
}
_NAME_MEANINGS = ("scientific", "common", "label")


@dataclass(frozen=True)
class SpeciesList:
    """``above_header`` are lines that may be a title, or names from a list that was joined on."""

    names: list[Name]
    above_header: list[str] = field(default_factory=list)


def read_species_list(path: Path) -> SpeciesList:
    """Read the names in a text file or a workbook. Lines that begin with # are comments."""
    found = read_document(path, _read_table) or read_document(path, _read_lines)
    if not (found and found.names):
        raise LabelError(f"{path} names no species. Write one name on each line.")
    return found


def _read_table(document: Document) -> SpeciesList | None:
    columns = find_columns(document, _MEANINGS, lambda found: not found.isdisjoint(_NAME_MEANINGS))
    if columns is None:
        return None
    columns.accept()
    rows = (cells for _, cells in columns.table.rows() if not cells[0].startswith("#"))
    names = [_name_in(cells, columns) for cells in rows]
    above_header = _lines(document)[: columns.table.first_row - 1]
    return SpeciesList(list(filter(None, names)), list(filter(None, above_header)))


def _name_in(cells: list[str], columns: Columns) -> Name:
    if len(columns.table.titles) == 1:
        return ",".join(cells).strip(" ,;")
    by_meaning = {meaning: cells[index] for meaning, index in columns.indices.items()}
    epithet = by_meaning.get("label", "")
    if by_meaning.get("genus") and epithet and " " not in epithet:
        by_meaning["label"] = f"{by_meaning['genus']} {epithet}"
    names = [by_meaning[meaning] for meaning in _NAME_MEANINGS if by_meaning.get(meaning)]
    return (names[0], names[1]) if len(names) > 1 else "".join(names)


def _read_lines(document: Document) -> SpeciesList | None:
    names: list[Name] = [line for line in _lines(document) if line and not line.startswith("#")]
    return SpeciesList(names) if names else None


def _lines(document: Document) -> list[str]:
    lines = document.text.splitlines() or [",".join(row) for row in document.sheet_rows]
    return [unquote(line.strip(" ,;\t").replace("\t", ";")) for line in lines]
