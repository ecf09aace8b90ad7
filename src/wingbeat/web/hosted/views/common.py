"""What many pages do."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from wingbeat.web.hosted.access import ProjectRequest


def show(request: HttpRequest, template: str, status: int = 200, **context: Any) -> HttpResponse:
    return render(request, f"wingbeat/{template}.html", context, status=status)


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def done(request: ProjectRequest, message: str, page: str, *numbers: int) -> HttpResponse:
    messages.success(request, message)
    return redirect(page, request.project.pk, *numbers)


def refused(request: ProjectRequest, message: str, page: str, *numbers: int) -> HttpResponse:
    messages.error(request, message)
    return redirect(page, request.project.pk, *numbers)
