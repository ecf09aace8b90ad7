"""The one way in which every reader matches a table's columns to their meanings."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from pathlib import Path

from wingbeat.core.errors import LabelError
from wingbeat.formats.column_choices import Choice, current_choices, mark_used
from wingbeat.formats.headings import Meanings, heading_words, rank_heading
from wingbeat.formats.notices import notify, users_folder
from wingbeat.formats.numbers import is_blank
from wingbeat.formats.tables import Document, Table, read_document

IGNORE = "ignore"
IsEnough = Callable[[Set[str]], bool]
"""Tells from the meanings found in a row whether it is the header."""

_MEANINGS_OF_A_SURE_HEADER = 4
_SAMPLED_ROWS = 200
_MAX_HEADINGS_SHOWN = 40


@dataclass
class Columns:
    """Which column has which meaning. A reader may change ``indices`` before it calls `accept`."""

    table: Table
    meanings: Meanings
    indices: dict[str, int] = field(default_factory=dict)
    chosen: dict[int, Choice] = field(default_factory=dict)
    """The columns that the user named, even if only to have them ignored."""
    rivals: dict[str, int] = field(default_factory=dict)
    """For a meaning, a second column that fits it just as well."""

    def title(self, meaning: str) -> str:
        """Give a column's heading as it is written, or "" if no column has this meaning."""
        return self.table.titles[self.indices[meaning]] if meaning in self.indices else ""

    def is_chosen(self, meaning: str) -> bool:
        return self.indices.get(meaning) in self.chosen

    def sample(self, index: int) -> list[str]:
        """Give a column's first filled cells."""
        cells = (cells[index] for _, cells in self.table.rows())
        return list(islice(filterfalse(is_blank, cells), _SAMPLED_ROWS))

    def unexplained(self, hint: str, cell_hint: str = "") -> list[int]:
        """Give the filled columns that nobody uses, and whose heading or cells fit a pattern."""
        found = []
        for index, title in enumerate(self.table.titles):
            if index in self.chosen or index in self.indices.values():
                continue
            is_hinted = any(re.fullmatch(hint, word) for word in heading_words(title))
            cells = self.sample(index) if is_hinted or cell_hint else []
            if cells and (is_hinted or all(re.fullmatch(cell_hint, cell) for cell in cells)):
                found.append(index)
        return found

    def doubt(self, meaning: str, indices: Sequence[int]) -> LabelError:
        """Make the error for ignored columns that may hold what is missing."""
        titles = [self.table.titles[index] for index in indices]
        return self.error(
            f"has no column for {meaning!r}, but {_listed(titles)} may hold it",
            f'If so, rename it or add --columns "{meaning}={titles[0]}". '
            f'If not, add --columns "{IGNORE}={titles[0]}".',
        )

    def error(self, fault: str, remedy: str) -> LabelError:
        """Make an error that lists the headings."""
        headings = _listed(self.table.titles)
        return LabelError(f"{self.table.path} {fault}. Its headings are {headings}. {remedy}")

    def accept(self) -> dict[str, int]:
        """Stop if a column is in doubt. Otherwise say which are used, and give their indices."""
        for meaning, rival in self.rivals.items():
            if meaning in self.indices and rival not in self.indices.values():
                titles = _listed([self.title(meaning), self.table.titles[rival]])
                raise self.error(
                    f"has two {meaning!r} columns: {titles}",
                    f'Remove one, or add --columns "{meaning}={self.title(meaning)}".',
                )
        for meaning, signs in self.meanings.items():
            if meaning in self.indices or not (signs.hint or signs.cell_hint):
                continue
            if doubtful := self.unexplained(signs.hint, signs.cell_hint):
                raise self.doubt(meaning, doubtful)
        self.report()
        return self.indices

    def report(self) -> None:
        """Say which columns are used and which ignored, once for like tables in a folder."""
        for choice in self.chosen.values():
            mark_used(choice)
        titles = self.table.titles
        used = []
        for meaning in sorted(self.indices, key=self.indices.__getitem__):
            title = self.title(meaning)
            used.append(repr(title) if title.casefold() == meaning else f"{title!r} as {meaning}")
        ignored = [title for i, title in enumerate(titles) if i not in self.indices.values()]
        account = f"used the columns {', '.join(used)}; ignored {_listed(ignored) or 'none'}."
        notify(f"{self.table.path}: {account}", topic=(users_folder(self.table.path), account))


def match_columns(
    table: Table, meanings: Meanings, choices: Sequence[Choice] | None = None
) -> Columns:
    """Match headings to meanings, the user's choices first. Nothing is checked or said yet."""
    columns = Columns(table, meanings)
    for choice in current_choices() if choices is None else choices:
        _apply_choice(columns, choice)
    fits = []
    for index, title in enumerate(table.titles):
        if title[:1].isdigit():  # most rows that are tried hold data
            continue
        for order, (name, meaning) in enumerate(meanings.items()):
            if rank := rank_heading(title, meaning):
                fits.append((rank, order, index, name))
    ranks = {}
    for rank, _, index, name in sorted(fits):
        if index in columns.chosen or index in columns.indices.values():
            continue
        if name not in columns.indices:
            columns.indices[name] = index
            ranks[name] = rank
        elif ranks.get(name) == rank:
            columns.rivals[name] = index
    return columns


def find_columns(
    document: Document,
    meanings: Meanings,
    is_enough: IsEnough,
    choices: Sequence[Choice] | None = None,
) -> Columns | None:
    """Find the header row, below any title, and match it. None means another kind of file."""
    best = None
    for table in document.possible_tables():
        if best and table.delimiter != best.table.delimiter and len(best.indices) > 1:
            break
        columns = match_columns(table, meanings, choices)
        if not is_enough(columns.indices.keys()) or _is_split_wrongly(table):
            continue
        # A title above the header, such as "Name: Anna", has fewer meanings than the header.
        if best is None or len(columns.indices) > len(best.indices):
            best = columns
        if len(best.indices) >= _MEANINGS_OF_A_SURE_HEADER:
            break
    return best


def read_columns(
    path: Path, meanings: Meanings, needed: Sequence[str], choices: Sequence[Choice] | None = None
) -> Columns:
    """Find a table in a text file or a workbook. Raises LabelError if it lacks a needed column."""
    is_enough = set(needed).issubset
    columns = read_document(path, lambda sheet: find_columns(sheet, meanings, is_enough, choices))
    if columns is None:
        raise LabelError(
            f"{path} has no {' and '.join(map(repr, needed))} column. {headings_seen(path)} "
            f'Rename the right one, or add --columns "{needed[0]}=HEADING".'
        )
    return columns


def headings_seen(path: Path) -> str:
    """Give a sentence, for an error, that lists what seem to be a file's headings."""
    tables: list[Table] = []
    read_document(path, lambda document: tables.extend(document.possible_tables()))
    rows = [list(filter(None, table.titles)) for table in tables]
    widest = max(rows, key=len, default=[])
    return f"Its headings are {_listed(widest)}." if widest else "It is empty."


def _is_split_wrongly(table: Table) -> bool:
    """Without its units, ``site;lat (dd)`` must not pass for a single heading."""
    unbracketed = re.sub(r"\(.*?\)", "", table.titles[0])
    return len(table.titles) == 1 and bool(table.delimiter and re.search("[\t,;|]", unbracketed))


def _apply_choice(columns: Columns, choice: Choice) -> None:
    """Take a choice as MEANING=HEADING, or the other way round if only that fits this table."""
    names = {_key(name): name for name in (*columns.meanings, IGNORE)}
    for name, meaning in columns.meanings.items():
        for spelling in meaning.spellings.split():
            names.setdefault(spelling, name)
    titles = columns.table.titles
    for said, heading in (choice, choice[::-1]):
        chosen = names.get(_key(said)) or names.get(_key(said.removesuffix("_s")))
        exact = [index for index, title in enumerate(titles) if title == heading]
        alike = [index for index, title in enumerate(titles) if _key(title) == _key(heading)]
        if chosen and alike:
            index = (exact or alike)[0]
            # A later choice replaces an earlier one for the same column or meaning.
            columns.chosen.pop(columns.indices.get(chosen, index), None)
            columns.indices = {name: i for name, i in columns.indices.items() if i != index}
            columns.chosen[index] = choice
            if chosen != IGNORE:
                columns.indices[chosen] = index
            return


def _key(text: str) -> str:
    return "".join(heading_words(text)) or text


def _listed(titles: Sequence[str]) -> str:
    named = [repr(title[:60]) for title in titles if title]
    more = len(named) - _MAX_HEADINGS_SHOWN
    return ", ".join(named[:_MAX_HEADINGS_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
