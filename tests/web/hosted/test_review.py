"""The review pages and the recording page, on a server's project."""

import pytest
from conftest import rows, wait_until
from synth import scene, write_wav

from benchmarks.live_server import message_with, numbered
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
from wingbeat.web.hosted.models import Role
from wingbeat.web.hosted.startup import open_project

from .helpers import WAV, body, member, relabelled_model, send, use_model


@pytest.fixture
def review(device, work):
    """The address of the review of four recordings, with two detections in each."""
    for number in range(4):
        send(device, f"2024050{number + 1}_220000.wav", numbered(WAV, number))
    work()
    return f"/projects/{device.project_id}/review/"


@pytest.fixture
def reviewer(project):
    return member(project, Role.REVIEWER)


def answer_all(client, review, queue, answer):
    clips = offered(client, review, queue, "mosquito")
    for clip in clips:
        judge(client, review, clip, answer)
    return clips


def test_verdicts_outlast_a_rescan_and_shape_the_exports(review, project, owner, reviewer, work):
    assert len(answer_all(reviewer, review, "daily", "no")) == 4
    owner.post(f"/projects/{project.pk}/recordings/{project.recordings.first().pk}/retry")
    work()
    assert len(offered(owner, review, "best", "mosquito")) == 4
    verdicts = rows(body(owner.get(f"{review}verdicts.csv")).decode())
    assert [row["author"] for row in verdicts] == [reviewer.user.username] * 4
    export = owner.get(f"/projects/{project.pk}/detections/export?format=csv")
    assert len(rows(body(export).decode())) == 4
    assert counts(owner, review, "mosquito") == {"found": 4, "rejected": 4}
    assert b"mosquito" in body(owner.get(f"{review}report.html"))


def test_only_an_owner_turns_an_audit_into_a_threshold(review, project, owner, reviewer):
    page = f"{review}calibration/?label=mosquito"
    assert {clip["score"] for clip in answer_all(reviewer, review, "audit", "yes")} == {None}
    assert "Not enough evidence" in reviewer.get(page).text
    assert reviewer.post(page, {"threshold": 0.95}).status_code == 403
    for step in ("retrain", "adopt", "rollback", "cancel"):
        assert reviewer.post(f"{review}model/{step}").status_code == 403
    assert reviewer.post(f"{review}judge", {"item": "forged", "answer": "yes"}).status_code == 400
    owner.post(page, {"threshold": 0.95})
    assert open_project(project.pk).now.chosen == {"mosquito": 0.95}


def test_opposite_answers_are_a_dispute_until_the_two_agree(review, owner, reviewer):
    clip = offered(owner, review, "best", "mosquito")[0]
    judge(owner, review, clip, "yes")
    assert clip["id"] not in [
        other["id"] for other in offered(reviewer, review, "best", "mosquito")
    ]
    judge(reviewer, review, clip, "no")  # it was already on the reviewer's screen
    assert counts(owner, review, "mosquito") == {"found": 8, "disputed": 1}
    [disputed] = offered(reviewer, review, "disputed", "mosquito")
    assert disputed["answers"] == [
        f"{owner.user.username}: mosquito",
        f"{reviewer.user.username}: not mosquito",
    ]
    judge(reviewer, review, disputed, "yes")
    assert counts(owner, review, "mosquito") == {"found": 8, "confirmed": 1}
    assert offered(owner, review, "disputed", "mosquito") == []


def test_a_recording_deleted_while_in_a_queue_is_skipped(review, project, owner, reviewer):
    clip = offered(reviewer, review, "best", "mosquito")[0]
    stored = project.recordings.get(content_key=clip["recording"])
    owner.post(f"/projects/{project.pk}/recordings/{stored.pk}/delete")
    clips = offered(reviewer, review, "best", "mosquito")
    assert len(clips) == 6
    assert clip["recording"] not in {other["recording"] for other in clips}
    refusal = post(reviewer, f"{review}judge", item=clip["item"], answer="yes")
    assert refusal.status_code == 404
    assert "no longer in the project" in refusal.json()["detail"]
    for end in ("", "clip.wav?start=0&length=1", "picture.png?start=0&length=1"):
        assert reviewer.get(f"{review}recordings/{clip['recording']}/{end}").status_code == 404
    assert len(answer_all(reviewer, review, "best", "yes")) == 6


def test_the_recording_page_is_one_page_with_each_roles_rights(review, project, owner, reviewer):
    viewer = member(project, Role.VIEWER)
    clip = offered(reviewer, review, "best", "mosquito")[0]
    judge(reviewer, review, clip, "no")
    stored = project.recordings.get(content_key=clip["recording"])
    by_number = f"/projects/{project.pk}/recordings/{stored.pk}/"
    by_key = f"{review}recordings/{clip['recording']}/"
    draw(reviewer, by_key, "Frog", 7, 8)

    shown = reviewer.get(by_key, headers=JSON).json()
    assert shown == reviewer.get(by_number, headers=JSON).json()
    statuses = {(found["name"], found["status"]) for found in shown["detections"]}
    assert statuses == {("mosquito", "unreviewed"), ("Frog", "confirmed")}
    assert shown["remark"] == "Left out: 1 rejected detection."
    assert viewer.get(by_number, headers=JSON).json() == shown | {"labels": []}
    for end in ("picture.png?start=1&length=2", "clip.wav?start=1&length=2"):
        assert viewer.get(by_number + end).content == reviewer.get(by_key + end).content

    controls = ("labeller.js", "Scan again", "Delete this recording")
    assert viewer.get(by_key).status_code == 403
    for client, page, count in ((viewer, by_number, 0), (reviewer, by_key, 2), (owner, by_key, 3)):
        text = client.get(page).text
        assert tuple(control for control in controls if control in text) == controls[:count]


def test_what_the_model_in_use_has_not_scanned_is_named(review, project, owner, tmp_path):
    use_model(owner, project, relabelled_model(tmp_path, "whine"), rescan="")
    text = owner.get(review).text
    assert "4 recordings (20240501_220000.wav" in text
    assert counts(owner, review, "whine") == {}
    page = recording_pages(owner, review)[0]
    assert "has not scanned this recording" in owner.get(page).text
    assert owner.get(f"{page}picture.png?start=0&length=1").status_code == 200


def test_a_project_with_no_recordings_has_every_page(project, owner):
    review = f"/projects/{project.pk}/review/"
    assert "Nothing to review yet" in owner.get(review).text
    for page in ("recordings/", "verdicts.csv", "calibration/?label=mosquito", "queue/best/"):
        assert owner.get(review + page).status_code == 200
    for queue in ("best", "daily", "learn", "audit", "disputed"):
        assert offered(owner, review, queue, "mosquito") == []


def test_a_project_retrains_birdnet_from_drawn_labels_and_rolls_back(birdnet, live, rng, tmp_path):
    server = live()
    device = server.add_device()
    site = server.start().log_in()
    site.headers["X-CSRFToken"] = site.cookies["wingbeat_csrf"]
    review = "/projects/1/review/"

    def whistle_count():
        table = site.get("/projects/1/detections/export?format=csv").text
        return sum(row["label"] == "whistle" for row in rows(table))

    site.post("/projects/1/model/", data={"choice": "named:birdnet"})
    for number in range(8):
        path = write_wav(tmp_path / "clip.wav", scene(rng, 9, [(4, "rise")]))
        server.mail(device["address"], message_with(f"{number}.wav", path.read_bytes()))
    server.settled(device)
    pages = recording_pages(site, review)
    assert len(pages) == 8
    for page in pages[:7]:
        draw(site, page, "background", 0, 3)
        draw(site, page, "whistle", 4, 4.5)
    assert "Adopt retrained-1" in change_model(site, review, "retrain")
    assert whistle_count() == 7
    assert "The project uses retrained-1" in change_model(site, review, "adopt")
    wait_until(lambda: whistle_count() == 8)
    assert "The project uses birdnet" in change_model(site, review, "rollback")
    wait_until(lambda: whistle_count() == 7)
    post(site, f"{review}download", step="export", format="csv")
    finished(site, review)
    assert [row["label"] for row in rows(site.get(f"{review}download").text)].count("whistle") == 7
