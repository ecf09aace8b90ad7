"""Links between the review's pages, wherever those are mounted."""

from django import template
from django.urls import reverse

register = template.Library()


@register.simple_tag(takes_context=True)
def review_url(context: template.Context, route: str, *args: str, **query: str) -> str:
    """Like ``url``, but with the project's number where there is one. Keywords are the query."""
    return reverse(route, args=[*context["request"].route_args, *args], query=query)
