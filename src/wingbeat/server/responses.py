"""Answering with a recording's picture or sound."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from django.http import Http404, HttpRequest, HttpResponse

from wingbeat.core.errors import AudioError
from wingbeat.server.clips import Span, playable_clip
from wingbeat.server.models import Recording
from wingbeat.server.pictures import picture_png

_RANGE = re.compile(r"bytes=(\d{1,12})-(\d{0,12})")
_KEEP = {"Cache-Control": "private, max-age=600"}


def picture_response(recording: Recording, span_s: Span, size: tuple[int, int]) -> HttpResponse:
    with _missing_audio_as_404():
        return HttpResponse(picture_png(recording, span_s, size), "image/png", headers=_KEEP)


def clip_response(request: HttpRequest, recording: Recording, span_s: Span) -> HttpResponse:
    """Without byte ranges, Safari plays nothing and other browsers cannot seek."""
    with _missing_audio_as_404():
        wav = playable_clip(recording, span_s)
    headers, asked = _KEEP | {"Accept-Ranges": "bytes"}, request.headers.get("Range", "")
    if wanted := _RANGE.fullmatch(asked):
        first, last = int(wanted[1]), min(int(wanted[2] or len(wav)), len(wav) - 1)
        if first > last:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{len(wav)}"})
        headers["Content-Range"] = f"bytes {first}-{last}/{len(wav)}"
        wav = wav[first : last + 1]
    return HttpResponse(wav, "audio/wav", status=206 if wanted else 200, headers=headers)


@contextmanager
def _missing_audio_as_404() -> Iterator[None]:
    try:
        yield
    except AudioError as error:
        raise Http404 from error
