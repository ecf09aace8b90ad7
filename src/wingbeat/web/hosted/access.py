"""Who may see and do what. The operator, who made the first account, owns every project."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase

from wingbeat.web.hosted.models import Membership, Project, Role


class MemberRequest(HttpRequest):
    user: User


class ProjectRequest(MemberRequest):
    """Templates read these too."""

    project: Project
    role: Role
    can_review: bool
    can_manage: bool


View = Callable[..., HttpResponseBase]


def projects_of(user: User) -> QuerySet[Project]:
    return (
        Project.objects.all()
        if user.is_superuser
        else Project.objects.filter(memberships__user=user)
    )


def enter(user: User, project_id: int, needed: Role) -> tuple[Project, Role]:
    """To anyone but its members, a project does not exist."""
    if (project := projects_of(user).filter(pk=project_id).first()) is None:
        raise Http404
    role = Role.OWNER
    if not user.is_superuser:
        role = Role(Membership.objects.get(project=project, user=user).role)
    if role < needed:
        raise PermissionDenied(f"This is for the project's {needed.label.lower()}s.")
    return project, role


def project_view(needed: Role) -> Callable[[View], View]:
    """The view finds its project on the request, and must reach all else through that."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: ProjectRequest, project_id: int, **named: Any) -> HttpResponseBase:
            request.project, request.role = enter(request.user, project_id, needed)
            request.can_review = request.role >= Role.REVIEWER
            request.can_manage = request.role >= Role.OWNER
            return view(request, **named)

        return checked

    return decorate
