"""Setting up alerts."""

from datetime import timedelta

from django.conf import settings
from django.core.cache import cache
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_POST

from wingbeat.web.hosted.access import ProjectRequest, project_view
from wingbeat.web.hosted.alerts.sending import deliver
from wingbeat.web.hosted.alerts.webhooks import NotDeliveredError
from wingbeat.web.hosted.forms.scoring import SilenceAlertForm, SoundAlertForm
from wingbeat.web.hosted.model_library import cached_model
from wingbeat.web.hosted.models import Role
from wingbeat.web.hosted.views.common import done, refused, show

MOST_RULES = 200
_BETWEEN_TESTS = timedelta(seconds=10)


@project_view(Role.OWNER)
def alerts(request: ProjectRequest) -> HttpResponse:
    project, kind = request.project, request.POST.get("kind")
    forms = {
        name: form(project, request.POST if kind == name else None)
        for name, form in (("sound", SoundAlertForm), ("silence", SilenceAlertForm))
    }
    if kind in forms and forms[kind].is_valid():
        if project.alert_rules.count() >= MOST_RULES:
            return refused(request, f"A project may have {MOST_RULES} alerts.", "alerts")
        forms[kind].save()
        return done(request, "The alert is on. Send a test to see that it arrives.", "alerts")
    return show(
        request,
        "alerts",
        forms=forms,
        rules=project.alert_rules.select_related("site").order_by("pk"),
        model=cached_model(project.model_id),
        can_mail=bool(settings.EMAIL_HOST),
    )


@project_view(Role.OWNER)
@require_POST
def send_test(request: ProjectRequest, number: int) -> HttpResponse:
    rule = get_object_or_404(request.project.alert_rules, pk=number)
    if not cache.add(f"alert-test-{request.user.pk}", True, _BETWEEN_TESTS.seconds):
        return refused(request, f"Wait {_BETWEEN_TESTS.seconds} seconds between tests.", "alerts")
    try:
        deliver(rule, [{"type": "test", "path": reverse("dashboard", args=[rule.project_id])}], 1)
    except NotDeliveredError as error:
        return refused(request, str(error), "alerts")
    return done(request, "The test was sent.", "alerts")


@project_view(Role.OWNER)
@require_POST
def delete(request: ProjectRequest, number: int) -> HttpResponse:
    get_object_or_404(request.project.alert_rules, pk=number).delete()
    return done(request, "The alert is deleted.", "alerts")
