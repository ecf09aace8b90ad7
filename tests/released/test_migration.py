"""Bringing a run folder to today's format never costs anything that it held."""

import shutil
import subprocess
import sys
from itertools import count
from operator import itemgetter
from pathlib import Path

import pytest
from conftest import rows

import wingbeat

from .stored import assert_only_people_add, contains, read_json, stored_facts

pytestmark = pytest.mark.filterwarnings("ignore::wingbeat.WingbeatWarning")

KILLED = 9
# It calls on_write, which must be defined first, before anything under runs/ is changed.
WATCH_WRITES = """
import os, sys
def watch(event, arguments):
    opens = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if opens or event in ("os.rename", "os.remove", "os.rmdir", "os.truncate"):
        if os.path.abspath(str(arguments[0])).startswith(os.path.abspath("runs")):
            on_write()
sys.addaudithook(watch)
"""
# Where the tests run as root, no permission would stop a write.
READ_ONLY = f"""
def on_write():
    raise OSError(30, "Read-only file system")
{WATCH_WRITES}
"""
OPEN_AND_JUDGE = f"""
import itertools, wingbeat
writes = itertools.count()
def on_write():
    if next(writes) == int(sys.argv[1]):
        os._exit({KILLED})
{WATCH_WRITES}
with wingbeat.open_project("runs/adopted") as project:
    project.add_verdict("cards/pond/undated.wav", 0, 1, "Nightjar", "no")
"""


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["season", "adopted"])
def test_a_read_only_run_exports_and_reports(survey, cli, name):
    before = contents("runs")
    run = f"runs/{name}"
    cli("export", run, "--format", "csv", "--output", "today.csv", prelude=READ_ONLY)
    cli("report", run, "--output", "today", prelude=READ_ONLY)
    answers = read_json(survey / "expected" / name / "answers.json")
    released = rows(survey / "expected" / name / "csv.csv")
    assert_only_people_add(rows(Path("today.csv")), released, answers["verdicts"])
    assert answers["model"] in Path("today/report.html").read_text("utf-8")
    assert contents("runs") == before


def test_verdicts_that_a_spreadsheet_saved_are_all_taken_over(survey):
    table = Path("runs/season/verdicts.csv")
    heading, *lines = table.read_text("utf-8").splitlines()
    table.write_bytes("\r\n".join([heading, *sorted(lines, reverse=True)]).encode("cp1252"))
    with wingbeat.open_project("runs/season") as project:
        today = stored_facts(project)["verdicts"]
    released = read_json(survey / "expected/season/answers.json")["verdicts"]
    assert contains(sorted(today, key=itemgetter("id")), sorted(released, key=itemgetter("id")))


def every_version(run):
    """Give each model's facts and detections, by rolling back to the first."""
    versions = []
    with wingbeat.open_project(run) as project:
        while True:
            facts = stored_facts(project)
            facts["verdicts"] = [v for v in facts["verdicts"] if v["label"] != "Nightjar"]
            versions.append((facts, project.detections(), project.recordings()))
            if not project.now.previous:
                return versions
            project.roll_back()


def test_a_kill_at_any_write_loses_nothing(survey):
    shutil.copytree("runs/adopted", "stored")
    unbroken = every_version("runs/adopted")
    answers = read_json(survey / "expected/adopted/answers.json")
    assert len(unbroken) == 3
    assert contains(unbroken[0][0]["verdicts"], answers["verdicts"])
    for writes in count():
        shutil.rmtree("runs/adopted")
        shutil.copytree("stored", "runs/adopted")
        status = subprocess.run([sys.executable, "-c", OPEN_AND_JUDGE, str(writes)]).returncode
        assert every_version("runs/adopted") == unbroken, f"killed after {writes} writes"
        if status != KILLED:
            break
    assert status == 0
    assert writes > 5
