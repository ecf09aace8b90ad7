"""Downloading one large file."""

from pathlib import Path

import httpx

from wingbeat.core.atomic import cannot_write
from wingbeat.core.errors import ModelError
from wingbeat.core.progress import Progress

_LARGEST_BYTES, _PIECE_BYTES, _TIMEOUT_S = 2 << 30, 1 << 20, 30


def download(url: str, path: Path, name: str, progress: Progress) -> None:
    """``name`` is the model's, for the advice on how to do without a network."""
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_S) as answer:
            answer.raise_for_status()
            size = answer.headers.get("Content-Length", "")
            advance = progress(
                "Downloading", 1 + (int(size) if size.isdecimal() else 0) // _PIECE_BYTES
            )
            with path.open("wb") as file:
                for piece in answer.iter_bytes(_PIECE_BYTES):
                    if file.write(piece) + file.tell() > _LARGEST_BYTES:
                        raise httpx.DecodingError("it is far too large")
                    advance()
    except httpx.HTTPError as error:
        refused = isinstance(error, httpx.HTTPStatusError)
        cause = f"status {answer.status_code}" if refused else str(error) or type(error).__name__
        raise ModelError(
            f"The download failed ({cause}), and nothing was installed. Try again, or fetch\n"
            f"  {url}\non any machine, put it in a folder DIR, and run: "
            f"wingbeat models pull {name} --from DIR"
        ) from error
    except OSError as error:
        raise cannot_write(path, error.strerror or str(error)) from error
