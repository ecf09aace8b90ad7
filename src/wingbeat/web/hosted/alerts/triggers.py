"""Noting what a rule asks to be told."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from wingbeat.batch.run_tables import clock_time
from wingbeat.core.events import Detection
from wingbeat.web.hosted.models import AlertEvent, AlertRule, Recording


def note_sounds(recording: Recording, found: Sequence[Detection]) -> None:
    """Each rule gets one event a recording, with the best of its detections."""
    if not found:
        return
    here = Q(site=None) | Q(site=recording.site)
    for rule in AlertRule.objects.filter(here, project=recording.project_id, silent_hours=None):
        wanted = [each for each in found if rule.label in ("", each.label)]
        if not (wanted := [each for each in wanted if each.score >= (rule.least_score or 0)]):
            continue
        best = max(wanted, key=lambda each: each.score)
        page = reverse("recording", args=[recording.project_id, recording.pk])
        facts = {
            "type": "sound",
            "label": best.label,
            "score": round(best.score, 4),
            "detections": len(wanted),
            "site": str(recording.site),
            "time": clock_time(recording.start, best.start_s),
            "received_at": recording.received_at.isoformat(timespec="seconds"),
            "recording_id": recording.pk,
            "path": f"{page}?at={best.start_s:.2f}",
        }
        rule.events.get_or_create(key=f"recording {recording.pk}", defaults={"facts": facts})


def note_silences() -> None:
    """A silence is told once, however long it lasts."""
    for rule in AlertRule.objects.exclude(silent_hours=None):
        limit = timezone.now() - timedelta(hours=rule.silent_hours or 0)
        devices = rule.project.devices.filter(is_retired=False).select_related("site")
        events = []
        for device in devices.filter(site=rule.site_id) if rule.site_id else devices:
            if (since := device.last_contact_at or device.created_at) < limit:
                facts = {
                    "type": "silence",
                    "device": device.name,
                    "site": device.site.name,
                    "since": since.isoformat(timespec="seconds"),
                    "path": reverse("dashboard", args=[rule.project_id]),
                }
                key = f"device {device.pk} {since.timestamp()}"
                events.append(AlertEvent(rule=rule, key=key, facts=facts))
        AlertEvent.objects.bulk_create(events, ignore_conflicts=True)
