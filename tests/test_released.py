"""What each released version stored opens whole. See scripts/released_fixtures.py."""

import json
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, rows

import wingbeat
from wingbeat.batch.results import RunResults

EXAMPLE = ROOT / "examples/synthetic-mosquito.wav"
LOOK = """
import json, pathlib
from wingbeat.web.hosted.startup import open_data
open_data(pathlib.Path("server"))
from wingbeat.web.hosted.models import Project
from wingbeat.web.pages.project import ProjectCollection
own = ProjectCollection(project := Project.objects.get())
[(recording, found)] = own.found()
audio = next(own.cut(recording, [(0, 99)]))[1]
print(json.dumps([
    project.devices.get().name, [[d.start_s, d.end_s] for d in found], audio.duration_s,
    len(next(own.scores(recording)).values), [v.answer for v in own.verdicts()], own.model.labels,
]))
"""


@pytest.fixture(params=sorted((ROOT / "tests/released").glob("*.zip")), ids=lambda path: path.stem)
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return [[float(r["start_s"]), float(r["end_s"])] for r in rows(tmp_path / "run/detections.csv")]


def test_a_model_file_finds_what_it_found(stored, tmp_path):
    found = wingbeat.detect(EXAMPLE, tmp_path / "model.wingbeat")
    assert [[round(d.start_s, 4), round(d.end_s, 4)] for d in found] == stored != []


def test_a_run_folder_exports_reports_and_carries_on(stored, tmp_path):
    run = tmp_path / "run"
    wingbeat.export(run, "csv", tmp_path / "out.csv", threshold=0.4999)
    assert [[float(r["start_s"]), float(r["end_s"])] for r in rows(tmp_path / "out.csv")] == stored
    assert (RunResults(run).chosen, wingbeat.calibrate(run)[0].reviewed) == ({"mosquito": 0.7}, 1)
    assert "gave 1 verdict" in wingbeat.report(run).read_text("utf-8")
    assert len(wingbeat.scan_to_folder(EXAMPLE, run, tmp_path / "model.wingbeat").recordings) == 2


def test_a_servers_data_folder_opens(stored, tmp_path, monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    said = subprocess.run([sys.executable, "-c", LOOK], cwd=tmp_path, stdout=-1, check=True).stdout
    device, spans, seconds, scores, answers, labels = json.loads(said)
    assert (device, seconds, scores, answers, labels) == ("sensor", 15, 469, ["yes"], ["mosquito"])
    assert [[round(edge, 4) for edge in span] for span in spans] == stored
