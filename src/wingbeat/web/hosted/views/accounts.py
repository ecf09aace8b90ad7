"""Logging in, one-time links, passwords and personal tokens."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from wingbeat.web.hosted import throttle
from wingbeat.web.hosted.access import MemberRequest
from wingbeat.web.hosted.forms.accounts import LoginForm, SignUpForm
from wingbeat.web.hosted.models import Invitation, Token
from wingbeat.web.hosted.models.projects import MAX_NAME_LENGTH
from wingbeat.web.hosted.texts import one_line
from wingbeat.web.hosted.views.common import posted, show
from wingbeat.web.hosted.views.paging import whole_number


class Login(LoginView):
    template_name, form_class = "wingbeat/login.html", LoginForm

    def get_context_data(self, **named: Any) -> dict[str, Any]:
        return super().get_context_data(has_accounts=User.objects.exists(), **named)

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, "throttled"):
            response.status_code, response["Retry-After"] = 429, throttle.WINDOW.seconds
        return response


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses the link up, since mail programs open links to check them."""
    if (link := Invitation.find(secret)) is None:
        return show(request, "expired", 404)
    form: Any = None
    if link.user:
        form = SetPasswordForm(link.user, posted(request))
    elif not request.user.is_authenticated:
        form = SignUpForm(posted(request))
    if request.method != "POST" or (form and not form.is_valid()):
        return show(request, "join", form=form, link=link)
    with transaction.atomic():
        if not Invitation.objects.filter(pk=link.pk).delete()[0]:
            return show(request, "expired", 404)
        if form and not (link.user or link.project):
            form.instance.is_superuser = not User.objects.exists()
        if link.user:
            link.user.is_active = True
        user: Any = form.save() if form else request.user
        if link.project and link.role:
            link.project.memberships.get_or_create(user=user, defaults={"role": link.role})
    throttle.forgive(user.username)
    login(request, user)
    return redirect("dashboard", link.project.pk) if link.project else redirect("home")


def account(request: MemberRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, posted(request))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed.")
        return redirect("account")
    return _account_page(request, form)


@require_POST
def tokens(request: MemberRequest) -> HttpResponse:
    if "revoke" in request.POST:
        request.user.tokens.filter(pk=whole_number(request.POST.get("revoke"))).delete()
        messages.success(request, "The token no longer works.")
        return redirect("account")
    name = one_line(request.POST.get("name", ""), MAX_NAME_LENGTH) or "Unnamed"
    return _account_page(
        request, PasswordChangeForm(request.user), Token.issue(user=request.user, name=name)
    )


def _account_page(request: MemberRequest, form: Any, new_token: str = "") -> HttpResponse:
    form.fields["old_password"].widget.attrs.pop("autofocus", None)
    form.fields["new_password1"].help_text = "At least 10 characters."
    form.fields["new_password2"].help_text = ""
    return show(
        request, "account", form=form, tokens=request.user.tokens.all(), new_token=new_token
    )
