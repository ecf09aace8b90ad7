"""A training folder from Xeno-canto, with its recordists' credits."""

import json
import os
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from wingbeat.audio.sniffing import HEAD_BYTES, audio_suffix
from wingbeat.core.atomic import check_writable, write_atomically
from wingbeat.core.errors import OutputError, WingbeatError, WingbeatWarning
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.wording import safe_name
from wingbeat.formats.results import csv_rows
from wingbeat.formats.text import label_key, tidy
from wingbeat.workflows.fetching.xeno_canto_api import Api, DownloadError

_FACTS = ".xeno-canto"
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
_MOST_LOOKED_AT = 2000
_LOOKED_AT_FOR_EACH = 5


@dataclass(frozen=True)
class _Entry:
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


@dataclass
class Fetched:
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
) -> Fetched:
    """Download up to ``most`` recordings of each species, from as many recordists as possible.

    ``species`` are scientific names. ``key`` defaults to the environment's XENO_CANTO_KEY, and
    ``query`` adds Xeno-canto's own search tags. What is in ``output`` already is not fetched again.
    """
    names = [_scientific(name) for name in ([species] if isinstance(species, str) else species)]
    if not (key := (key or os.environ.get("XENO_CANTO_KEY", "")).strip()) and api is None:
        raise WingbeatError(
            "Xeno-canto needs your key, which is on your account page at xeno-canto.org. Put it in "
            "the environment variable XENO_CANTO_KEY."
        )
    folder, api = _Folder(Path(output)), api or Api(key)
    result = Fetched(folder.path / "labels.csv")
    rivals = {*names, *(entry.species for entry in folder.entries.values())}
    try:
        for name in dict.fromkeys(names):
            _fetch_species(name, query, most, rivals, api, folder, result, progress)
    finally:
        api.client.close()
        folder.write_tables(result)
    for message in result.problems + result.notes:
        warnings.warn(message, WingbeatWarning, stacklevel=2)
    return result


def _fetch_species(
    name: str,
    query: str,
    most: int,
    rivals: set[str],
    api: Api,
    folder: "_Folder",
    result: Fetched,
    progress: Progress,
) -> None:
    have = [e for e in folder.entries.values() if e.species == name and not _also_holds(e, rivals)]
    if len(have) >= most:
        return
    limit = max(most, min(_MOST_LOOKED_AT, max(100, _LOOKED_AT_FOR_EACH * most)))
    listed = [
        _entry(own, name) for own in islice(api.search(f'sp:"{name}" {query}'.strip()), limit)
    ]
    offers = {e.id: e for e in listed if e and e.download and not _also_holds(e, rivals)}
    if not offers:
        cause = "offers none for download" if listed else "has no recording that fits"
        result.problems.append(f"Xeno-canto {cause} for {name!r}. Check the name and the query.")
        return
    fresh = [entry for entry in offers.values() if entry.id not in folder.entries]
    turns, order = Counter(entry.recordist for entry in have), {}
    for entry in fresh:
        turns[entry.recordist] += 1
        order[entry.id] = turns[entry.recordist]
    wanted = most - len(have)
    advance = progress(name, min(wanted, len(fresh)))
    for entry in sorted(fresh, key=lambda entry: order[entry.id]):
        try:
            folder.add(entry, api.download(entry.download))
        except DownloadError as error:
            result.problems.append(f"XC{entry.id} was not fetched: {error}.")
            continue
        result.downloaded, wanted = result.downloaded + 1, wanted - 1
        advance()
        if not wanted:
            break


class _Folder:
    """Each recording's facts are saved just after its audio, so a kill loses at most one."""

    def __init__(self, path: Path) -> None:
        self.path, facts = path, path / _FACTS
        check_writable(path / "labels.csv")
        if (path / "labels.csv").exists() and not facts.is_dir():
            raise OutputError(f"{path} has a labels.csv of its own. Choose a new folder.")
        saved = [_Entry(**json.loads(own.read_bytes())) for own in sorted(facts.glob("*.json"))]
        self.entries = {entry.id: entry for entry in saved if (path / entry.file).is_file()}

    def add(self, entry: _Entry, audio: bytes) -> None:
        if not (suffix := audio_suffix(audio[:HEAD_BYTES])):  # the archive's own are often wrong
            raise DownloadError("what came is not audio")
        file = f"{safe_name(entry.species).replace(' ', '_')}/XC{entry.id}{suffix}"
        entry = replace(entry, file=file)
        for path, content in (
            (self.path / file, audio),
            (self.path / _FACTS / f"{entry.id}.json", json.dumps(asdict(entry)).encode()),
        ):
            with write_atomically(path) as stream:
                stream.write(content)
        self.entries[entry.id] = entry

    def write_tables(self, result: Fetched) -> None:
        entries = sorted(self.entries.values(), key=lambda entry: (entry.species, entry.id))
        if not entries:
            return
        with write_atomically(self.path / "credits.csv") as file:
            csv_rows(file, _CREDIT_COLUMNS).write(
                (
                    e.file,
                    f"XC{e.id}",
                    e.species,
                    e.recordist,
                    e.licence,
                    e.url,
                    e.country,
                    e.type,
                    "; ".join(e.also),
                )
                for e in entries
            )
        # A recording counts as lacking every class that it does not name.
        classes = {entry.species for entry in entries}
        clean = [entry for entry in entries if not _also_holds(entry, classes)]
        if len(clean) < len(entries):
            result.notes.append(
                f"{len(entries) - len(clean)} recording(s) also hold another of these species, so "
                "labels.csv leaves them out."
            )
        result.recordings = dict(Counter(entry.species for entry in clean))
        ours = self.path / _FACTS / "labels.csv"
        paths = [result.labels, ours]
        if all(path.exists() for path in paths) and result.labels.read_bytes() != ours.read_bytes():
            result.labels, *_ = paths = [self.path / "labels-fetched.csv"]
            result.notes.append(f"labels.csv was edited, so the new list is {result.labels}.")
        for path in paths:
            with write_atomically(path) as file:
                rows = ((e.file, e.species, e.recordist or f"XC{e.id}") for e in clean)
                csv_rows(file, ("file", "label", "group")).write(rows)


def _scientific(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z]+( [A-Za-z-]+){1,2}", plain := tidy(name.replace("_", " "))):
        raise WingbeatError(f'{name!r} is not a scientific name. Write one like "Parus major".')
    return plain.capitalize()


def _entry(listed: dict[str, Any], species: str) -> _Entry | None:
    def text(name: str) -> str:
        value = tidy(str(listed.get(name) or ""))
        return "https:" + value if value.startswith("//") and name != "file" else value

    if not re.fullmatch(r"[0-9]{1,12}", text("id")):
        return None
    also = [tidy(str(name)) for name in listed.get("also") or [] if name]
    recordist, licence, url, country, kind = map(text, ("rec", "lic", "url", "cnt", "type"))
    return _Entry(
        int(text("id")), species, recordist, licence, url, country, kind, also, text("file")
    )


def _also_holds(entry: _Entry, classes: set[str]) -> bool:
    behind = {" ".join(label_key(name).split()[:2]) for name in entry.also}
    return any(" ".join(label_key(own).split()[:2]) in behind for own in classes - {entry.species})
