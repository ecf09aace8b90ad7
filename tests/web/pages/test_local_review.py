"""The review pages on a run folder, served by the command itself."""

import io
import os
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace

import httpx
import pytest
from conftest import WINGBEAT, rows, wait_until
from django.utils.html import escape
from playwright.sync_api import expect
from synth import scene, season, write_wav

import wingbeat
from web.reviewing import (
    JSON,
    change_model,
    counts,
    draw,
    finished,
    judge,
    offered,
    post,
    recording_pages,
)
from wingbeat.inference.species import Species
from wingbeat.project.detection_set import Retraining


@pytest.fixture
def run(model, tmp_path, rng):
    """Six recordings, each with one rising and one falling call."""
    wingbeat.scan_to_folder(season(tmp_path / "cards", rng), tmp_path / "run", model)
    return tmp_path / "run"


@pytest.fixture
def serve(start):
    def start_review(author="Tester"):
        command = (*WINGBEAT, "review", "run", "--no-browser", "--author", author)
        server = start(*command, stdout=subprocess.PIPE, stderr=None, text=True)
        server.stdout.readline()
        return server.stdout.readline().strip()

    return start_review


@pytest.fixture
def connect(serve):
    with ExitStack() as stack:

        def start_and_connect(author="Tester"):
            link = httpx.URL(serve(author))
            client = httpx.Client(base_url=link.copy_with(query=None), timeout=60, trust_env=False)
            stack.enter_context(client).get(link, follow_redirects=True)
            client.headers["X-CSRFToken"] = client.cookies[f"wingbeat_csrf_{link.port}"]
            return client

        yield start_and_connect


def test_a_review_by_keys_and_by_drawing(run, serve, page):
    def verdicts_once(condition):
        def check():
            page.wait_for_timeout(20)
            with wingbeat.open_project(run) as project:
                verdicts = project.verdicts()
            return verdicts and condition(verdicts) and verdicts

        return wait_until(check)

    link = serve()
    assert httpx.get(link.partition("?")[0], trust_env=False).status_code == 403
    page.goto(link)
    page.get_by_role("row", name="rise").get_by_role("link", name="Best first").click()
    expect(page.locator("#shown img")).to_have_js_property("naturalWidth", 1200)
    for key in "ynuzo":
        page.keyboard.press(key)
    page.keyboard.type("<i>Frog\n")
    expect(page.locator("#done")).to_have_text("3 answered")
    verdicts = verdicts_once(lambda verdicts: verdicts[-1].instead)
    said = [(verdict.answer, verdict.instead, verdict.author) for verdict in verdicts]
    assert said == [("yes", "", "Tester"), ("no", "", "Tester"), ("other", "<i>Frog", "Tester")]

    page.keyboard.press("d")
    page.get_by_label("Label", exact=True).fill("FALL")
    expect(page.locator("#detection-count")).to_have_text("2 detections")
    box = page.locator("#stage").bounding_box()

    def drag(first, last):
        y = box["y"] + 0.8 * box["height"]
        page.mouse.move(box["x"] + first * box["width"], y)
        page.mouse.down()
        page.mouse.move(box["x"] + last * box["width"], y, steps=3)
        page.mouse.up()

    drag(0.5, 0.25)
    drawn = verdicts_once(lambda verdicts: len(verdicts) == 4)[-1]
    assert (drawn.label, drawn.start_s) == ("fall", pytest.approx(1.5, abs=0.02))
    expect(page.locator("#labels tr")).to_have_count(1)
    expect(page.locator("#detection-count")).to_have_text("3 detections")
    drag(0.4, 0.65)
    expect(page.get_by_label("Start", exact=True)).not_to_have_value(str(drawn.start_s))
    moved = verdicts_once(lambda verdicts: verdicts[-1].start_s > 2)[-1]
    assert (moved.id, moved.start_s) == (drawn.id, pytest.approx(3, abs=0.02))
    page.get_by_role("button", name="Mark the rest").click()
    expect(page.locator(".drawn.background")).to_have_count(2)
    expect(page.locator("#remark")).to_contain_text("rejected")
    page.get_by_role("button", name="Delete").first.click()
    verdicts = verdicts_once(lambda verdicts: len(verdicts) == 5)
    assert [verdict.label for verdict in verdicts[3:]] == ["fall", "background"]

    page.goto(link)
    page.get_by_role("button", name="Retrain").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("The job was stopped")).to_be_visible()
    expect(page.get_by_role("button", name="Adopt")).to_have_count(0)


def test_the_first_page_counts_detections_and_not_answers(run, connect):
    client = connect()
    while clips := offered(client, "/", "audit", "rise"):
        for clip in clips:
            judge(client, "/", clip, "yes" if clip["span_s"][0] == 0 else "no")
    assert "12 answers" in client.get("/").text
    assert counts(client, "/", "rise") == {"found": 6, "confirmed": 6}

    first, second, third, *_ = offered(client, "/", "best", "fall")
    judge(client, "/", first, "unsure")
    judge(client, "/", second, "no")
    judge(client, "/", third, "other", instead="Cuckoo")
    assert counts(client, "/", "fall") == {"found": 4, "unsure": 1, "rejected": 2}
    assert counts(client, "/", "Cuckoo") == {"found": 1, "confirmed": 1}
    assert len(offered(client, "/", "best", "fall")) == 3

    post(client, "/download", step="export", format="csv")
    assert "Exported 11 detections" in finished(client, "/")
    exported = rows(client.get("/download").text)
    assert Counter(row["label"] for row in exported) == {"rise": 6, "fall": 4, "Cuckoo": 1}
    assert len(rows(client.get("/verdicts.csv").text)) == 15
    history = rows(client.get("/unmarked.csv?label=Cuckoo&days=1&hour=0").text)
    assert sum(row[f"y.{day}"] == "1" for row in history for day in (1, 2, 3)) == 1


def test_a_report_and_an_export_of_many_files_are_written_in_the_background(run, connect):
    client = connect()
    assert client.get("/download").status_code == 404
    post(client, "/download", step="report")
    assert "Download report.html" in finished(client, "/")
    assert "These counts are unvalidated" in client.get("/download").text
    post(client, "/download", step="export", format="clips")
    finished(client, "/")
    names = zipfile.ZipFile(io.BytesIO(client.get("/download").content)).namelist()
    assert sum(name.endswith(".wav") for name in names) == 12


def test_imported_detections_are_reviewed_without_any_model(connect, tmp_path, rng):
    first, *_ = sorted(season(tmp_path / "cards", rng).rglob("*.*"))
    (tmp_path / "results.csv").write_text(
        "Start (s),End (s),Scientific name,Common name,Confidence,File\n"
        f"0,3,Parus major,Great Tit,0.5,{first}\n3,6,Parus major,Great Tit,0.9,{first}\n"
    )
    wingbeat.import_results(tmp_path / "results.csv", tmp_path / "run", audio=tmp_path / "cards")
    client = connect()
    home = client.get("/").text
    assert "Best first" in home
    assert "Retrain<" not in home
    assert "queue/audit" not in home
    clips = offered(client, "/", "best", "Parus major_Great Tit")
    assert [(clip["score"], clip["is_offline"]) for clip in clips] == [(0.9, False), (0.5, False)]
    judge(client, "/", clips[0], "no")
    assert counts(client, "/", "Great Tit") == {"found": 1, "rejected": 1}
    assert len(offered(client, "/", "daily", "Parus major_Great Tit")) == 1


def test_an_unplugged_card_comes_last_and_still_counts(run, connect, tmp_path):
    client = connect()
    north = [clip for clip in offered(client, "/", "best", "rise") if "north" in clip["file"]]
    shutil.move(tmp_path / "cards/north", tmp_path / "elsewhere")
    clips = offered(client, "/", "best", "rise")
    assert [clip["is_offline"] for clip in clips] == [False] * 3 + [True] * 3
    assert counts(client, "/", "rise") == {"found": 6}
    recording = f"/recordings/{north[0]['recording']}/"
    assert client.get(f"{recording}clip.wav?start=0&length=1", headers=JSON).status_code == 409
    shown = client.get(recording)
    assert shown.status_code == 200
    assert "2 detections" in shown.text
    assert 'id="viewer" hidden' in shown.text


def test_a_queue_in_the_browser_goes_on_when_its_recordings_vanish(run, serve, page, tmp_path):
    page.goto(serve())
    page.get_by_role("row", name="rise").get_by_role("link", name="Best first").click()
    expect(page.locator("#shown img")).to_have_js_property("naturalWidth", 1200)
    shutil.rmtree(tmp_path / "cards")
    for _ in range(2):
        page.keyboard.press("y")
    expect(page.locator("#trouble")).to_contain_text("Its clips are skipped")
    for _ in range(4):
        page.keyboard.press("y")
    expect(page.locator("#finished")).to_be_visible()
    expect(page.locator("#offline")).to_be_visible()
    page.errors[:] = [error for error in page.errors if "409" not in error]


def test_retraining_outlasts_a_restart_and_a_rollback_names_what_waits(
    birdnet, connect, tmp_path, rng
):
    for number in range(8):
        write_wav(tmp_path / f"cards/{number}.wav", scene(rng, 9, [(4, "rise")]))
    wingbeat.scan_to_folder(tmp_path / "cards", tmp_path / "run", birdnet)
    client = connect()
    for recording in recording_pages(client, "/")[:7]:
        draw(client, recording, "background", 0, 3)
        draw(client, recording, "whistle", 4, 4.5)
    assert "Adopt retrained-1" in change_model(client, "/", "retrain")

    client = connect()
    with wingbeat.open_project(tmp_path / "run") as project:
        summary = project.now.candidate.retraining.summary
    assert escape(summary) in client.get("/").text
    assert "The project uses retrained-1" in change_model(client, "/", "adopt")
    assert counts(client, "/", "whistle") == {"found": 8, "confirmed": 7}

    write_wav(tmp_path / "cards/late.wav", scene(rng, 9, [(4, "rise")]))
    wingbeat.scan_to_folder(tmp_path / "cards", tmp_path / "run", birdnet)
    assert counts(client, "/", "whistle") == {"found": 9, "confirmed": 7}
    text = change_model(client, "/", "rollback")
    assert "The project uses birdnet" in text
    assert "1 recording (" in text
    assert "late.wav" in text
    assert counts(client, "/", "whistle") == {"found": 7, "confirmed": 7}
    assert "late.wav" not in change_model(client, "/", "scan")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
def test_a_folder_named_in_another_encoding_is_listed(run, connect, model, tmp_path):
    client = connect()
    (tmp_path / "cards/north").rename(tmp_path / "cards" / os.fsdecode(b"for\xeat"))
    wingbeat.scan_to_folder(tmp_path / "cards", run, model)
    assert "for\ufffdt" in client.get("/recordings/").text
    assert {client.get(page).status_code for page in recording_pages(client, "/")} == {200}


def test_a_project_that_no_model_has_scanned_says_so(connect, tmp_path):
    with wingbeat.open_project(tmp_path / "run", create=True):
        client = connect()
    assert "Nothing to review yet" in client.get("/").text
    assert offered(client, "/", "best", "owl") == []
    for address in ("/calibration/?label=owl", "/queue/audit/items?label=owl"):
        refusal = client.get(address, headers=JSON)
        assert "No model has scanned" in refusal.json()["detail"]
    assert "No model has scanned" in change_model(client, "/", "retrain")


def test_adopting_a_model_without_embeddings_scans_the_audio_again(run, connect):
    with wingbeat.open_project(run) as project:
        candidate = replace(wingbeat.load_model("mosquito"), name="retrained-1")
        project.store.add_model(candidate, Species(), Retraining())
    client = connect()
    text = change_model(client, "/", "adopt")
    assert "The results are now those of retrained-1" in text
    assert "Waiting to be scanned" not in text
    assert "The results are again those of" in change_model(client, "/", "rollback")
    assert counts(client, "/", "rise") == {"found": 6}
    wingbeat.adopt(run)  # as the command would, while the page is open
    text = client.get("/").text
    assert "The project uses retrained-1" in text
    assert "The results are again those of" not in text
