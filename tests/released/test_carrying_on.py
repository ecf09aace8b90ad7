"""Work goes on in run folders of b0fcbbb as if nothing had changed."""

import shutil
from collections import Counter
from pathlib import Path

import fsspec
import pytest
from conftest import rows

import wingbeat

from .stored import EXPORTS, assert_only_people_add, read_json

pytestmark = pytest.mark.filterwarnings("ignore::wingbeat.WingbeatWarning")

SEASON = "runs/season"
ADOPTED = "runs/adopted"


def scan_season(*paths):
    options = {"threshold": 0.4, "species": ["rise", "fall"], "deployments": "sites.csv"}
    return wingbeat.scan_to_folder(paths, SEASON, "models/wavelet.wingbeat", **options)


def detections(run):
    with wingbeat.open_project(run) as project:
        return project.detections()


def recordings(run):
    with wingbeat.open_project(run) as project:
        return project.recordings()


def outcomes(table):
    return Counter((Path(row["file"]).name, row["outcome"], row["site"]) for row in rows(table))


def test_the_same_scan_again_changes_nothing(survey):
    before = detections(SEASON)
    assert scan_season("cards", "E").scanned == 0
    assert detections(SEASON) == before
    released = outcomes(survey / "expected/season/recordings.csv")
    assert outcomes(survey / SEASON / "recordings.csv") == released


def test_another_card_is_added_at_its_site(survey):
    before = recordings(SEASON)
    assert scan_season("late").scanned == 2
    after = recordings(SEASON)
    assert Counter(after["site"]) - Counter(before["site"]) == {"Marsh": 2}
    assert set(before["key"]) < set(after["key"])


def test_the_first_of_two_cards_at_one_path_is_known_again(survey):
    before = detections(SEASON)
    shutil.rmtree("E")
    shutil.copytree("drawer/heath", "E")
    scan_season("E")
    assert detections(SEASON) == before
    table = recordings(SEASON)
    offline = Counter(zip(table["site"], table["is_offline"], strict=True))
    assert offline["Heath", False] == offline["Ridge", True] == 2


def test_moved_cards_are_found_again_with_their_verdicts(unplugged):
    before = detections(SEASON)
    scan_season("cards", "E")
    assert detections(SEASON) == before
    wingbeat.export(SEASON, "clips", "clips", labels="Cuckoo")
    assert len(list(Path("clips").rglob("*.wav"))) == 1


def test_a_file_renamed_to_mend_its_clock_keeps_its_verdicts(survey):
    Path("cards/pond/20240501_210000.WAV").rename("cards/pond/20240501_220000.WAV")
    scan_season("cards")
    table = detections(SEASON)
    times = [
        time for time, label in zip(table["time"], table["label"], strict=True) if label == "Cuckoo"
    ]
    assert times == ["2024-05-01T22:00:03.600+02:00"]
    assert len(recordings(SEASON)["key"]) == 27


@pytest.mark.parametrize(
    ("run", "table", "options"),
    [
        (SEASON, "sites.csv", {"model": "models/wavelet.wingbeat", "threshold": 0.4}),
        (ADOPTED, "cards/deployments.csv", {"model": "models/head.wingbeat"}),
    ],
)
def test_a_mended_deployments_table_is_heeded(survey, run, table, options):
    before = recordings(run)["site"]
    Path(table).write_bytes(Path(table).read_bytes().replace(b"Wood,", b"Forest,"))
    assert wingbeat.scan_to_folder("cards", run, **options).scanned == 0
    assert recordings(run)["site"] == [site.replace("Wood", "Forest") for site in before]


def test_an_unfinished_scan_ends_as_an_unbroken_one(survey):
    memory = fsspec.filesystem("memory")
    for path in Path("cards/marsh").glob("*00.WAV"):
        memory.pipe(f"/{path.as_posix()}", path.read_bytes())
    try:
        for run in ("runs/unfinished", "runs/unbroken"):
            wingbeat.scan_to_folder("memory://cards", run, "models/nb-mfcc.wingbeat")
    finally:
        memory.rm("/cards", recursive=True)
    for table in ("detections.csv", "recordings.csv"):
        assert rows(Path("runs/unfinished", table)) == rows(Path("runs/unbroken", table)) != []


def test_old_verdicts_stand_beside_new_ones_and_can_be_withdrawn(survey):
    answers = read_json(survey / "expected/season/answers.json")
    withdrawn = answers["kinds"]["other"]
    with wingbeat.open_project(SEASON) as project:
        new = project.add_verdict("cards/pond/undated.wav", 0, 1, "Nightjar", "yes")
        project.withdraw_verdict(withdrawn)
        project.set_threshold("fall", 0.5)
    with wingbeat.open_project(SEASON) as project:
        kept = [verdict["id"] for verdict in answers["verdicts"] if verdict["id"] != withdrawn]
        assert [verdict.id for verdict in project.verdicts()] == [*kept, new.id]
        assert project.now.chosen == {"rise": 0.7, "fall": 0.5}
        assert set(project.detections()["label"]) == {
            "rise",
            "fall",
            "low",
            "Grünspecht",
            "Nightjar",
        }


def test_verdicts_copied_into_a_new_run_are_taken_along(survey):
    wingbeat.scan_to_folder("cards", "runs/new", "models/head.wingbeat")
    shutil.copy(f"{ADOPTED}/verdicts.csv", "runs/new")
    answers = read_json(survey / "expected/adopted-back-2/answers.json")
    verdicts = [v for v in answers["verdicts"] if not v["file"].startswith("late")]
    wingbeat.export("runs/new", "csv", "today.csv")
    released = rows(survey / "expected/adopted-back-2/csv.csv")
    assert assert_only_people_add(rows(Path("today.csv")), released, verdicts)


def test_the_usual_scan_carries_on_with_the_adopted_model(survey):
    before = detections(ADOPTED)
    assert wingbeat.scan_to_folder("cards", ADOPTED, "models/head.wingbeat").scanned == 0
    assert detections(ADOPTED) == before


def test_rolling_back_and_adopting_again_gives_everything_back(unplugged):
    before = detections(ADOPTED)
    assert [wingbeat.roll_back(ADOPTED) for _ in range(2)] == ["retrained-1", "head"]
    with pytest.raises(wingbeat.WingbeatError, match="nothing to go back to"):
        wingbeat.roll_back(ADOPTED)
    assert wingbeat.adopt(ADOPTED) == "retrained-2"
    assert detections(ADOPTED) == before


def test_a_third_model_is_trained_and_scores_the_old_embeddings(survey, monkeypatch):
    monkeypatch.setenv("WINGBEAT_HOME", "home")
    wingbeat.pull_model("backbone/tinynet.toml")
    assert wingbeat.retrain(ADOPTED).model.name == "retrained-3"
    for card in ("cards", "late"):
        shutil.rmtree(card)
    assert wingbeat.adopt(ADOPTED) == "retrained-3"
    assert recordings(ADOPTED)["outcome"] == ["read"] * 24
    assert wingbeat.roll_back(ADOPTED) == "retrained-2"


def test_a_rescored_run_still_reaches_the_embeddings_of_the_first(unplugged):
    wingbeat.rescore("runs/rescored", "models/head.wingbeat", "runs/again")
    released = rows(unplugged / "expected/adopted-back-2/detections.csv")
    assert rows(Path("runs/again/detections.csv")) == released


@pytest.mark.parametrize("kind", ["csv", "darwin-core", "raven", "unmarked", "clips"])
def test_an_export_replaces_the_old_one_and_loses_no_file(survey, kind):
    before = {path: path.read_bytes() for path in Path("exports").rglob("*.*")}
    with wingbeat.open_project(SEASON) as project:
        project.add_verdict("cards/wood/20240504_040000.WAV", 14, 15, "fall", "yes")
    wingbeat.export(SEASON, kind, EXPORTS[kind])
    after = {path: path.read_bytes() for path in Path("exports").rglob("*.*")}
    assert len(after) >= len(before)
    # The tables of the two cards at one path now have a folder each.
    assert all(path.parent.match("raven/E/DATA") for path in before.keys() - after.keys())
    assert before != after


def test_old_clips_stay_when_another_class_is_exported_beside_them(survey):
    before = rows(Path("exports/clips/clips.csv"))
    wingbeat.export(SEASON, "clips", "exports/clips", labels="Cuckoo")
    listed = [row["clip"] for row in rows(Path("exports/clips/clips.csv"))]
    assert listed[:-1] == [row["clip"] for row in before]
    assert all(Path("exports/clips", clip).exists() for clip in listed)


def test_an_old_export_that_someone_changed_is_not_replaced(survey):
    with Path(EXPORTS["csv"]).open("a") as table:
        table.write("checked by ear\n")
    with pytest.raises(wingbeat.WingbeatError, match="someone's work"):
        wingbeat.export(SEASON, "csv", EXPORTS["csv"])


@pytest.mark.parametrize("cards", ["survey", "unplugged"])
def test_the_report_is_written_over_the_old_one(cards, request):
    page = request.getfixturevalue(cards) / SEASON / "report/report.html"
    assert "Cuckoo" not in page.read_text("utf-8")
    assert wingbeat.report(SEASON).samefile(page)
    assert "Cuckoo" in page.read_text("utf-8")
