"""Version 3 of Xeno-canto's API, at the pace that it asks for."""

import logging
import os
import re
import time
from collections import deque
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx

from wingbeat.core.errors import WingbeatError

ADDRESS = "https://xeno-canto.org/api/3/recordings"
LARGEST_BYTES = 200 << 20

_PAUSE_S, _MOST_AN_HOUR = 1.05, 990
_TRIES, _FIRST_WAIT_S, _LONGEST_WAIT_S = 5, 2.0, 600.0
_TIMEOUT_S = 60


class DownloadError(WingbeatError):
    """One recording cannot be had, though others may."""


class Api:
    def __init__(self, key: str, address: str | None = None, pause_s: float = _PAUSE_S) -> None:
        self._key, self._pause_s = key, pause_s
        self._address = address or os.environ.get("WINGBEAT_XENO_CANTO_URL") or ADDRESS
        self._asked_s: deque[float] = deque(maxlen=_MOST_AN_HOUR)
        self.client = httpx.Client(timeout=_TIMEOUT_S, follow_redirects=True)
        # httpx logs each address that it asks for, and the key is in it.
        logging.getLogger("httpx").addFilter(_hide_keys)

    def search(self, query: str) -> Iterator[dict[str, Any]]:
        page = pages = 1
        while page <= pages:
            asked = {"query": query, "key": self._key, "page": page, "per_page": 100}
            status, raw = self._get(str(httpx.URL(self._address, params=asked)))
            try:
                answer = httpx.Response(status, content=raw).json()
                if status != 200 or "error" in answer:
                    raise WingbeatError(self._refusal(status, answer))
                found, pages = list(map(dict, answer["recordings"])), int(answer["numPages"])
            except (ValueError, KeyError, TypeError):
                raise WingbeatError(
                    f"Xeno-canto's answer (status {status}) is not what its API gives. Try later."
                ) from None
            yield from found
            page = page + 1 if found else pages + 1

    def download(self, written: str) -> bytes:
        url = urljoin(self._address, written)  # some start with //
        if urlsplit(url).scheme not in ("https", urlsplit(self._address).scheme):
            raise DownloadError("its address is not a secure one")
        status, raw = self._get(url)
        if status != 200:
            raise DownloadError(f"its download answers with status {status}")
        return raw

    def _get(self, url: str) -> tuple[int, bytes]:
        wait_s, cause, status = _FIRST_WAIT_S * self._pause_s, "", 0
        for attempt in range(_TRIES):
            time.sleep(wait_s if attempt else 0)
            self._wait_for_a_turn()
            wait_s *= 2
            try:
                with self.client.stream("GET", url) as answer:
                    if (status := answer.status_code) != 429 and status < 500:
                        return status, _limited(answer)
                    cause, asked = f"status {status}", answer.headers.get("Retry-After", "")
                    wait_s = min(
                        max(wait_s, int(asked) if asked.isdecimal() else 0), _LONGEST_WAIT_S
                    )
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                cause, status = type(error).__name__, 0  # its text could hold the key
        if status >= 500:
            return status, b""
        raise WingbeatError(
            f"Xeno-canto cannot be reached ({cause}). Run the same command later; it carries on."
        )

    def _wait_for_a_turn(self) -> None:
        if self._asked_s:
            ready_s = self._asked_s[-1] + self._pause_s
            if len(self._asked_s) == _MOST_AN_HOUR:
                ready_s = max(ready_s, self._asked_s[0] + 3600)
            time.sleep(max(0.0, ready_s - time.monotonic()))
        self._asked_s.append(time.monotonic())

    def _refusal(self, status: int, answer: dict[str, Any]) -> str:
        error = answer.get("error") if isinstance(answer, dict) else None
        said = error.get("message") if isinstance(error, dict) else answer.get("message") or error
        remedy = "Check your key" if status in (401, 403) else "Check the names and the query"
        return f"Xeno-canto refused: {str(said).replace(self._key, '...')[:300]}. {remedy}."


def _limited(answer: httpx.Response) -> bytes:
    raw = bytearray()
    for piece in answer.iter_bytes():
        raw += piece
        if len(raw) > LARGEST_BYTES:
            raise DownloadError(f"it is over {LARGEST_BYTES >> 20} MB")
    return bytes(raw)


def _hide_keys(record: logging.LogRecord) -> bool:
    record.msg, record.args = re.sub(r"(?<=[?&]key=)[^&\s]+", "...", record.getMessage()), ()
    return True
