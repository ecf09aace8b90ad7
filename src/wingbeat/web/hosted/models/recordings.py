"""What arrived, what was heard in it, and the work that is still to do."""

from datetime import datetime
from zoneinfo import ZoneInfo

from django.db import models
from django.utils import timezone

from wingbeat.audio.provenance import Provenance
from wingbeat.batch.run_tables import Counted, recording_key
from wingbeat.core.recording import Position
from wingbeat.web.hosted import storage
from wingbeat.web.hosted.models.projects import MAX_LABEL_LENGTH, Device, Project, ScanModel, Site
from wingbeat.web.hosted.texts import MAX_PATH_LENGTH


class Status(models.TextChoices):
    QUEUED = "queued", "Waiting"
    DONE = "done", "Scanned"
    REFUSED = "refused", "Refused"
    FAILED = "failed", "Failed"
    NO_AUDIO = "no-audio", "No audio"
    SKIPPED = "skipped", "Skipped"


class Recording(models.Model):
    """Anything that arrived, with its outcome. A rescan keeps this row and its number.

    Its audio is under ``key`` in storage.
    Times are ISO text, since a recorder may name no zone: ``named_start`` is from the file's name
    or its sender, ``stated_start`` is that or the header's, and ``local_start`` is the site's.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="recordings", db_index=False)
    device = models.ForeignKey(Device, models.RESTRICT, null=True, related_name="recordings")
    site = models.ForeignKey(Site, models.RESTRICT, null=True, related_name="recordings")
    name = models.CharField(max_length=MAX_PATH_LENGTH)
    subject = models.CharField(max_length=200, blank=True)
    channel = models.CharField(max_length=10)
    received_at = models.DateTimeField(default=timezone.now)
    key = models.CharField(max_length=100, blank=True)
    is_audio = models.BooleanField(default=True)  # as against a broken zip, or a mere note
    size_bytes = models.BigIntegerField(default=0)
    sha256 = models.CharField(max_length=64, db_index=True)
    identity = models.CharField(max_length=64, unique=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    cause = models.TextField(blank=True)

    model = models.ForeignKey(ScanModel, models.RESTRICT, null=True, related_name="recordings")
    rate_hz = models.IntegerField(default=0)
    sample_count = models.BigIntegerField(default=0)
    channels = models.IntegerField(default=0)
    recorded_s = models.FloatField(default=0)
    detection_count = models.IntegerField(default=0)
    named_start = models.CharField(max_length=40, blank=True)
    stated_start = models.CharField(max_length=40, blank=True)
    local_start = models.CharField(max_length=40, blank=True)
    local_zone = models.CharField(max_length=64, blank=True)
    recorder_id = models.CharField(max_length=100, blank=True)
    stated_position = models.JSONField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "id"], name="recording_by_arrival"),
            models.Index(fields=["project", "status", "id"], name="recording_by_status"),
        ]

    @property
    def storage_key(self) -> str:  # BRIDGE
        return self.key

    @storage_key.setter
    def storage_key(self, key: str) -> None:
        self.key = key

    @property
    def location(self) -> str:
        return storage.location(self.key)

    @property
    def duration_s(self) -> float:
        return self.sample_count / self.rate_hz if self.rate_hz else 0.0

    @property
    def start(self) -> datetime | None:
        if not self.local_start:
            return None
        start = datetime.fromisoformat(self.local_start)
        return start.astimezone(ZoneInfo(self.local_zone)) if self.local_zone else start

    @property
    def provenance(self) -> Provenance:
        start = datetime.fromisoformat(self.stated_start) if self.stated_start else None
        position = self.stated_position and tuple(self.stated_position)
        return Provenance(start, self.recorder_id or None, position)

    @property
    def position(self) -> Position | None:
        return self.provenance.position or (self.site.position if self.site else None)

    def counted(self) -> Counted:
        """As exports and reviews know it. Its ``place`` holds its number."""
        return Counted(
            self.name, self.name, "", self.duration_s, str(self.site), self.start,
            self.recorder_id or None, self.position, ("", self.pk), self.recorded_s,
            recording_key(self.identity, None),
        )  # fmt: skip


class RecordingScores(models.Model):
    """Every frame's scores from the recording's model; see `wingbeat.inference.packed_scores`."""

    recording = models.OneToOneField(
        Recording, models.CASCADE, primary_key=True, related_name="scores"
    )
    packed = models.BinaryField()
    embeddings = models.BinaryField(default=b"")


class Detection(models.Model):
    """A rescan replaces these, so nothing may refer to one.

    ``wall_time`` is on the site's clock: when it was heard, or if that is unknown, when it arrived.
    """

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="detections")
    project = models.ForeignKey(Project, models.CASCADE, related_name="detections", db_index=False)
    site = models.ForeignKey(
        Site, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    label = models.CharField(max_length=MAX_LABEL_LENGTH)
    score = models.FloatField()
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


class Tally(models.Model):
    """Running sums, so that a dashboard never counts detections.

    ``amount`` is a label's detections, or with no label, the seconds recorded. ``bucket`` is an
    hour of the day (-1 where the time is unknown) or a date's ordinal, on the site's clock.
    """

    HOUR, DAY, UNDATED, EFFORT = "h", "d", -1, ""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tallies", db_index=False)
    axis = models.CharField(max_length=1)
    label = models.CharField(max_length=MAX_LABEL_LENGTH)
    bucket = models.IntegerField()
    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    amount = models.FloatField()

    class Meta:
        unique_together = [("project", "axis", "bucket", "label", "site")]


class ScanJob(models.Model):
    """Whoever wrote ``lease`` has the job until ``due_at``; after that, anyone may take it."""

    recording = models.OneToOneField(
        Recording, models.CASCADE, primary_key=True, related_name="job"
    )
    priority = models.IntegerField(default=0)
    needs_audio = models.BooleanField(default=True)
    due_at = models.DateTimeField(default=timezone.now)
    lease = models.CharField(max_length=100, blank=True)
    attempts = models.IntegerField(default=0)
    last_error = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["priority", "recording"], name="job_by_turn")]


class MailboxCursor(models.Model):
    """How far a mailbox has been read. People may read it too, so its flags tell nothing."""

    mailbox = models.CharField(max_length=500, unique=True)
    uid_validity = models.BigIntegerField(default=0)
    last_uid = models.BigIntegerField(default=0)
    checked_at = models.DateTimeField(null=True)
    last_error = models.TextField(blank=True)
