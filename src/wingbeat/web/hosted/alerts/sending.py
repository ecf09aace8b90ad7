"""Sending alerts. The first goes at once; what follows is gathered until the quiet time is over."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.db.models import Count, Max
from django.utils import timezone

from wingbeat.web.hosted.alerts import webhooks
from wingbeat.web.hosted.alerts.webhooks import NotDeliveredError
from wingbeat.web.hosted.models import AlertEvent, AlertRule
from wingbeat.web.hosted.texts import one_line

Facts = Mapping[str, Any]

MOST_LISTED = 20
_SENDING_TIME = timedelta(minutes=2)
_LONGEST_RETRY_MINUTES = 60


def send_due() -> None:
    waiting = AlertEvent.objects.filter(is_sent=False).values("rule")
    for rule in AlertRule.objects.filter(pk__in=waiting, quiet_until__lte=timezone.now()):
        same = AlertRule.objects.filter(pk=rule.pk)
        # Whoever moves the time on has the rule. If they die, it falls due again.
        if not same.filter(quiet_until=rule.quiet_until).update(
            quiet_until=timezone.now() + _SENDING_TIME
        ):
            continue
        unsent = rule.events.filter(is_sent=False)
        backlog = unsent.aggregate(count=Count("pk"), last=Max("pk"))
        told = unsent.filter(pk__lte=backlog["last"] or 0)
        try:
            if newest := [each.facts for each in told.order_by("-pk")[:MOST_LISTED]]:
                deliver(rule, newest, backlog["count"])
        except NotDeliveredError as error:
            pause = timedelta(minutes=min(2**rule.failures, _LONGEST_RETRY_MINUTES))
            same.update(
                failures=rule.failures + 1,
                last_error=str(error),
                quiet_until=timezone.now() + pause,
            )
            continue
        told.update(is_sent=True)
        now = timezone.now()
        quiet_until = now + timedelta(minutes=rule.quiet_minutes)
        same.update(failures=0, last_error="", last_sent_at=now, quiet_until=quiet_until)


def deliver(rule: AlertRule, events: Sequence[Facts], count: int) -> None:
    """``events`` are the newest of ``count``. Raises NotDeliveredError."""
    more = f" (and {count - 1:,} more)" if count > 1 else ""
    headline = one_line(f"{rule.project.name}: {_sentence(events[0])}{more}", 300)
    listed = [{**facts, "url": settings.SITE_URL + facts["path"]} for facts in events]
    if rule.is_webhook:
        # Chat services act on these three in a message's text.
        text = headline.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        payload = {"text": text, "project": rule.project.name, "count": count, "events": listed}
        webhooks.post(rule.target, payload, rule.signing_key)
        return
    if not settings.EMAIL_HOST:
        raise NotDeliveredError("This server has no WINGBEAT_EMAIL_URL to send mail through.")
    lines = [f"{_sentence(facts)}\n{facts['url']}" for facts in listed]
    if count > len(listed):
        lines.append(f"{count - len(listed):,} earlier ones are on the site.")
    lines.append(f"This alert is sent at most once in {rule.quiet_minutes} minute(s).")
    headers = {"Auto-Submitted": "auto-generated"}
    try:
        EmailMessage(headline, "\n\n".join(lines), to=[rule.target], headers=headers).send()
    except (OSError, ValueError) as error:
        raise NotDeliveredError(one_line(f"The mail was not sent: {error}", 300)) from error


def _sentence(facts: Facts) -> str:
    if facts["type"] == "silence":
        since = _minute(facts["since"])
        return f"{facts['device']} at {facts['site']} has been silent since {since} UTC"
    if facts["type"] == "sound":
        when = (
            _minute(facts["time"])
            if facts["time"]
            else f"received {_minute(facts['received_at'])} UTC"
        )
        return f"{facts['label']} at {facts['site']}, {when}, score {facts['score']:.2f}"
    return "a test of this alert"


def _minute(iso_time: str) -> str:
    return iso_time[:16].replace("T", " ")
