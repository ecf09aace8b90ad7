"""Which files a scan takes, and in what order."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import xxhash

from wingbeat.audio.listing import InputFile
from wingbeat.core.errors import WingbeatError

_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Shard:
    """One of ``count`` parts. Job arrays count from 0 or from 1, so part N is part 0."""

    index: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        parts = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
        if not parts or not 0 <= int(parts[1]) <= int(parts[2]) > 0:
            raise WingbeatError(f"{text!r} is not a shard. Write I/N, as in 3/10.")
        return cls(int(parts[1]) % int(parts[2]), int(parts[2]))

    def holds(self, listed: InputFile) -> bool:
        """By name alone, so that shards agree even if files arrive between their starts."""
        name = listed.folder + listed.location.replace("\\", "/").rpartition("/")[2]
        return xxhash.xxh3_64_intdigest(name.encode(errors="replace")) % self.count == self.index


def spread(files: Sequence[InputFile]) -> list[InputFile]:
    """Take the folders in turn, and within each jump about its names, which run by date.

    Steps of the golden ratio fill a season evenly at every moment, and keep to no hour of the day.
    """
    by_folder = defaultdict(list)
    for listed in files:
        by_folder[listed.folder].append(listed)
    turns: list[tuple[int, InputFile]] = []
    for own in by_folder.values():
        jumps = sorted(range(len(own)), key=lambda turn: (turn * _GOLDEN + 0.5) % 1)
        turns += zip(jumps, own, strict=True)
    return [listed for _, listed in sorted(turns, key=lambda pair: pair[0])]
