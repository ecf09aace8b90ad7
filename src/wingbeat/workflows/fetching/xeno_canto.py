"""A training folder from Xeno-canto, with its recordists' credits."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from wingbeat.audio.sniffing import HEAD_BYTES, audio_suffix
from wingbeat.core.atomic import check_writable, write_atomically
from wingbeat.core.errors import OutputError, WingbeatError, WingbeatWarning
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.wording import counted, safe_name, some
from wingbeat.formats.results import csv_rows
from wingbeat.formats.text import label_key, tidy
from wingbeat.workflows.fetching.xeno_canto_api import Api, DownloadError

_METADATA = ".xeno-canto"
_CREDIT_COLUMNS = (
    "file",
    "id",
    "species",
    "recordist",
    "licence",
    "url",
    "country",
    "type",
    "also",
)
_MIN_SEARCHED = 100
_MAX_SEARCHED = 2000
_SEARCHED_PER_DOWNLOAD = 5


class _Entry(msgspec.Struct):
    """One recording, as it is stored beside the audio. ``also`` names the background's species."""

    id: int
    species: str
    recordist: str
    licence: str
    url: str
    country: str
    type: str
    also: list[str]
    download: str
    file: str = ""

    def holds_another(self, species: set[str]) -> bool:
        others = species - {self.species}
        return not set(map(_binomial, self.also)).isdisjoint(map(_binomial, others))


@dataclass
class FetchResult:
    """``recordings`` counts, for each species, those that ``labels`` lists for training."""

    labels: Path
    downloaded: int = 0
    recordings: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def fetch_xeno_canto(
    species: str | Sequence[str],
    output: str | PathLike[str],
    *,
    key: str | None = None,
    most: int = 30,
    query: str = 'q:">C" len:"<120"',
    progress: Progress = no_progress,
    api: Api | None = None,
) -> FetchResult:
    """Download up to ``most`` recordings of each species, from as many recordists as possible.

    ``species`` are scientific names. ``key`` defaults to the environment's XENO_CANTO_KEY, and
    ``query`` adds Xeno-canto's own search tags. What is in ``output`` already is not fetched again,
    so a job that failed or was cancelled carries on when it is run again.
    """
    if isinstance(species, str):
        species = [species]
    names = dict.fromkeys(map(_scientific_name, species))
    key = (key or os.environ.get("XENO_CANTO_KEY", "")).strip()
    if not key and api is None:
        raise WingbeatError(
            "Xeno-canto needs your key, which is on your account page at xeno-canto.org. Put it in "
            "the environment variable XENO_CANTO_KEY."
        )
    folder = _TrainingFolder(Path(output))
    all_species = {*names, *(entry.species for entry in folder.entries.values())}
    result = FetchResult(folder.path / "labels.csv")
    api = api or Api(key)
    try:
        for name in names:
            _fetch_species(name, query, most, all_species, api, folder, result, progress)
    finally:
        api.close()
        folder.write_tables(result)
    for message in result.problems + result.notes:
        warnings.warn(message, WingbeatWarning, stacklevel=2)
    return result


def _fetch_species(
    name: str,
    query: str,
    max_count: int,
    all_species: set[str],
    api: Api,
    folder: "_TrainingFolder",
    result: FetchResult,
    progress: Progress,
) -> None:
    present = [entry for entry in folder.entries.values() if entry.species == name]
    present = [entry for entry in present if not entry.holds_another(all_species)]
    missing = max_count - len(present)
    if missing <= 0:
        return
    advance = progress(name, missing)
    limit = min(max(_SEARCHED_PER_DOWNLOAD * max_count, _MIN_SEARCHED), _MAX_SEARCHED)
    search = api.search(f'sp:"{name}" {query}'.strip(), advance)
    answers = list(islice(search, max(limit, max_count)))
    found = [_parse_entry(fields, name) for fields in answers if _is_species(fields, name)]
    if others := sorted({_stated_name(f) for f in answers if not _is_species(f, name)}):
        result.notes.append(f"Asked for {name}, Xeno-canto also gave {some(others)}: left out.")
    offered = {
        entry.id: entry
        for entry in found
        if entry and entry.download and not entry.holds_another(all_species)
    }
    if not offered:
        problem = "offers none for download" if found else "has no recording that fits"
        result.problems.append(f"Xeno-canto {problem} for {name!r}. Check the name and the query.")
    new = [entry for entry in offered.values() if entry.id not in folder.entries]
    for entry in _alternate_recordists(new, present):
        try:
            folder.add(entry, api.download(entry.download, advance))
        except DownloadError as error:
            result.problems.append(f"XC{entry.id} was not fetched: {error}.")
            continue
        result.downloaded += 1
        missing -= 1
        advance()
        if not missing:
            return
    advance(missing)


def _alternate_recordists(entries: list[_Entry], present: list[_Entry]) -> list[_Entry]:
    """Put every recordist's first recording before anyone's second, and so on."""
    counts = Counter(entry.recordist for entry in present)
    ranks = {}
    for entry in entries:
        counts[entry.recordist] += 1
        ranks[entry.id] = counts[entry.recordist]
    return sorted(entries, key=lambda entry: ranks[entry.id])


class _TrainingFolder:
    """Saves each recording's metadata just after its audio, so that a kill loses at most one."""

    def __init__(self, path: Path) -> None:
        check_writable(path / "labels.csv")
        if (path / "labels.csv").exists() and not (path / _METADATA).is_dir():
            raise OutputError(f"{path} has a labels.csv of its own. Choose a new folder.")
        self.path = path
        self.entries: dict[int, _Entry] = {}
        for file in sorted((path / _METADATA).glob("*.json")):
            with suppress(msgspec.DecodeError, UnicodeError):  # a damaged one is fetched again
                entry = msgspec.json.decode(file.read_bytes(), type=_Entry)
                if (path / entry.file).is_file():
                    self.entries[entry.id] = entry

    def add(self, entry: _Entry, audio: bytes) -> None:
        suffix = audio_suffix(audio[:HEAD_BYTES])  # the archive's suffixes are often wrong
        if not suffix:
            raise DownloadError("what came is not audio")
        entry.file = f"{safe_name(entry.species).replace(' ', '_')}/XC{entry.id}{suffix}"
        with write_atomically(self.path / entry.file) as file:
            file.write(audio)
        with write_atomically(self.path / _METADATA / f"{entry.id}.json") as file:
            file.write(msgspec.json.encode(entry))
        self.entries[entry.id] = entry

    def write_tables(self, result: FetchResult) -> None:
        entries = sorted(self.entries.values(), key=lambda entry: (entry.species, entry.id))
        if not entries:
            return
        with write_atomically(self.path / "credits.csv") as file:
            csv_rows(file, _CREDIT_COLUMNS).write(map(_credit_row, entries))
        # A recording counts as lacking every class that it does not name.
        all_species = {entry.species for entry in entries}
        usable = [entry for entry in entries if not entry.holds_another(all_species)]
        if len(usable) < len(entries):
            left_out = counted(len(entries) - len(usable), "recording")
            result.notes.append(f"labels.csv leaves out {left_out} with another of these species.")
        result.recordings = dict(Counter(entry.species for entry in usable))
        rows = [(entry.file, entry.species, entry.recordist or f"XC{entry.id}") for entry in usable]
        unedited = self.path / _METADATA / "labels.csv"
        paths = [result.labels, unedited]
        if all(map(Path.exists, paths)) and result.labels.read_bytes() != unedited.read_bytes():
            result.labels = self.path / "labels-fetched.csv"
            result.notes.append(f"labels.csv was edited, so the new list is {result.labels}.")
            paths = [result.labels]
        for path in paths:
            with write_atomically(path) as file:
                csv_rows(file, ("file", "label", "group")).write(rows)


def _credit_row(entry: _Entry) -> list[str]:
    cells = msgspec.structs.asdict(entry) | {"id": f"XC{entry.id}", "also": "; ".join(entry.also)}
    return [cells[column] for column in _CREDIT_COLUMNS]


def _scientific_name(text: str) -> str:
    name = tidy(text.replace("_", " "))
    if not re.fullmatch(r"[A-Za-z]+( [A-Za-z-]+){1,2}", name):
        raise WingbeatError(f'{text!r} is not a scientific name. Write one like "Parus major".')
    return name.capitalize()


def _binomial(name: str) -> str:
    """Leave out the subspecies."""
    return " ".join(label_key(name).split()[:2])


def _stated_name(fields: dict[str, Any]) -> str:
    return tidy(" ".join(str(fields.get(part) or "") for part in ("gen", "sp", "ssp")))


def _is_species(fields: dict[str, Any], species: str) -> bool:
    """Tell whether a recording is of ``species``. A search also finds names that start the same."""
    stated_words = label_key(_stated_name(fields)).split()
    asked_words = label_key(species).split()
    return all(stated == asked for stated, asked in zip(stated_words, asked_words, strict=False))


def _parse_entry(fields: dict[str, Any], species: str) -> _Entry | None:
    def text(name: str) -> str:
        return tidy(str(fields.get(name) or ""))

    if not re.fullmatch(r"[0-9]{1,12}", text("id")):
        return None
    return _Entry(
        id=int(text("id")),
        species=species,
        recordist=text("rec"),
        licence=re.sub("^//", "https://", text("lic")),
        url=re.sub("^//", "https://", text("url")),
        country=text("cnt"),
        type=text("type"),
        also=[tidy(str(name)) for name in fields.get("also") or [] if name],
        download=text("file"),
    )
