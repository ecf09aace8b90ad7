"""Who belongs to a project, and the links that let others in."""

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from wingbeat.web.hosted.access import ProjectRequest, project_view
from wingbeat.web.hosted.forms.projects import InvitationForm
from wingbeat.web.hosted.models import Invitation, Role
from wingbeat.web.hosted.views.common import done, posted, refused, show
from wingbeat.web.hosted.views.paging import whole_number


@project_view(Role.OWNER)
def members(request: ProjectRequest) -> HttpResponse:
    project, form, link = request.project, InvitationForm(posted(request)), None
    if form.is_valid():
        link = request.build_absolute_uri(Invitation.issue(project=project, **form.cleaned_data))
        form = InvitationForm()
    return show(
        request,
        "members",
        form=form,
        link=link,
        roles=Role.choices,
        members=project.memberships.select_related("user").order_by("user__username"),
        invitations=project.invitations.filter(expires_at__gt=timezone.now()),
    )


@project_view(Role.OWNER)
@require_POST
@transaction.atomic
def change(request: ProjectRequest, number: int) -> HttpResponse:
    everyone = request.project.memberships.select_for_update()
    owners = [each.pk for each in everyone if each.role == Role.OWNER]
    member, role = get_object_or_404(everyone, pk=number), whole_number(request.POST.get("role"))
    is_removed = "remove" in request.POST
    if not is_removed and role not in Role.values:
        return refused(request, "Choose a role.", "members")
    if is_removed or role != Role.OWNER:
        if owners == [member.pk]:
            return refused(request, "A project needs an owner. Make another one first.", "members")
        if member.pk in owners:  # or they could come back by a link of their own making
            request.project.invitations.all().delete()
    if is_removed:
        member.delete()
    else:
        member.role = role
        member.save()
    return redirect("home") if member.user == request.user else done(request, "Saved.", "members")


@project_view(Role.OWNER)
@require_POST
def withdraw(request: ProjectRequest, number: int) -> HttpResponse:
    get_object_or_404(request.project.invitations, pk=number).delete()
    return done(request, "The link no longer works.", "members")
