"""verdicts.csv may pass through a spreadsheet, and no answer changes unless it was meant to."""

import csv
import shutil

import pytest
from conftest import rows
from fieldwork import FIRST_FILE, answer, column, detections, exported

import wingbeat
from wingbeat.survey.queues import Queues

TIT = "Mésange à tête noire"
WARBLER = "Świerszczak"


def save(path, table, *, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(table)


def standing(run):
    with wingbeat.open_project(run) as project:
        return project.verdicts()


@pytest.fixture
def table(run, project):
    """The path of a table with names that have accents, an audit clip and an undone answer."""
    project.add_verdict(FIRST_FILE, 0, 1 / 3, TIT, "yes", author="réviseur")
    project.add_verdict(FIRST_FILE, 2.6, 3.1, WARBLER, "yes")
    answer(project, next(Queues(project).audit("fall")), "unsure")
    undone = answer(project, next(Queues(project).best("rise")), "no")
    project.withdraw_verdict(undone.id)
    return run / "verdicts.csv"


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("cp1252", ","), ("cp1252", ";"), ("utf-8-sig", ",")]
)
def test_saving_it_in_another_encoding_garbles_nothing(run, project, table, encoding, delimiter):
    before = standing(run)
    save(table, rows(table), encoding=encoding, delimiter=delimiter)
    assert standing(run) == before
    later = project.add_verdict(FIRST_FILE, 5.6, 6, "Héron", "yes")
    assert standing(run) == [*before, later]
    assert column(rows(table), "label") == [TIT, WARBLER, "fall", "rise", "rise", "Héron"]


@pytest.mark.parametrize("by", ["time", "answer", "label"])
def test_sorting_it_revives_no_undone_answer(run, project, table, by):
    before = standing(run)
    save(table, sorted(rows(table), key=lambda row: row[by], reverse=True))
    assert standing(run) == before
    later = project.add_verdict(FIRST_FILE, 5.6, 6, "Heron", "yes")
    assert standing(run) == [*before, later]
    assert column(detections(), "label").count("rise") == 6


def test_a_spreadsheets_rounding_and_dates_change_nothing(run, table):
    before = standing(run)
    shown = rows(table)
    for row in shown:
        row["end_s"] = f"{float(row['end_s']):.2f}"
        row["time"] = "04/01/2027 17:08"
    save(table, shown)
    assert standing(run) == before


def test_deleting_rows_or_the_table_loses_no_answer(run, project, table):
    before = standing(run)
    save(table, rows(table)[:-1])
    assert standing(run) == before
    table.unlink()
    assert standing(run) == before
    project.add_verdict(FIRST_FILE, 5.6, 6, "Heron", "yes")
    assert len(rows(table)) == 6


def test_a_spreadsheet_that_was_left_open_undoes_no_later_answer(run, project, table):
    shown = rows(table)
    project.withdraw_verdict(shown[0]["id"])
    project.add_verdict(FIRST_FILE, 5.6, 6, "Heron", "yes")
    before = standing(run)
    save(table, shown)
    assert standing(run) == before


def test_an_answer_that_is_corrected_in_the_table_is_believed_each_time(run, project):
    project.add_verdict(FIRST_FILE, 2.6, 3.1, "Cuckoo", "yes")
    table = run / "verdicts.csv"
    for word, count in (("no", 12), ("yes", 13)):
        shown = rows(table)
        [row for row in shown if row["label"] == "Cuckoo"][-1]["answer"] = word
        save(table, shown)
        assert len(detections()) == count
        project.add_verdict(FIRST_FILE, 5.6, 6, "Heron", "no")
        assert len(detections()) == count


def test_a_sorted_table_that_is_copied_to_a_new_run_brings_its_answers(cards, run, table, model):
    before = standing(run)
    moved = cards.rename("moved")
    again = wingbeat.scan_to_folder(moved, "again", model).folder
    save(again / "verdicts.csv", rows(table)[::-1])
    assert standing(again) == before


def test_a_rejection_survives_a_move_and_a_rescan_and_leaves_the_exports(cards, project, model):
    answer(project, next(Queues(project).best("rise")), "no")
    again = wingbeat.scan_to_folder(cards.rename("moved"), "again", model, threshold=0.3).folder
    shutil.copy("run/verdicts.csv", again)
    assert len(exported(run=again)) == len(rows(again / "detections.csv")) - 1


def test_a_line_that_a_power_cut_tore_spoils_no_other(run, table):
    before = standing(run)
    (log,) = run.glob("*/verdicts.jsonl")
    log.write_bytes(log.read_bytes() + log.read_bytes()[:50])
    with wingbeat.open_project(run) as project:
        later = project.add_verdict(FIRST_FILE, 5.6, 6, "Heron", "yes")
    assert standing(run) == [*before, later]


def test_two_people_with_the_run_open_see_each_others_answers(run, project):
    with wingbeat.open_project(run) as other:
        first = project.add_verdict(FIRST_FILE, 0, 0.4, "Cuckoo", "yes")
        second = other.add_verdict(FIRST_FILE, 5.6, 6, "cuckoo", "yes")
        assert project.verdicts() == other.verdicts() == [first, second]
    assert column(rows(run / "verdicts.csv"), "label") == ["Cuckoo", "Cuckoo"]


def test_a_band_size_with_a_thousands_mark_is_refused_and_not_read_as_one(run, project):
    answer(project, next(Queues(project).audit("rise")), "yes")
    (row,) = rows(run / "verdicts.csv")
    save(run / "verdicts.csv", [row | {"audit_band_size": "1,200"}])
    with pytest.raises(wingbeat.WingbeatError, match=r"line 2.*band size"):
        standing(run)
