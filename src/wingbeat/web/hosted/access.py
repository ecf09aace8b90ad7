"""Who may see and do what. The operator, who made the first account, owns every project."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase

from wingbeat.web.hosted.models import Membership, Project, Role

View = Callable[..., HttpResponseBase]


class MemberRequest(HttpRequest):
    user: User


class ProjectRequest(MemberRequest):
    """A request that has passed `project_view`. Templates read these attributes too."""

    project: Project
    role: Role
    can_review: bool
    can_manage: bool


def projects_of(user: User) -> QuerySet[Project]:
    if user.is_superuser:
        return Project.objects.all()
    return Project.objects.filter(memberships__user=user)


def require_role(user: User, project_id: int, min_role: Role) -> tuple[Project, Role]:
    """Give the project and the user's role in it. To anyone but its members, it does not exist."""
    project = projects_of(user).filter(pk=project_id).first()
    if project is None:
        raise Http404
    if user.is_superuser:
        return project, Role.OWNER
    role = Role(Membership.objects.get(project=project, user=user).role)
    if role < min_role:
        raise PermissionDenied(f"This is for the project's {min_role.label.lower()}s.")
    return project, role


def project_view(min_role: Role) -> Callable[[View], View]:
    """Limit a view to members. It must reach everything through ``request.project``."""

    def decorator(view: View) -> View:
        @wraps(view)
        def wrapper(request: ProjectRequest, project_id: int, **kwargs: Any) -> HttpResponseBase:
            request.project, request.role = require_role(request.user, project_id, min_role)
            request.can_review = request.role >= Role.REVIEWER
            request.can_manage = request.role >= Role.OWNER
            return view(request, **kwargs)

        return wrapper

    return decorator
