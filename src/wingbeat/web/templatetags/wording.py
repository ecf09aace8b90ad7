"""Filters that every template has."""

from datetime import datetime
from typing import Any

from django import template
from django.utils import timezone
from django.utils.timesince import timesince

register = template.Library()


@register.filter
def length_of_time(seconds: float) -> str:
    if seconds >= 3600:
        return f"{seconds / 3600:,.1f} h"
    return f"{seconds / 60:.0f} min" if seconds >= 120 else f"{seconds:.3g} s"


@register.filter
def clock(moment: datetime) -> str:
    """Write a time on its own clock: Django's filter would move it to UTC."""
    return f"{moment.day} {moment:%b %Y, %H:%M:%S}"


@register.filter
def ago(moment: datetime) -> str:
    is_recent = (timezone.now() - moment).total_seconds() < 60
    return "just now" if is_recent else f"{timesince(moment, depth=1)} ago"


@register.filter
def rate(per_hour: float) -> str:
    if per_hour >= 100:
        return f"{per_hour:,.0f}"
    return f"{per_hour:.3g}" if per_hour >= 1 else f"{per_hour:.2g}"


@register.filter
def top_rate(bars: list[Any]) -> float:
    return float(max(bar.per_hour or 0 for bar in bars))
