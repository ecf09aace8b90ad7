"""A detection as a page shows it."""

from dataclasses import dataclass

from django.urls import reverse

from wingbeat.audio.playback import slowdown
from wingbeat.web.hosted.clips import detection_span_s
from wingbeat.web.hosted.models import Detection


@dataclass(frozen=True)
class Card:
    """Without ``clip_url`` it has no player, and without ``site`` it names none."""

    detection: Detection
    picture_url: str
    clip_url: str | None
    page_url: str | None
    site: str | None

    @property
    def slowed(self) -> int:
        return slowdown(self.detection.recording.rate_hz)

    @property
    def box(self) -> str:
        """Where the event lies in the picture, as CSS."""
        (start_s, end_s), event = detection_span_s(self.detection), self.detection
        left, right = (
            min(100, max(0, 100 * (at_s - start_s) / (end_s - start_s)))
            for at_s in (event.start_s, event.end_s)
        )
        return f"left:{left:.1f}%;width:{right - left:.1f}%"


def member_cards(detections: list[Detection]) -> list[Card]:
    def card(each: Detection) -> Card:
        start_s, end_s = detection_span_s(each)
        page = reverse("recording", args=[each.project_id, each.recording_id])
        span = f"start={start_s:.4f}&length={end_s - start_s:.4f}"
        picture, clip = f"{page}picture.png?{span}&small", f"{page}clip.wav?{span}"
        return Card(each, picture, clip, f"{page}?at={each.start_s:.2f}", each.site.name)

    return [card(each) for each in detections]
