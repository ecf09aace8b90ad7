"""The review pages, within a project."""

from functools import wraps
from typing import Any

from django.http import HttpResponseBase
from django.urls import reverse

from wingbeat.web.hosted.access import project_view
from wingbeat.web.hosted.models import Role
from wingbeat.web.pages.project import project_desk
from wingbeat.web.pages.request import View


def at_the_projects_desk(view: View) -> View:
    @project_view(Role.REVIEWER)
    @wraps(view)
    def answer(request: Any, **named: Any) -> HttpResponseBase:
        request.desk, request.author = project_desk(request.project.pk), request.user.username
        request.review_url = reverse("review", args=[request.project.pk])
        return view(request, **named)

    return answer
