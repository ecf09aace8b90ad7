"""The review's routes, below wherever it is mounted."""

from django.urls import URLPattern, path

from wingbeat.web.pages import calibration, cameras, downloads, home, queues, recordings
from wingbeat.web.pages.request import View, explain_errors


def _path(route: str, view: View, name: str) -> URLPattern:
    return path(route, explain_errors(view), name=name)


urlpatterns = [
    _path("", home.page, "review"),
    _path("model/<slug:step>", home.change_model, "review-model"),
    _path("calibration/", calibration.page, "review-calibration"),
    _path("download", downloads.prepared_file, "review-download"),
    _path("report.html", downloads.report, "review-report"),
    _path("unmarked.csv", downloads.detection_history, "review-history"),
    _path("verdicts.csv", downloads.verdicts, "review-verdicts"),
    _path("queue/<slug:name>/", queues.page, "review-queue"),
    _path("queue/<slug:name>/items", queues.items, "review-items"),
    _path("judge", queues.judge, "review-judge"),
    _path("withdraw", queues.withdraw, "review-withdraw"),
    _path("recordings/", recordings.search, "review-recordings"),
    _path("recordings/<slug:key>/", recordings.page, "review-recording"),
    _path("recordings/<slug:key>/draw", recordings.draw, "review-draw"),
    _path("recordings/<slug:key>/picture.png", recordings.picture, "review-picture"),
    _path("recordings/<slug:key>/clip.wav", recordings.clip, "review-clip"),
    _path("recordings/<slug:key>/photo.jpg", cameras.photo, "review-photo"),
]
