"""``wingbeat backup`` and ``wingbeat restore``."""

from pathlib import Path
from typing import Annotated

import typer

from wingbeat.cli.reports import finish
from wingbeat.cli.serve import DataFolder
from wingbeat.core.wording import counted
from wingbeat.web.hosted.startup import DEFAULT_DATA, open_data


def backup(
    archive: Annotated[Path, typer.Argument(help="The zip file to write.")],
    data: DataFolder = DEFAULT_DATA,
) -> None:
    """Save a server's database, audio and models in one file. It may be running."""
    open_data(data)
    from wingbeat.web.hosted.backup import write_backup

    file_count, problems = write_backup(archive)
    finish([], problems, f"Saved the database and {counted(file_count, 'file')} in {archive}.")


def restore(
    archive: Annotated[Path, typer.Argument(help="A file made by 'backup'.")],
    data: DataFolder = DEFAULT_DATA,
) -> None:
    """Fill a new data folder, or an empty database, from a backup."""
    open_data(data, create=True, migrate=False)
    from wingbeat.web.hosted.backup import restore_backup

    file_count = restore_backup(archive)
    finish([], [], f"Restored the database and {counted(file_count, 'file')}.")
