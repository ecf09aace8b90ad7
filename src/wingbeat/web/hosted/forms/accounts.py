"""Logging in, and making an account."""

from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User

from wingbeat.web.hosted import throttle


class LoginForm(auth_forms.AuthenticationForm):
    username = forms.CharField(
        label="Email",
        max_length=150,
        widget=forms.EmailInput({"autofocus": True, "autocomplete": "username"}),
    )
    error_messages = {"invalid_login": "That email and password do not match.", "inactive": ""}

    def clean_username(self) -> str:
        return str(self.cleaned_data["username"]).lower()

    def clean(self) -> dict[str, Any]:
        if self.errors or self.request is None:
            return self.cleaned_data
        account = self.cleaned_data["username"]
        try:
            throttle.begin_attempt(account, self.request.META.get("REMOTE_ADDR", ""))
        except throttle.TooManyAttemptsError:
            message = f"Too many attempts. Try again in {throttle.WINDOW.seconds // 60} minutes."
            raise forms.ValidationError(message, code="throttled") from None
        cleaned = super().clean()
        throttle.forgive(account)
        return cleaned


class SignUpForm(auth_forms.BaseUserCreationForm):  # type: ignore[type-arg]
    username = forms.EmailField(
        label="Email", max_length=150, widget=forms.EmailInput({"autocomplete": "username"})
    )

    class Meta:
        model = User
        fields = ["username"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = "At least 10 characters."
        self.fields["password2"].help_text = ""

    def clean_username(self) -> str:
        address = str(self.cleaned_data["username"]).lower()
        if User.objects.filter(username=address).exists():
            raise forms.ValidationError("This address has an account. Log in first.")
        return address
