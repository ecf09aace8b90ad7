import base64
import io
import json
import re
import shutil
import wave
from dataclasses import replace

import pytest

import wingbeat
from wingbeat.training.datasets.corpus import read_corpus

pytestmark = pytest.mark.filterwarnings("ignore::wingbeat.WingbeatWarning")


def test_the_report_holds_its_pictures_and_sound_and_keeps_text_as_text(timed_folder, tmp_path):
    labels = [
        a for recording in read_corpus(timed_folder).recordings for a in recording.annotations
    ]
    hostile = "<script>alert(1)</script> $x^"
    labels = [replace(a, label=hostile) if a.label == "rise" else a for a in labels]
    report = wingbeat.evaluate(labels, recipe="cnn-mfcc:epochs=2:width=3", folds=2)
    page = report.save(tmp_path).read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))
    for words in ("split by split", "precision against recall", "Confusion", "Loss and accuracy"):
        assert re.search(f'<img alt="[^"]*{words}', page)
    clips = re.findall(r"data:audio/wav;base64,([^\"]+)", page)
    assert len(clips) == len(report.results[0].mistakes) > 0
    with wave.open(io.BytesIO(base64.b64decode(clips[0]))) as clip:
        assert clip.getnframes() > clip.getframerate() / 2
    saved = json.loads((tmp_path / "evaluation.json").read_text())["results"][0]["levels"]
    ours = report.levels["frames"].classes[hostile]["f1"].value
    assert saved["frames"]["classes"][hostile]["f1"]["value"] == pytest.approx(ours, abs=1e-5)


def test_mistakes_whose_audio_has_gone_are_not_reported_as_no_mistakes(timed_folder, tmp_path):
    card = shutil.copytree(timed_folder, tmp_path / "card")
    report = wingbeat.evaluate(card, recipe="cnn-mfcc:epochs=2:width=3", folds=2)
    assert report.results[0].mistakes
    shutil.rmtree(card)
    page = report.save(tmp_path / "out").read_text(encoding="utf-8")
    assert "could not be read" in page
    assert "No detection fell outside the labels" not in page
