"""What reviewers said. Rows are only ever added."""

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
    def standing(cls, project: Project) -> list[verdicts.Verdict]:
        rows = cls.objects.filter(project=project).order_by("pk").values_list("content", flat=True)
        return verdicts.standing(
            verdicts.Verdict(
                **own | {"stratum": own["stratum"] and verdicts.Stratum(**own["stratum"])}
            )
            for own in rows
        )
