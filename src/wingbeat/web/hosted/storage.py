"""Where audio and models are kept: a folder, or an object store. A key names a file in either."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO

from django.conf import settings

from wingbeat.audio.locations import file_system, is_url
from wingbeat.core.atomic import write_atomically

_BLOCK_BYTES = 1 << 20


def new_key(project_id: int, ending: str = "") -> str:
    """Make a random key, of letters only: digits in a file's name could be read as its time."""
    letters = secrets.token_hex(14).translate(str.maketrans("0123456789", "ghijklmnop"))
    return f"{project_id}/{letters[:2]}/{letters[2:]}{ending}"


def location(key: str) -> str:
    """Give a path or a URL, as `open_audio` takes them."""
    root = settings.STORAGE
    return f"{root}/{key}" if is_url(root) else str(Path(root, key))


def put(key: str, content: IO[bytes]) -> None:
    """Store a file. Once this returns, it outlasts a power cut."""
    if is_url(settings.STORAGE):
        system, remote_path = file_system(location(key))
        with system.open(remote_path, "wb") as remote:
            shutil.copyfileobj(content, remote, _BLOCK_BYTES)
        return
    path = Path(location(key))
    new_folders = [folder for folder in path.parents[:3] if not folder.exists()]
    with write_atomically(path) as file:
        shutil.copyfileobj(content, file, _BLOCK_BYTES)
    for entry in (path, *new_folders):
        _sync_folder(entry.parent)


def remove(key: str) -> None:
    """Remove a file, or all that lie under a project's number."""
    path = Path(location(key))
    with suppress(FileNotFoundError):
        if is_url(settings.STORAGE):
            system, remote_path = file_system(location(key))
            system.rm(remote_path, recursive=True)
        elif path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder, and journals its names anyway
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
