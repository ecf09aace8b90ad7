"""The review's routes, below wherever it is mounted."""

from collections.abc import Callable

from django.urls import URLPattern, path

from wingbeat.web.pages import judging, labelling, listening, overview
from wingbeat.web.pages.request import View, explaining_errors

_VIEWS: dict[str, View] = {
    "": overview.home,
    "calibration/": overview.calibrate,
    "model/<slug:step>": overview.change_model,
    "report.html": overview.report,
    "unmarked.csv": overview.history,
    "verdicts.csv": overview.verdicts,
    "queue/<slug:name>/": judging.queue,
    "queue/<slug:name>/items": judging.items,
    "judge": judging.judge,
    "withdraw": judging.withdraw,
    "recordings/": labelling.recordings,
    "recordings/<slug:key>/": labelling.recording,
    "recordings/<slug:key>/draw": labelling.draw,
    "recordings/<slug:key>/picture.png": listening.picture,
    "recordings/<slug:key>/clip.wav": listening.clip,
}


def review_patterns(with_desk: Callable[[View], View]) -> list[URLPattern]:
    """``with_desk`` checks who asks, and makes the request a `DeskRequest`."""
    return [
        path(route, with_desk(explaining_errors(view)), name=None if route else "review")
        for route, view in _VIEWS.items()
    ]
