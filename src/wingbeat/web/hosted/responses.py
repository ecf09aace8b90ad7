"""Answering with a recording's picture or sound."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.http import Http404, HttpRequest, HttpResponse

from wingbeat.core.errors import AudioError
from wingbeat.web.hosted.clips import Span, playable_clip
from wingbeat.web.hosted.models import Recording
from wingbeat.web.hosted.pictures import picture_png
from wingbeat.web.sound_response import KEEP, wav_response


def picture_response(recording: Recording, span_s: Span, size: tuple[int, int]) -> HttpResponse:
    with _missing_audio_as_404():
        return HttpResponse(picture_png(recording, span_s, size), "image/png", headers=KEEP)


def clip_response(
    request: HttpRequest, recording: Recording, span_s: Span, *, is_public: bool = False
) -> HttpResponse:
    """The public hears no speech."""
    with _missing_audio_as_404():
        wav = playable_clip(recording, span_s, is_public=is_public)
    return wav_response(request, wav)


@contextmanager
def _missing_audio_as_404() -> Iterator[None]:
    try:
        yield
    except AudioError as error:
        raise Http404 from error
