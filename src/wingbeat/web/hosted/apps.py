"""The server as a Django application."""

from django.apps import AppConfig


class HostedConfig(AppConfig):
    name = "wingbeat.web.hosted"
    label = "server"  # stored databases and backups name their tables by it
