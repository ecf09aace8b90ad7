"""A run's results under each model that was adopted in it. Going back loses nothing.

The first model's results are the run's own. Each later one has a whole run folder inside it, and
one small file says which is in use. The tables at the top are copies of that one's.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from wingbeat.audio.listing import RUN_MARK
from wingbeat.batch.run_settings import DETECTIONS, RECORDINGS
from wingbeat.core.atomic import write_atomically

_IN_USE, _FIRST_TABLES = "in-use.txt", "first-tables"


def versions_folder(run: Path) -> Path:
    return run / RUN_MARK / "versions"


def adopted(run: Path) -> list[str]:
    """The names of the versions that were adopted and not rolled back, the latest last."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return (versions_folder(run) / _IN_USE).read_text("ascii").split()
    return []


def active_version(run: Path) -> Path:
    return versions_folder(run) / names[-1] if (names := adopted(run)) else run


def use_versions(run: Path, names: list[str]) -> None:
    if not adopted(run) and not (versions_folder(run) / _FIRST_TABLES).exists():
        _copy_tables(run, versions_folder(run) / _FIRST_TABLES)
    with write_atomically(versions_folder(run) / _IN_USE) as file:
        file.write("\n".join(names).encode())
    if names:
        show_tables(run)
    else:
        _copy_tables(versions_folder(run) / _FIRST_TABLES, run)
        shutil.rmtree(versions_folder(run) / _FIRST_TABLES)


def show_tables(run: Path) -> None:
    if (version := active_version(run)) != run:
        _copy_tables(version, run)


def _copy_tables(source: Path, target: Path) -> None:
    for name in (DETECTIONS, RECORDINGS):
        with (source / name).open("rb") as old, write_atomically(target / name) as new:
            shutil.copyfileobj(old, new)
