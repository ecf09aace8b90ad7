"""The review pages and the recording page, within a server's project."""

from functools import lru_cache, partial, wraps
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path

from wingbeat.reports.figures import sonogram
from wingbeat.web.hosted.access import ProjectRequest, project_view
from wingbeat.web.hosted.media import clip_response, media_of, picture_response
from wingbeat.web.hosted.models import Recording, Role, Status
from wingbeat.web.hosted.startup import open_project
from wingbeat.web.pages import recordings, urls
from wingbeat.web.pages.request import (
    RecordingGoneError,
    ReviewRequest,
    View,
    explain_errors,
    render_page,
)
from wingbeat.web.pages.session import ReviewSession


class ProjectReviewRequest(ProjectRequest, ReviewRequest):
    pass


@lru_cache(maxsize=16)
def review_session(project_id: int) -> ReviewSession:
    return ReviewSession(partial(open_project, project_id))


def _enter_review(request: ProjectReviewRequest, session: ReviewSession) -> None:
    request.review = session
    request.author = request.user.username
    request.route_args = (request.project.pk,)


def _for_reviewers(view: View) -> View:
    @project_view(Role.REVIEWER)
    @wraps(view)
    def wrapper(request: ProjectReviewRequest, **kwargs: Any) -> HttpResponseBase:
        _enter_review(request, review_session(request.project.pk))
        return view(request, **kwargs)

    return wrapper


@project_view(Role.VIEWER)
@explain_errors
def recording(request: ProjectReviewRequest, number: int) -> HttpResponse:
    return _recording_page(request, get_object_or_404(request.project.recordings, pk=number))


@explain_errors
def _recording_by_key(request: ProjectReviewRequest, key: str) -> HttpResponse:
    stored = request.project.recordings.filter(content_key=key).order_by("pk").first()
    if stored is None:
        raise RecordingGoneError
    return _recording_page(request, stored)


def _recording_page(request: ProjectReviewRequest, stored: Recording) -> HttpResponse:
    # A project of this recording alone opens at once, however large the whole is.
    session = ReviewSession(partial(open_project, request.project.pk, [stored.pk]))
    _enter_review(request, session)
    if session.find_recording(stored.content_key):
        return recordings.page(request, stored.content_key, stored=stored)
    context = {"title": stored.name, "stored": stored}
    return render_page(request, "wingbeat/recording.html", context)


@project_view(Role.VIEWER)
def picture(request: ProjectRequest, number: int) -> HttpResponse:
    stored = _with_audio(request, number)
    size = sonogram.SMALL if "small" in request.GET else sonogram.LARGE
    return picture_response(stored, media_of(stored).asked_span(request), size)


@project_view(Role.VIEWER)
def clip(request: ProjectRequest, number: int) -> HttpResponse:
    stored = _with_audio(request, number)
    return clip_response(request, stored, media_of(stored).asked_span(request))


def _with_audio(request: ProjectRequest, number: int) -> Recording:
    return get_object_or_404(request.project.recordings, pk=number, status=Status.DONE)


def _review_path(shared: URLPattern) -> URLPattern:
    view = _recording_by_key if shared.name == "review-recording" else shared.callback
    return path(f"review/{shared.pattern}", _for_reviewers(view), name=shared.name)


urlpatterns = [
    *map(_review_path, urls.urlpatterns),
    path("recordings/<int:number>/", recording, name="recording"),
    path("recordings/<int:number>/picture.png", picture, name="picture"),
    path("recordings/<int:number>/clip.wav", clip, name="clip"),
]
