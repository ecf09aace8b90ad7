"""Slowing down the guessing of passwords."""

from datetime import timedelta

from django.utils import timezone

from wingbeat.web.hosted.models import LoginAttempt
from wingbeat.web.hosted.texts import one_line

WINDOW = timedelta(minutes=15)
MAX_PER_ACCOUNT_AND_ORIGIN = 5
MAX_PER_ORIGIN = 30
MAX_PER_ACCOUNT = 100


class TooManyAttemptsError(Exception):
    pass


def begin_attempt(account: str, origin: str) -> None:
    """Count it before the password is checked, so that guesses made at once all count."""
    LoginAttempt.objects.filter(at__lt=timezone.now() - WINDOW).delete()
    attempt = LoginAttempt.objects.create(account=_key(account), origin=origin[:64])
    on_account = LoginAttempt.objects.filter(account=attempt.account)
    if (
        on_account.filter(origin=attempt.origin).count() > MAX_PER_ACCOUNT_AND_ORIGIN
        or LoginAttempt.objects.filter(origin=attempt.origin).count() > MAX_PER_ORIGIN
        or on_account.count() > MAX_PER_ACCOUNT
    ):
        attempt.delete()
        raise TooManyAttemptsError


def forgive(account: str) -> None:
    LoginAttempt.objects.filter(account=_key(account)).delete()


def _key(account: str) -> str:
    return one_line(account.lower(), 254)
