"""Answering with sound that any browser can play and seek in."""

import re

from django.http import HttpRequest, HttpResponse

KEEP = {"Cache-Control": "private, max-age=600"}
_RANGE = re.compile(r"bytes=(\d{1,12})-(\d{0,12})")


def wav_response(request: HttpRequest, wav: bytes) -> HttpResponse:
    """Without byte ranges, Safari plays nothing and other browsers cannot seek."""
    headers, asked = KEEP | {"Accept-Ranges": "bytes"}, request.headers.get("Range", "")
    if wanted := _RANGE.fullmatch(asked):
        first, last = int(wanted[1]), min(int(wanted[2] or len(wav)), len(wav) - 1)
        if first > last:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{len(wav)}"})
        headers["Content-Range"] = f"bytes {first}-{last}/{len(wav)}"
        wav = wav[first : last + 1]
    return HttpResponse(wav, "audio/wav", status=206 if wanted else 200, headers=headers)
