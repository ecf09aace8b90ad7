"""Downloading one large file."""

import math
from pathlib import Path

import httpx

from wingbeat.core.atomic import cannot_write
from wingbeat.core.errors import Cause, ModelError
from wingbeat.core.progress import Progress

_MAX_BYTES = 2 << 30
_PIECE_BYTES = 1 << 20
_TIMEOUT_S = 30


def download(url: str, path: Path, model_name: str, progress: Progress) -> None:
    """Save ``url`` as ``path``. An error says how to install the model without a network."""
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_S) as response:
            if not response.is_success:
                raise httpx.HTTPError(f"status {response.status_code}")
            length = response.headers.get("Content-Length", "")
            pieces = math.ceil(int(length) / _PIECE_BYTES) if length.isdecimal() else 1
            advance = progress("Downloading", pieces)
            with path.open("wb") as file:
                for piece in response.iter_bytes(_PIECE_BYTES):
                    file.write(piece)
                    if file.tell() > _MAX_BYTES:
                        raise httpx.HTTPError("it is far too large")
                    advance()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        reason = str(error) or type(error).__name__
        raise ModelError(
            f"The download failed ({reason}), and nothing was installed. Try again, or fetch\n"
            f"  {url}\non any machine, put it in a folder DIR, and run: "
            f"wingbeat models pull {model_name} --from DIR",
            Cause.UNREACHABLE,
        ) from error
    except OSError as error:
        raise cannot_write(path, error.strerror or str(error)) from error
