"""A user's labelled recordings, with every file accounted for and transformed only once."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from wingbeat.audio.fingerprint import fingerprint
from wingbeat.audio.listing import find_audio
from wingbeat.audio.source import open_audio
from wingbeat.core.errors import AudioError, LabelError, TrainingError
from wingbeat.core.parallel import map_in_threads
from wingbeat.core.progress import Progress, no_progress
from wingbeat.core.runtime import available_cores
from wingbeat.core.signals import Floats
from wingbeat.features.embedder import Embedder
from wingbeat.features.front_end import FrontEnd
from wingbeat.formats.label_sheet import past_the_end
from wingbeat.training.datasets.corpus import Corpus, LabelledRecording
from wingbeat.training.datasets.disk_arrays import Overflow
from wingbeat.training.datasets.examples import Example, label_power, read_power
from wingbeat.training.datasets.profiles import Profiler

# Training sees a few hours of crops in all, so more background than this would go unused.
_MOST_BACKGROUND_FILES = 2000
_MOST_BACKGROUND_S = 4 * 3600.0
_PROBLEMS_SHOWN = 20

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Entry:
    """A recording that can be read and that fits its labels. ``duration_s`` of it is used."""

    recording: LabelledRecording
    duration_s: float
    fingerprint: bytes
    is_cut: bool = False


@dataclass
class _Shelf:
    """What one transform has made of each recording, and how long that took."""

    transform: FrontEnd | None = None
    power: dict[Entry, Floats | str] = field(default_factory=dict)
    seconds: float = 0.0
    store: Overflow = field(default_factory=Overflow)


class Library:
    """``entries`` are labelled; ``background`` are a spread of those in the background folder.

    ``problems`` name what had to be left out; ``notes`` are worth knowing but lose nothing.
    """

    def __init__(
        self, corpus: Corpus, background: Path | None = None, start_stage: Progress = no_progress
    ) -> None:
        self.problems, self.notes = corpus.problems, corpus.notes
        self.profiler = Profiler()
        self._start_stage, self._shelf = start_stage, _Shelf()
        self._embedded: dict[FrontEnd, _Shelf] = {}  # small, and dear to make again
        self.entries = self._survey(corpus.recordings, np.inf)
        self.background = []
        if background and (files := self._background_files(background, corpus)):
            unlabelled = [LabelledRecording(file, []) for file in files]
            self.background = self._survey(unlabelled, _MOST_BACKGROUND_S / len(files))

    @property
    def transform_s(self) -> float:
        """The time spent on reading and transforming audio for the latest front end."""
        return self._shelf.seconds

    def examples(
        self, entries: Sequence[Entry], front_end: FrontEnd, *, is_trial: bool = False
    ) -> dict[Entry, Example]:
        """Give those that suit the front end, and but for a trial add the rest to the problems."""
        if self._shelf.transform != (transform := front_end.transform):
            self._shelf = _Shelf(transform)
            if isinstance(transform, Embedder):
                self._shelf = self._embedded.setdefault(transform, self._shelf)
        shelf, started_s = self._shelf, time.perf_counter()

        def read(entry: Entry) -> Floats:
            longest_s = entry.duration_s if entry.is_cut else np.inf
            return shelf.store.keep(
                read_power(entry.recording.path, transform, longest_s=longest_s)
            )

        if missing := [entry for entry in entries if entry not in shelf.power]:
            shelf.power.update(
                zip(missing, self._each(read, missing, "Computing features"), strict=True)
            )
            shelf.seconds += time.perf_counter() - started_s
        if not is_trial:
            self._complain(shelf.power[entry] for entry in entries)
        return {
            entry: label_power(
                entry.recording, entry.fingerprint, power, entry.duration_s, front_end
            )
            for entry in entries
            if not isinstance(power := shelf.power[entry], str)
        }

    def nothing_usable(self) -> TrainingError:
        if not self.problems:
            return TrainingError(
                "No recording has a label but 'background'. Label some of the target."
            )
        lines = ["No labelled recording could be used:", *self.problems[:_PROBLEMS_SHOWN]]
        if (more := len(self.problems) - _PROBLEMS_SHOWN) > 0:
            lines.append(f"... and {more} more.")
        return TrainingError("\n".join(lines))

    def _survey(self, recordings: list[LabelledRecording], longest_s: float) -> list[Entry]:
        results = self._each(lambda one: _inspect(one, longest_s), recordings, "Checking audio")
        self._complain(results)
        usable = [each for each in results if not isinstance(each, str)]
        self.notes += [note for _, notes in usable for note in notes]
        return [entry for entry, _ in usable]

    def _each(
        self, work: Callable[[Item], Result], items: list[Item], stage: str
    ) -> list[Result | str]:
        """Text stands for a problem."""

        def attempt(item: Item) -> Result | str:
            try:
                return work(item)
            except (AudioError, LabelError) as error:
                return str(error)

        advance, results = self._start_stage(stage, len(items)), []
        for result in map_in_threads(attempt, items, threads=available_cores()):
            results.append(result)
            advance()
        return results

    def _complain(self, results: Iterable[object]) -> None:
        problems = [each for each in results if isinstance(each, str)]
        self.problems[:] = dict.fromkeys(self.problems + problems)

    def _background_files(self, folder: Path, corpus: Corpus) -> list[Path]:
        if not folder.is_dir():
            raise TrainingError(f"{folder} is not a folder. Give a folder of recordings.")
        found, problems = find_audio(folder)
        self.problems += problems
        labelled = {recording.path.resolve() for recording in corpus.recordings}
        files = [file for file in found if file.resolve() not in labelled]
        spread = files[:: max(1, -(-len(files) // _MOST_BACKGROUND_FILES))]
        if len(spread) < len(files):
            self.notes.append(f"{len(spread)} of the {len(files)} background recordings were used.")
        return spread


def _inspect(recording: LabelledRecording, longest_s: float) -> tuple[Entry, list[str]]:
    sounding = is_cut = False
    with open_audio(recording.path) as source:
        for block in source:
            sounding = sounding or bool(len(block) and np.ptp(block))
            if is_cut := source.duration_s >= longest_s:
                break
    check_ends(recording, source.duration_s)
    if not sounding:
        raise AudioError(f"{recording.path} is digital silence. Check the recorder.")
    entry = Entry(recording, source.duration_s, fingerprint(recording.path), is_cut)
    return entry, [f"{recording.path} {note}." for note in source.notes]


def check_ends(recording: LabelledRecording, duration_s: float) -> None:
    for each in recording.annotations:
        if cause := past_the_end(replace(each, file=recording.path), duration_s):
            raise LabelError(
                f"{each.origin or 'A label'}: {cause}. Correct its times, which are in seconds, "
                "or check that the labels belong to this recording."
            )
