"""Keep results for each recording and model, and make the detections a mere index of them."""

from collections import defaultdict
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import F
from django.db.models.functions import NullIf

from wingbeat.audio.locations import open_location
from wingbeat.core.recording import recording_key
from wingbeat.inference.events import find_events
from wingbeat.inference.packed_scores import unpack_scores
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import read_training_fingerprints
from wingbeat.web.hosted import storage

RANGE_THRESHOLD = 0.03
BATCH_RECORDINGS = 50


def convert_rows(apps: Any, schema_editor: BaseDatabaseSchemaEditor) -> None:
    convert_recordings(apps)
    convert_models(apps)
    for model in apps.get_model("server", "ScanModel").objects.all():
        convert_results(apps, model)
    apps.get_model("server", "ScanJob").objects.filter(needs_audio=False).delete()
    if schema_editor.connection.vendor == "postgresql":
        # A table cannot be altered while checks of its changed rows are still due.
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


def convert_recordings(apps: Any) -> None:
    """Give each the key that its verdicts name, and have all counted again under the verdicts."""
    recordings = apps.get_model("server", "Recording").objects
    for pk, identity in list(recordings.filter(status="done").values_list("pk", "identity")):
        recordings.filter(pk=pk).update(content_key=recording_key(identity, None), is_stale=True)
    recordings.update(listened_s=F("recorded_s"))  # as the sums have it, until it is counted
    # Of all WAV files, only a triggered AudioMoth's has gaps.
    wav_files = recordings.filter(name__iendswith=".wav", recorded_s__gt=0)
    duration_s = 1.0 * F("sample_count") / NullIf("rate_hz", 0)
    wav_files.filter(recorded_s__lt=duration_s - 1e-5).update(is_triggered=True)


def convert_models(apps: Any) -> None:
    for project in apps.get_model("server", "Project").objects.all():
        model = project.model
        seen = {project.model_id}
        while model and model.retrained_from and model.retrained_from_id not in seen:
            model = model.retrained_from
            seen.add(model.pk)
            project.earlier_model_ids.insert(0, model.pk)
        project.save()

        for model in project.scan_models.all():
            if model.stored_info["has_range"]:
                model.stored_species = {"range_threshold": RANGE_THRESHOLD}
            if model.retrained_from_id:
                model.stored_retraining = {"learnt_from": learnt_from(project, model)}
            model.save()


def learnt_from(project: Any, model: Any) -> list[str]:
    """Find the recordings that taught a model. Each clip had its recording's key as its group."""
    judged = sorted(set(project.verdicts.values_list("recording__content_key", flat=True)))
    try:
        with open_location(storage.location(model.storage_key)) as file, ZipFile(file) as archive:
            known = read_training_fingerprints(archive)
    except (OSError, BadZipFile):
        return judged  # any of them may have
    return list(filter(known.has_group, judged)) if known else []


def convert_results(apps: Any, model: Any) -> None:
    result_table = apps.get_model("server", "ScanResult")
    scores = apps.get_model("server", "RecordingScores").objects.filter(recording__model=model)
    recording_ids = list(scores.values_list("pk", flat=True))
    for first in range(0, len(recording_ids), BATCH_RECORDINGS):
        batch = recording_ids[first : first + BATCH_RECORDINGS]
        listed = listed_detections(apps, model, batch)
        results = [
            result_table(
                recording_id=row.pk,
                model=model,
                filtered_at=filtered_at(model, row.recording),
                detections=listed[row.pk] if row.pk in listed else find_again(model, row.packed),
                packed_scores=row.packed,
                embeddings=row.embeddings,
            )
            for row in scores.filter(pk__in=batch).select_related("recording__site")
        ]
        result_table.objects.bulk_create(results)


def listed_detections(apps: Any, model: Any, recording_ids: list[int]) -> dict[int, list[Any]]:
    """Give the old detections of those recordings in which no chosen threshold has changed them."""
    if model.thresholds.exists():
        return {}
    rows = apps.get_model("server", "Detection").objects.filter(recording__in=recording_ids)
    rows = rows.exclude(recording__job__needs_audio=False).order_by("pk")
    listed = defaultdict(list)
    for pk, *detection in rows.values_list("recording", "start_s", "end_s", "label", "score"):
        listed[pk].append(detection)
    return listed


def find_again(model: Any, packed: bytes) -> list[Any]:
    info = model.stored_info
    scores = unpack_scores(bytes(packed), info["labels"], info["hop"], info["rate_hz"])
    events = sorted(find_events(scores, EventRule(**model.stored_rule)))
    return [(event.start_s, event.end_s, event.label, event.score) for event in events]


def filtered_at(model: Any, recording: Any) -> Any:
    if not model.stored_info["has_range"]:
        return None
    site = recording.site
    if recording.stated_position or site.latitude is None:
        return recording.stated_position
    return [site.latitude, site.longitude]


def run_deferred_statements(apps: Any, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Leave no statement for later. Django then records the migration in its own transaction."""
    while schema_editor.deferred_sql:
        schema_editor.execute(schema_editor.deferred_sql.pop(0), None)


def row_id() -> Any:
    return models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


def belongs_to(table: str, related_name: str = "+") -> Any:
    return models.ForeignKey(
        f"server.{table}", models.CASCADE, related_name=related_name, db_index=False
    )


class Migration(migrations.Migration):
    """Going back is only for empty tables, into which an older backup is then restored."""

    dependencies = [("server", "0001_initial")]

    operations = [
        migrations.RenameField("alertevent", "facts", "details"),
        migrations.RenameField("recording", "key", "storage_key"),
        migrations.RenameField("scanmodel", "key", "storage_key"),
        migrations.RenameField("scanmodel", "stored_facts", "stored_info"),
        migrations.AlterUniqueTogether("scanmodel", set()),
        migrations.AddField("scanmodel", "stored_species", models.JSONField(default=dict)),
        migrations.AddField("scanmodel", "stored_retraining", models.JSONField(null=True)),
        migrations.AddField("project", "earlier_model_ids", models.JSONField(default=list)),
        migrations.AddField("project", "settings_revision", models.BigIntegerField(default=0)),
        migrations.AddField("project", "content_revision", models.BigIntegerField(default=0)),
        migrations.AddField(
            "recording", "content_key", models.CharField(max_length=32, blank=True)
        ),
        migrations.AddField("recording", "digest", models.CharField(max_length=64, blank=True)),
        migrations.AddField("recording", "is_triggered", models.BooleanField(default=False)),
        migrations.AddField("recording", "listened_s", models.FloatField(default=0)),
        migrations.AddField("recording", "is_stale", models.BooleanField(default=False)),
        migrations.AddIndex(
            "recording",
            models.Index(
                fields=["project", "status", "id"],
                name="stale_recordings",
                condition=models.Q(is_stale=True),
            ),
        ),
        migrations.AddIndex(
            "recording",
            models.Index(
                fields=["project", "status", "id"],
                name="unscanned_recordings",
                condition=models.Q(model=None),
            ),
        ),
        migrations.AddIndex(
            "recording", models.Index(fields=["content_key", "project"], name="recording_by_key")
        ),
        migrations.AddField("detection", "has_score", models.BooleanField(default=True)),
        migrations.AddField(
            "detection", "status", models.CharField(max_length=10, default="unreviewed")
        ),
        migrations.CreateModel(
            "ScanResult",
            [
                ("id", row_id()),
                ("recording", belongs_to("recording", "results")),
                ("model", belongs_to("scanmodel")),
                ("filtered_at", models.JSONField(null=True)),
                ("detections", models.JSONField()),
                ("packed_scores", models.BinaryField()),
                ("embeddings", models.BinaryField(default=b"")),
            ],
            {"unique_together": {("recording", "model")}},
        ),
        migrations.CreateModel(
            "RangeList",
            [
                ("id", row_id()),
                ("model", belongs_to("scanmodel")),
                ("position_and_week", models.CharField(max_length=100)),
                ("columns", models.JSONField()),
            ],
            {"unique_together": {("model", "position_and_week")}},
        ),
        migrations.RunPython(convert_rows, migrations.RunPython.noop),
        migrations.DeleteModel("RecordingScores"),
        migrations.RemoveField("scanmodel", "retrained_from"),
        migrations.RemoveField("scanjob", "needs_audio"),
        migrations.RunPython(run_deferred_statements, migrations.RunPython.noop),
    ]
