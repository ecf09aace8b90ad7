"""What reviewers said. Rows are only ever added."""

from typing import Any

import msgspec
from django.db import models

from wingbeat.core import verdicts
from wingbeat.web.hosted.models.projects import Project
from wingbeat.web.hosted.models.recordings import Recording


class Verdict(models.Model):
    """``content`` has the fields of `wingbeat.core.verdicts.Verdict`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="verdicts")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="verdicts")
    content = models.JSONField()

    @classmethod
    def read(cls, **filters: Any) -> list[verdicts.Verdict]:
        """Give the matching verdicts, oldest first."""
        rows = cls._default_manager.filter(**filters).order_by("pk")
        return msgspec.convert(list(rows.values_list("content", flat=True)), list[verdicts.Verdict])
