"""Version 3 of Xeno-canto's API, at the pace that it asks for."""

import logging
import os
import re
import time
from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx
import msgspec

from wingbeat.core.errors import Cause, WingbeatError
from wingbeat.core.progress import Advance
from wingbeat.workflows.waiting import wait

_URL = "https://xeno-canto.org/api/3/recordings"
_MAX_DOWNLOAD_BYTES = 200 << 20
_PAUSE_S = 1.05
_MAX_REQUESTS_PER_HOUR = 990
_MAX_ATTEMPTS = 5
_MAX_RETRY_S = 600.0
_TIMEOUT_S = 60


class DownloadError(WingbeatError):
    """One recording cannot be had, though others may."""


class _Page(msgspec.Struct, rename="camel"):
    """A page of results, or a refusal."""

    recordings: list[dict[str, Any]] | None = None
    num_pages: int | None = None
    error: Any = None
    message: Any = None


class Api:
    """A client. Its methods call ``advance(0)`` as they wait, so that a job can be cancelled."""

    def __init__(self, key: str, address: str | None = None, pause_s: float = _PAUSE_S) -> None:
        self._key = key
        self._url = address or os.environ.get("WINGBEAT_XENO_CANTO_URL") or _URL
        self._pause_s = pause_s
        self._request_times_s: deque[float] = deque(maxlen=_MAX_REQUESTS_PER_HOUR)
        self._client = httpx.Client(timeout=_TIMEOUT_S, follow_redirects=True)
        # httpx logs each address that it asks for, and the key is in it.
        logging.getLogger("httpx").addFilter(_hide_keys)

    def close(self) -> None:
        self._client.close()

    def search(self, query: str, advance: Advance) -> Iterator[dict[str, Any]]:
        for number in count(1):
            parameters = {"query": query, "key": self._key, "page": number, "per_page": 100}
            status, body = self._get(str(httpx.URL(self._url, params=parameters)), advance)
            try:
                page = msgspec.json.decode(body, type=_Page, strict=False)
            except (msgspec.DecodeError, UnicodeError):
                raise _not_a_page(status) from None
            if status != 200 or page.error:
                raise self._refusal(status, page)
            if page.recordings is None or page.num_pages is None:
                raise _not_a_page(status)
            yield from page.recordings
            if not page.recordings or number >= page.num_pages:
                return

    def download(self, link: str, advance: Advance) -> bytes:
        url = urljoin(self._url, link)  # some start with //
        if urlsplit(url).scheme not in ("https", urlsplit(self._url).scheme):
            raise DownloadError("its address is not a secure one")
        status, body = self._get(url, advance)
        if status != 200:
            cause = Cause.UNREACHABLE if status >= 500 else Cause.BAD_INPUT
            raise DownloadError(f"its download answers with status {status}", cause)
        return body

    def _get(self, url: str, advance: Advance) -> tuple[int, bytes]:
        retry_s = 2 * self._pause_s
        for attempt in range(_MAX_ATTEMPTS):
            wait(retry_s if attempt else 0, advance)
            self._keep_pace(advance)
            retry_s *= 2
            try:
                with self._client.stream("GET", url) as response:
                    status = response.status_code
                    if status != 429 and status < 500:
                        return status, _read_body(response, advance)
                    problem = f"status {status}"
                    retry_after = response.headers.get("Retry-After", "")
                    if retry_after.isdecimal():
                        retry_s = max(retry_s, int(retry_after))
                    retry_s = min(retry_s, _MAX_RETRY_S)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                status = 0
                problem = type(error).__name__  # its text could hold the key
        if status >= 500:
            return status, b""
        raise WingbeatError(
            f"Xeno-canto cannot be reached ({problem}). Run the same command later; it carries on.",
            Cause.UNREACHABLE,
        )

    def _keep_pace(self, advance: Advance) -> None:
        times_s = self._request_times_s
        if times_s:
            ready_s = times_s[-1] + self._pause_s
            if len(times_s) == _MAX_REQUESTS_PER_HOUR:
                ready_s = max(ready_s, times_s[0] + 3600)
            wait(ready_s - time.monotonic(), advance)
        times_s.append(time.monotonic())

    def _refusal(self, status: int, page: _Page) -> WingbeatError:
        reason = page.message or page.error
        if isinstance(page.error, dict):
            reason = page.error.get("message")
        reason = str(reason).replace(self._key, "...")[:300]
        remedy = "Check your key" if status in (401, 403) else "Check the names and the query"
        return WingbeatError(f"Xeno-canto refused: {reason}. {remedy}.")


def _not_a_page(status: int) -> WingbeatError:
    message = f"Xeno-canto's answer (status {status}) is not what its API gives. Try later."
    return WingbeatError(message, Cause.UNREACHABLE)


def _read_body(response: httpx.Response, advance: Advance) -> bytes:
    body = bytearray()
    for block in response.iter_bytes():
        advance(0)
        body += block
        if len(body) > _MAX_DOWNLOAD_BYTES:
            raise DownloadError(f"it is over {_MAX_DOWNLOAD_BYTES >> 20} MB")
    return bytes(body)


def _hide_keys(record: logging.LogRecord) -> bool:
    record.msg = re.sub(r"(?<=[?&]key=)[^&\s]+", "...", record.getMessage())
    record.args = ()
    return True
