"""The times that a file's header and its name state, and the rule that chooses between them."""

import os
import re
from datetime import datetime, timedelta, timezone
from pathlib import PurePath
from typing import NamedTuple

from wingbeat.audio.file_names import time_in_name
from wingbeat.audio.locations import is_url, open_location
from wingbeat.audio.provenance import is_unset, parse_offset
from wingbeat.audio.time_pattern import TimePattern

_DAY = timedelta(days=1)
_LONGEST_USUAL_FILE = timedelta(hours=12)
_MAX_ZONE_OFFSET = timedelta(hours=14)
_ZONE_STEP = timedelta(minutes=15)
_ROUNDING = timedelta(seconds=1)
_AUDIOMOTH_NAME = re.compile(r"(?:.*_)?\d{8}_\d{6}T?")
_CONFIG_ZONE = re.compile(rb"(?im)^Time ?zone\s*:\s*(UTC[ \d:+-]*)\s*$")
_MAX_CONFIG_BYTES = 8192


class StatedTimes(NamedTuple):
    """What a file says of its start. It is stored in this order: add at the end.

    ``recorded`` is from a recorder's header. ``saved`` is from a header that editors and phones
    write whenever they save. ``config_offset_s`` is the zone in the recorder's settings file.
    """

    recorded: datetime | None = None
    saved: datetime | None = None
    named: datetime | None = None
    doubt: str = ""
    config_offset_s: int | None = None

    def with_name(self, *paths: str, pattern: TimePattern | None = None) -> "StatedTimes":
        """Take the time in the first of a file's names that has one."""
        for path in paths:
            named = pattern.find(path) if pattern else None
            doubt = ""
            if named is None:
                named, doubt = time_in_name(PurePath(path).stem)
            if named and not is_unset(named):
                return self._replace(named=named, doubt=doubt)
        return self._replace(named=None, doubt="")

    def start(self, *, shares_header: bool = False) -> datetime | None:
        """Choose the start: a recorder's header, or else the name, or else the time of saving.

        A piece that was cut from a longer file keeps that file's header, so it goes by its name.
        ``shares_header`` says that other files have this header, under other names.
        """
        if self.named is None:
            return self.recorded or self.saved
        if self.recorded and not self._is_piece(shares_header):
            has_zone = self.recorded.tzinfo or self._name_later_by()
            return self.recorded if has_zone else self.recorded.replace(tzinfo=self.named.tzinfo)
        if self.named.tzinfo:
            return self.named
        if self.recorded:
            return self.named.replace(tzinfo=self.recorded.tzinfo)
        if self.config_offset_s is None:
            return self.named
        return self.named.replace(tzinfo=timezone(timedelta(seconds=self.config_offset_s)))

    def note(self, *, shares_header: bool = False) -> str | None:
        """Say what was chosen, where the header and the name disagree or leave a doubt."""
        header = self.recorded or self.saved
        if self.named is None:
            is_by_phone = not self.recorded and self.saved and self.saved.tzinfo
            return "is dated by when it was saved, which may be its end" if is_by_phone else None
        if not self.recorded and self.doubt:
            return (
                f"was dated {_text(self.named)} from its name, but {self.doubt} (if so, give "
                "--time-pattern)"
            )
        if header is None or not self._name_later_by():
            return None
        both = f"is named {_text(self.named)}, but its header says {_text(header)}"
        if not self.recorded:
            # A phone names a file in local time as it starts, and saves it in UTC as it ends.
            is_explained = header.tzinfo and abs(self._name_later_by()) < _DAY
            return None if is_explained else f"{both}, as after editing, so the name was used"
        if self._is_piece(shares_header):
            return f"{both}, as in a piece cut from a longer file, so the name was used"
        return None if self.is_named_in_another_zone else f"{both}, and the header was used"

    @property
    def is_named_in_another_zone(self) -> bool:
        """Tell whether the name and the recorder's header could be one moment on two clocks."""
        if not (self.recorded and self.named) or (self.recorded.tzinfo and self.named.tzinfo):
            return False
        difference = abs(self._name_later_by())
        return timedelta() < difference <= _MAX_ZONE_OFFSET and not difference % _ZONE_STEP

    def _is_piece(self, shares_header: bool) -> bool:
        if self.doubt or (self.is_named_in_another_zone and not shares_header):
            return False
        longest_file = _DAY if shares_header else _LONGEST_USUAL_FILE
        return timedelta() < self._name_later_by() < longest_file

    def _name_later_by(self) -> timedelta:
        """Give no difference where the name is only less precise."""
        header = self.recorded or self.saved
        named = self.named
        if header is None or named is None:
            return timedelta()
        if not (header.tzinfo and named.tzinfo):
            header = header.replace(tzinfo=None)
            named = named.replace(tzinfo=None)
        difference = named - header
        lacks_seconds = named.second == 0 and -timedelta(minutes=1) < difference < timedelta()
        return timedelta() if lacks_seconds or abs(difference) < _ROUNDING else difference


def config_offset_s(location: str) -> int | None:
    """Read the zone in the CONFIG.TXT beside an AudioMoth's file, or above its day's folder."""
    path = PurePath(location)
    if is_url(location) or not _AUDIOMOTH_NAME.fullmatch(path.stem):
        return None
    is_in_day_folder = re.fullmatch(r"\d{8}", path.parent.name)
    for folder in [path.parent, path.parent.parent] if is_in_day_folder else [path.parent]:
        for config in (folder / "CONFIG.TXT", folder / "CONFIG.txt", folder / "config.txt"):
            if os.path.isfile(config):  # noqa: PTH113
                with open_location(config) as file:
                    line = _CONFIG_ZONE.search(file.read(_MAX_CONFIG_BYTES))
                zone = parse_offset(line[1].decode()) if line else None
                return int(zone.utcoffset(None).total_seconds()) if zone else None
    return None


def _text(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds")
