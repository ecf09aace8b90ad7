"""Which files a scan takes, and in what order."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import xxhash

from wingbeat.audio.listing import InputFile, split_location
from wingbeat.core.errors import WingbeatError

_GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Shard:
    """One of ``count`` parts. Job arrays count from 0 or from 1, so part N is part 0."""

    index: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: str | None) -> "Shard":
        parts = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text or "1/1")
        if not parts or not 0 <= int(parts[1]) <= int(parts[2]) > 0:
            raise WingbeatError(f"{text!r} is not a shard. Write I/N, as in 3/10.")
        return cls(int(parts[1]) % int(parts[2]), int(parts[2]))

    def holds(self, file: InputFile) -> bool:
        """Go by name alone, so that shards agree even if files arrive between their starts."""
        name = file.folder + split_location(file.location)[1]
        return xxhash.xxh3_64_intdigest(name.encode(errors="replace")) % self.count == self.index


def spread(files: Sequence[InputFile]) -> list[int]:
    """Order the files' indices: the folders in turn, and within each jumping about its dates.

    Steps of the golden ratio fill a season evenly at every moment, and keep to no hour of the day.
    """
    by_folder = defaultdict(list)
    for index, file in enumerate(files):
        by_folder[file.folder].append(index)
    turns: dict[int, int] = {}
    for indices in by_folder.values():
        jumps = sorted(range(len(indices)), key=lambda turn: (turn * _GOLDEN_RATIO + 0.5) % 1)
        turns.update(zip(indices, jumps, strict=True))
    return sorted(turns, key=turns.__getitem__)
