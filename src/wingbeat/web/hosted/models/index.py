"""What the project's one query counts, kept in tables so that pages are quick."""

from django.db import models

from wingbeat.core.events import Status
from wingbeat.web.hosted.models.projects import MAX_LABEL_LENGTH, Project, Site
from wingbeat.web.hosted.models.recordings import Recording


class Detection(models.Model):
    """A detection that counts. Counting again may replace it, so nothing may refer to one.

    ``wall_time`` is on the site's clock: when it was heard, or if that is unknown, when it arrived.
    What only a person found has no score, and is sorted and filtered as if it had the highest.
    """

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="detections")
    project = models.ForeignKey(Project, models.CASCADE, related_name="detections", db_index=False)
    site = models.ForeignKey(
        Site, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    label = models.CharField(max_length=MAX_LABEL_LENGTH)
    score = models.FloatField()
    has_score = models.BooleanField(default=True)
    status = models.CharField(max_length=10, default=Status.UNREVIEWED.value)
    start_s = models.FloatField()
    end_s = models.FloatField()
    wall_time = models.DateTimeField()

    class Meta:
        # Each holds every column that a search filters on, so that no search reads the table.
        indexes = [
            models.Index(
                fields=["project", "wall_time", "id", "score", "site"], name="detection_by_time"
            ),
            models.Index(
                fields=["project", "score", "id", "wall_time", "site", "label"],
                name="detection_by_score",
            ),
            models.Index(
                fields=["project", "label", "wall_time", "id", "score", "site"],
                name="detection_by_label",
            ),
            models.Index(
                fields=["project", "site", "wall_time", "id", "score", "label"],
                name="detection_by_site",
            ),
        ]

    @property
    def model_score(self) -> float | None:
        return self.score if self.has_score else None

    @property
    def model_name(self) -> str | None:
        model = self.recording.model
        return model.name if model and self.has_score else None


class Tally(models.Model):
    """Running sums, so that a dashboard never counts detections.

    ``amount`` is a label's detections, or under `EFFORT`, the seconds listened. On the site's
    clock, ``bucket`` is a date's ordinal or an hour of the day. The hours' axis also has a bucket
    for what has no time, and one for what people found where the model in use has not scanned.
    """

    HOUR = "h"
    DAY = "d"
    EFFORT = ""
    UNDATED = -1
    UNSCANNED = -2

    project = models.ForeignKey(Project, models.CASCADE, related_name="tallies", db_index=False)
    axis = models.CharField(max_length=1)
    label = models.CharField(max_length=MAX_LABEL_LENGTH)
    bucket = models.IntegerField()
    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    amount = models.FloatField()

    class Meta:
        unique_together = [("project", "axis", "bucket", "label", "site")]
