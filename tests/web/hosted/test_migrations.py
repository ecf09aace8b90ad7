"""What the first release stored is kept whole, on SQLite and on PostgreSQL."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import asdict

import pytest
from conftest import ROOT
from django.core.management import call_command
from django.db import connection

from wingbeat.web.hosted import backup
from wingbeat.web.hosted.models import Project, Recording
from wingbeat.web.hosted.startup import apply_migrations, open_project
from wingbeat.web.hosted.summary import summarise

from .helpers import bearer

OPEN = """
import os, pathlib, sys
from django.db import connection
from wingbeat.web.hosted.startup import apply_migrations, open_data, open_project
open_data(pathlib.Path(sys.argv[1]), create=True, migrate=False)
"""
RESTORE_WITHOUT_MIGRATING = """
from wingbeat.web.hosted import backup
backup.apply_migrations = lambda: None
backup.restore_backup(pathlib.Path(sys.argv[2]))
"""
MIGRATE_AND_DIE = """
def die(execute, sql, *arguments):
    return os._exit(9) if sys.argv[2] in sql else execute(sql, *arguments)
with connection.execute_wrapper(die):
    apply_migrations()
"""
MIGRATE_AND_COUNT = """
apply_migrations()
print(len(open_project(1).verdicts()), len(open_project(1).now.scanned))
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(ROOT / "tests/released/b0fcbbb.tar.xz", folder)
    return folder


@pytest.fixture
def restored(transactional_db, released):
    backup.restore_backup(released / "backup.zip")


def expected(released, name):
    return json.loads((released / "expected" / name / "answers.json").read_text("utf-8"))


def opened(name):
    return open_project(Project.objects.get(name=name).pk)


def test_the_migrations_match_the_models(db, capsys):
    call_command("makemigrations", "--dry-run")
    assert capsys.readouterr().out == "No changes detected\n"


def test_an_old_backup_keeps_verdicts_thresholds_and_models(restored, released):
    for name in ("Valley", "Ponds"):
        project = opened(name)
        before = expected(released, name.lower())
        assert project.now.in_use.name == before["model"]
        assert {recording.key for recording in project.now.scanned} == before["recordings"].keys()
        for detection_set in project.now.sets:
            chosen = before["models"][detection_set.name]["chosen"]
            assert project.store.thresholds(detection_set) == chosen
        verdicts = [asdict(verdict) for verdict in project.verdicts()]
        for verdict in verdicts:
            assert verdict.pop("digest") == (verdict["stratum"] or {}).pop("population", "") == ""
        assert verdicts == before["verdicts"] != []
    valley = opened("Valley")
    assert [detection_set.name for detection_set in valley.now.history] == ["head", "retrained-1"]
    assert set() < valley.now.in_use.retraining.learnt_from < valley.now.by_key.keys()


def test_old_detections_are_counted_again_under_their_verdicts(restored, released, work):
    tokens = json.loads((released / "expected/logins.json").read_text())["tokens"]
    api = bearer(tokens["valley"])
    listed = api.get("/api/v1/projects/1/detections?limit=1000").json()["items"]
    before = expected(released, "valley")["api_detections"]["items"]

    def stretch(item):
        return item["recording_id"], item["start_s"], item["end_s"], item["label"]

    valley = opened("Valley")
    ids = dict(Recording.objects.values_list("content_key", "pk"))
    rejected = {
        (ids[recording.key], found.start_s, found.end_s, found.label)
        for recording, detections in valley.count(with_rejected=True)
        for found in detections
        if found.status == "rejected"
    }
    assert rejected
    now = {stretch(item): item for item in listed}
    for item in before:
        if stretch(item) in rejected:
            assert stretch(item) not in now
        else:
            kept = now.pop(stretch(item))
            assert kept == item | {"status": kept["status"], "score": kept["score"]}
            assert kept["score"] == pytest.approx(item["score"], abs=5e-5)
    assert {item["status"] for item in now.values()} == {"confirmed", "disputed"}

    work()
    for row in Project.objects.all():
        project = open_project(row.pk)
        summary = summarise(row)
        counts = Counter(project.detections()["label"])
        assert {bar.name: bar.detections for bar in summary.species} == counts
        assert summary.recorded_s == pytest.approx(sum(project.recordings()["effort_s"]))


def test_results_of_a_model_that_is_no_longer_in_use_are_kept(restored, released):
    ponds = opened("Ponds")
    assert len(ponds.now.waiting) == 6
    ponds.use(ponds.now.sets[0])
    before = expected(released, "ponds")["api_detections"]["items"]
    wanted = sorted(item["start_s"] for item in before if item["model"] == "wavelet")
    counts = ponds.count(with_rejected=True)
    assert sorted(found.start_s for _, detections in counts for found in detections) == wanted


def test_an_old_triggered_file_counts_for_all_the_time_that_it_listened(
    transactional_db, released, monkeypatch, work
):
    with monkeypatch.context() as patch:
        patch.setattr(backup, "apply_migrations", lambda: None)
        backup.restore_backup(released / "backup.zip")
    with connection.cursor() as cursor:
        cursor.execute("UPDATE server_recording SET sample_count = 4 * sample_count WHERE id = 3")
    apply_migrations()
    work()
    [triggered] = [
        recording for recording in opened("Valley").now.scanned if recording.is_triggered
    ]
    assert triggered.listened_s == 4 * triggered.recorded_s
    listened_s = sum(opened("Valley").recordings()["effort_s"])
    assert summarise(Project.objects.get(name="Valley")).recorded_s == pytest.approx(listened_s)


def test_a_migration_that_is_killed_changes_nothing(live, released):
    server = live()

    def run(code, *arguments):
        command = [sys.executable, "-c", OPEN + code, server.data, *arguments]
        return subprocess.run(command, env=server.environment, stdout=subprocess.PIPE, text=True)

    assert run(RESTORE_WITHOUT_MIGRATING, released / "backup.zip").returncode == 0
    for statement in (
        'INSERT INTO "server_scanresult"',
        'DROP TABLE "server_recordingscores"',
        'INSERT INTO "django_migrations"',
    ):
        assert run(MIGRATE_AND_DIE, statement).returncode == 9
    before = expected(released, "valley")
    assert run(MIGRATE_AND_COUNT).stdout.split() == [
        str(len(before[name])) for name in ("verdicts", "recordings")
    ]
