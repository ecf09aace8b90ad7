"""A stretch of a recording under review, as a picture and as sound."""

from django.http import HttpResponse

from wingbeat.audio.playback import playable_wav
from wingbeat.batch.run_tables import Counted
from wingbeat.core.errors import AudioError
from wingbeat.core.signals import Audio
from wingbeat.reports.figures import sonogram
from wingbeat.web.pages.request import DeskRequest, collection_of, number_in, recording_of
from wingbeat.web.sound_response import KEEP, wav_response

LONGEST_SPAN_S = 60.0
_SHORTEST_SHOWN_S = 3.0


def picture(request: DeskRequest, key: str) -> HttpResponse:
    audio, facts = _stretch(request, key), collection_of(request).facts
    band_hz = sonogram.band_hz(audio.rate_hz, facts.low_hz, facts.high_hz)
    return HttpResponse(sonogram.draw(audio, band_hz, *sonogram.LARGE), "image/png", headers=KEEP)


def clip(request: DeskRequest, key: str) -> HttpResponse:
    return wav_response(request, playable_wav(_stretch(request, key))[0])


def span_with_context(
    recording: Counted, span_s: tuple[float, float], context_s: float
) -> tuple[float, float]:
    context_s = max(context_s, (_SHORTEST_SHOWN_S - span_s[1] + span_s[0]) / 2)
    return round(max(0, span_s[0] - context_s), 3), round(
        min(recording.duration_s, span_s[1] + context_s), 3
    )


def _stretch(request: DeskRequest, key: str) -> Audio:
    own, start_s = recording_of(request, key), max(0.0, number_in(request.GET, "start"))
    span_s = start_s, start_s + min(max(number_in(request.GET, "length"), 0.01), LONGEST_SPAN_S)
    if start_s >= own.duration_s or not len(
        (audio := next(collection_of(request).cut(own, [span_s]))[1]).samples
    ):
        raise AudioError(f"{own.file} holds no sound there.")
    return audio
