"""Memory cards that go in and out of a computer. All have the same names, sizes and dates."""

import os
import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .fieldwork import CLIPS, LABELS, samples_with, write_recording

MAX_FILES = 4
_FIRST_START = datetime(2024, 5, 1, 3, 30)


class Deployment(NamedTuple):
    site: str
    zone: tzinfo


@cache
def samples_of(recording):
    calls = np.random.default_rng(recording).choice([*LABELS, "rise", ""], CLIPS)
    return samples_with(calls, recording, levels=(0.01, 0.1))


@dataclass(eq=False)
class Card:
    """A card, or a copy of it, which has the same ``number``. ``files`` are recordings by name.

    It lies at ``path``, which is None while it is in the drawer.
    """

    number: int
    device: str | None
    drawer: Path
    path: Path | None = None
    deployment: Deployment | None = None
    files: dict[str, int] = field(default_factory=dict)
    starts: dict[int, datetime] = field(default_factory=dict)

    @property
    def folder(self):
        return self.path or self.drawer

    @property
    def locations(self):
        return {(self.folder / "DATA" / name, number) for name, number in self.files.items()}

    def record(self):
        """Add the next day's file, and give its path and its recording."""
        recording = self.number * MAX_FILES + len(self.starts)
        start = _FIRST_START + timedelta(days=len(self.starts))
        path = self.folder / "DATA" / _name_at(start)
        write_recording(path, samples_of(recording), self.device, start)
        written_s = start.replace(tzinfo=UTC).timestamp()
        os.utime(path, (written_s, written_s))
        self.files[path.name] = recording
        self.starts[recording] = start.replace(tzinfo=UTC) if self.device else start
        return path, recording

    def write_table(self, deployment):
        self.deployment = deployment
        table = f"site,folder,timezone\n{deployment.site},DATA,{deployment.zone}\n"
        (self.folder / "deployments.csv").write_text(table)

    def rename(self, recording):
        """Put the name's time forward, which a header overrules."""
        names = [name for name, number in self.files.items() if number == recording]
        for name in names:
            start = datetime.strptime(name[:15], "%Y%m%d_%H%M%S") + timedelta(hours=21, minutes=1)
            new_name = _name_at(start)[:15] + name[15:]
            (self.folder / "DATA" / name).rename(self.folder / "DATA" / new_name)
            self.files[new_name] = self.files.pop(name)
            if not self.device:
                self.starts[recording] = start

    def duplicate(self, name):
        copy = f"{name[:15]} - Copy.WAV"
        if copy not in self.files:
            shutil.copy(self.folder / "DATA" / name, self.folder / "DATA" / copy)
            self.files[copy] = self.files[name]

    def move_to(self, path):
        self.folder.rename(path or self.drawer)
        self.path = path


def write_survey_table(path, cards):
    rows = {card.device: card.deployment for card in cards if card.deployment}
    rows["24B0000000000000"] = Deployment("Spare", UTC)  # a table cannot be empty
    lines = [f"{site},{device},{zone}\n" for device, (site, zone) in rows.items()]
    path.write_text("site,device,timezone\n" + "".join(lines))


def _name_at(start):
    return f"{start:%Y%m%d_%H%M%S}.WAV"
