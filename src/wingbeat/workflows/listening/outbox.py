"""Clips on their way to a server, kept on disk until it has taken them."""

import threading
from collections.abc import Callable
from pathlib import Path

from wingbeat.core.atomic import check_writable, write_atomically
from wingbeat.workflows.listening.senders import ClipRefusedError, NotSentError, Sender

_FIRST_WAIT_S, _LONGEST_WAIT_S = 1.0, 300.0
_LAST_TRY_S = 30.0
_QUEUED = ".queued"  # so that nothing else in the folder is ever sent, or deleted


class Outbox:
    """A clip may be sent twice if the answer is lost, but never not at all."""

    def __init__(self, folder: Path, send: Sender, say: Callable[[str], None]) -> None:
        check_writable(folder / "clip.wav")
        self._folder, self._send, self._say = folder, send, say
        self._wake, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._deliver, daemon=True)
        self._thread.start()

    def add(self, name: str, clip: bytes) -> None:
        with write_atomically(self._folder / f"{name}{_QUEUED}") as file:
            file.write(clip)
        self._wake.set()

    def close(self) -> None:
        self._closing.set()
        self._wake.set()
        self._thread.join(_LAST_TRY_S)
        if left := len(self._queued()):
            self._say(f"{left} clip(s) wait in {self._folder}, and go when listening starts again.")

    def _queued(self) -> list[Path]:
        return sorted(self._folder.glob(f"*{_QUEUED}"))

    def _deliver(self) -> None:
        wait_s, last_cause = _FIRST_WAIT_S, None
        while True:
            self._wake.clear()
            is_last_try = self._closing.is_set()
            try:
                for path in self._queued():
                    self._deliver_one(path)
                    wait_s, last_cause = _FIRST_WAIT_S, None
            except (NotSentError, OSError) as error:
                if str(error) != last_cause:
                    self._say(f"Clips are queued in {self._folder}, since {error}.")
                last_cause = str(error)
                self._closing.wait(wait_s)
                wait_s = min(2 * wait_s, _LONGEST_WAIT_S)
            else:
                self._wake.wait(0 if is_last_try else None)
            if is_last_try:
                return

    def _deliver_one(self, path: Path) -> None:
        name = path.name.removesuffix(_QUEUED)
        try:
            self._send(name, path.read_bytes())
        except ClipRefusedError as error:
            (self._folder / "refused").mkdir(exist_ok=True)
            path.replace(kept := self._folder / "refused" / name)
            self._say(f"The server refused a clip ({error}). It is kept as {kept}.")
        else:
            path.unlink()
