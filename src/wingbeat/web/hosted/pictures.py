"""A recording's pictures, kept for a while."""

from django.core.cache import cache as recent

from wingbeat.reports.figures import sonogram
from wingbeat.web.hosted.clips import Span, read_spans
from wingbeat.web.hosted.model_library import cached_model
from wingbeat.web.hosted.models import Recording

_KEPT_S = 3600


def band_hz(recording: Recording) -> tuple[float, float]:
    facts = cached_model(recording.model_id).facts
    return sonogram.band_hz(recording.rate_hz, facts.low_hz, facts.high_hz)


def picture_png(recording: Recording, span_s: Span, size: tuple[int, int]) -> bytes:
    """Raises AudioError."""
    key = f"{recording.identity}-{recording.model_id}-{span_s[0]}-{span_s[1]}-{size[0]}"
    if (png := recent.get(key)) is None:
        [(_, audio)] = read_spans(recording, [span_s])
        recent.set(key, png := sonogram.draw(audio, band_hz(recording), *size), _KEPT_S)
    return bytes(png)
