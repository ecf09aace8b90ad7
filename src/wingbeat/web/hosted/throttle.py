"""Slowing down the guessing of passwords."""

from datetime import timedelta

from django.utils import timezone

from wingbeat.web.hosted.models import LoginAttempt
from wingbeat.web.hosted.texts import one_line

WINDOW = timedelta(minutes=15)
MOST_FOR_A_PAIR, MOST_FROM_AN_ORIGIN, MOST_FOR_AN_ACCOUNT = 5, 30, 100


class TooManyAttemptsError(Exception):
    pass


def begin_attempt(account: str, origin: str) -> None:
    """Count it before the password is checked, so that guesses made at once all count."""
    LoginAttempt.objects.filter(at__lt=timezone.now() - WINDOW).delete()
    attempt = LoginAttempt.objects.create(account=_key(account), origin=origin[:64])
    on_account = LoginAttempt.objects.filter(account=attempt.account)
    if (
        on_account.filter(origin=attempt.origin).count() > MOST_FOR_A_PAIR
        or LoginAttempt.objects.filter(origin=attempt.origin).count() > MOST_FROM_AN_ORIGIN
        or on_account.count() > MOST_FOR_AN_ACCOUNT
    ):
        attempt.delete()
        raise TooManyAttemptsError


def forgive(account: str) -> None:
    LoginAttempt.objects.filter(account=_key(account)).delete()


def _key(account: str) -> str:
    return one_line(account.lower(), 254)
