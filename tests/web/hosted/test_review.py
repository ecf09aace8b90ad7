"""The review pages, on a local run in a browser, and on a server's project."""

import os
import re
import sys
import urllib.error
import urllib.request

import pytest
from conftest import WINGBEAT, rows, wait_until
from playwright.sync_api import expect
from synth import scene, season, write_wav

import wingbeat
from benchmarks.live_server import message_with, numbered
from wingbeat.batch.results import RunResults
from wingbeat.web.hosted.models import Role

from .helpers import WAV, body, member, send


@pytest.fixture
def link(model, tmp_path, rng, start):
    wingbeat.scan_to_folder(season(tmp_path / "cards", rng), tmp_path / "run", model)
    server = start(
        *WINGBEAT, "review", "run", "--no-browser", "--author", "Tester", stdout=-1, text=True
    )
    server.stdout.readline()
    return server.stdout.readline().strip()


def test_a_local_review_by_keys_and_by_drawing(link, page, tmp_path):
    def standing(count):
        wait_until(
            lambda: (
                page.wait_for_timeout(20) or len(RunResults(tmp_path / "run").verdicts()) == count
            )
        )
        return RunResults(tmp_path / "run").verdicts()

    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(link.partition("?")[0])
    page.goto(link)
    page.get_by_role("row", name="rise").get_by_role("link", name="Best first").click()
    expect(page.locator("#shown img")).to_have_js_property("naturalWidth", 1200)
    for key in "ynuzo":
        page.keyboard.press(key)
    page.keyboard.type("<i>Frog\n")
    expect(page.locator("#done")).to_have_text("3 answered")
    wait_until(
        lambda: page.wait_for_timeout(20) or "Frog" in (tmp_path / "run/verdicts.csv").read_text()
    )
    said = [(v.answer, v.instead, v.author) for v in standing(3)]
    assert said == [("yes", "", "Tester"), ("no", "", "Tester"), ("other", "<i>Frog", "Tester")]

    page.keyboard.press("d")
    page.get_by_label("Label", exact=True).fill("FALL")
    box = page.locator("#stage").bounding_box()

    def drag(first, last):
        page.mouse.move(box["x"] + first * box["width"], box["y"] + 0.8 * box["height"])
        page.mouse.down()
        page.mouse.move(box["x"] + last * box["width"], box["y"] + 0.8 * box["height"], steps=3)
        page.mouse.up()

    drag(0.5, 0.25)
    assert (standing(4)[-1].label, standing(4)[-1].start_s) == (
        "fall",
        pytest.approx(1.5, abs=0.02),
    )
    expect(page.locator("#labels tr")).to_have_count(1)
    drag(0.4, 0.65)
    wait_until(lambda: standing(4)[-1].start_s == pytest.approx(3, abs=0.02))
    page.get_by_role("button", name="Mark the rest").click()
    expect(page.locator(".drawn.background")).to_have_count(2)
    page.get_by_role("button", name="Delete").first.click()
    assert [v.label for v in standing(5)[3:]] == ["fall", "background"]

    page.goto(link)
    page.get_by_role("button", name="Retrain").click()
    page.get_by_role("button", name="Adopt retrained-1").click(timeout=180_000)
    page.get_by_role("button", name="Roll back").click(timeout=60_000)
    expect(page.get_by_text("again those of model")).to_be_visible()


@pytest.fixture
def review(device, work):
    for number in range(4):
        send(device, f"2024050{number + 1}_220000.wav", numbered(WAV, number))
    work()
    return f"/projects/{device.project_id}/review/"


def answer_all(client, review, queue, answer):
    items = client.get(f"{review}queue/{queue}/items?label=mosquito").json()["items"]
    for item in items:
        assert (
            client.post(f"{review}judge", {"item": item["item"], "answer": answer}).status_code
            == 200
        )
    return items


def test_a_projects_verdicts_outlast_a_rescan_and_shape_its_exports(review, project, owner, work):
    reviewer = member(project, Role.REVIEWER)
    assert len(answer_all(reviewer, review, "daily", "no")) == 4
    owner.post(f"/projects/{project.pk}/recordings/{project.recordings.first().pk}/retry")
    work()
    assert len(reviewer.get(f"{review}queue/best/items?label=mosquito").json()["items"]) == 4
    assert {row["author"] for row in rows(body(owner.get(f"{review}verdicts.csv")).decode())} == {
        reviewer.user.username
    }
    assert (
        len(rows(body(owner.get(f"/projects/{project.pk}/detections/export?format=csv")).decode()))
        == 4
    )
    assert b"gave 4 verdict(s)" in body(owner.get(f"{review}report.html"))


def test_only_an_owner_turns_an_audit_into_a_threshold(review, project, owner):
    reviewer, page = member(project, Role.REVIEWER), f"{review}calibration/?label=mosquito"
    assert {item["score"] for item in answer_all(reviewer, review, "audit", "yes")} == {None}
    assert "Not enough evidence" in reviewer.get(page).text
    assert reviewer.post(page, {"threshold": 0.95}).status_code == 403
    assert reviewer.post(f"{review}model/retrain").status_code == 403
    assert reviewer.post(f"{review}judge", {"item": "forged", "answer": "yes"}).status_code == 400
    owner.post(page, {"threshold": 0.95})
    assert project.model.chosen_thresholds() == {"mosquito": 0.95}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
def test_a_local_review_lists_a_folder_named_in_another_encoding(link, model, tmp_path):
    (tmp_path / "cards/north").rename(tmp_path / "cards" / os.fsdecode(b"for\xeat"))
    wingbeat.scan_to_folder(tmp_path / "cards", tmp_path / "run", model)
    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
    listing = browser.open(browser.open(link).url + "recordings/").read().decode()
    assert "for\ufffdt" in listing


def test_a_project_retrains_birdnet_from_drawn_labels_and_rolls_back(birdnet, live, rng, tmp_path):
    server = live()
    device = server.add_device()
    site = server.start().log_in()
    site.headers["X-CSRFToken"], review = site.cookies["wingbeat_csrf"], "/projects/1/review/"

    def mail(number):
        write_wav(path := tmp_path / "clip.wav", scene(rng, 9, [(4, "rise")]))
        server.mail(device["address"], message_with(f"{number}.wav", path.read_bytes()))

    def take(step, words):
        site.post(f"{review}model/{step}")
        wait_until(lambda: words in site.get(review).text, 120)

    def found():
        table = site.get("/projects/1/detections/export?format=csv").text
        return [row["label"] for row in rows(table)]

    site.post("/projects/1/model/", data={"choice": "named:birdnet"})
    for number in range(8):
        mail(number)
    server.settled(device)
    pages = re.findall(r'href="(\w+/)"', site.get(f"{review}recordings/").text)
    assert len(pages) == 8
    for own in pages:
        for label, start_s, end_s in (("background", 0, 3), ("whistle", 4, 4.5)):
            drawn = {"label": label, "start_s": start_s, "end_s": end_s}
            site.post(f"{review}recordings/{own}draw", data=drawn).raise_for_status()
    take("retrain", "Adopt retrained-1")
    assert "whistle" not in found()
    take("adopt", "The project uses retrained-1")
    wait_until(lambda: found() == ["whistle"] * 8)
    take("rollback", "The project uses birdnet")
    wait_until(lambda: "whistle" not in found())
