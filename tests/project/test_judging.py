"""What verdicts make of detections, at the edges."""

from itertools import count

import pytest
from fieldwork import count_calls

from wingbeat.core.events import BACKGROUND, Detection
from wingbeat.core.verdicts import Verdict, standing
from wingbeat.project.judging import RecordingVerdicts

NUMBERS = count()
OWL = Detection(10, 16, "owl", 0.9)


def said(answer, start_s=10, end_s=16, label="owl", *, by="first", instead="", id=None):
    id = id or f"v{next(NUMBERS)}"
    return Verdict(id, "r", "a.wav", start_s, end_s, label, answer, by, "", instead)


def judged(verdicts, detections=(OWL,), stored=()):
    found = RecordingVerdicts(standing(verdicts)).judge(detections, stored)
    return [(item.start_s, item.end_s, item.label, item.score, item.status) for item in found]


ONE_DETECTION = {
    "nothing said": ([], "unreviewed"),
    "yes": ([said("yes")], "confirmed"),
    "drawn over it": ([said("drawn", 9, 17)], "confirmed"),
    "yes to a small part": ([said("yes", 11, 11.2)], "confirmed"),
    "yes with moved edges": ([said("yes", 13, 19)], "confirmed"),
    "no": ([said("no")], "rejected"),
    "no to a far longer stretch": ([said("no", 0, 600)], "rejected"),
    "no to one half": ([said("no", 10, 13)], "unreviewed"),
    "no to one half, twice": ([said("no", 10, 13), said("no", 10, 13, by="second")], "unreviewed"),
    "no to both halves": ([said("no", 10, 13), said("no", 13, 16, by="second")], "rejected"),
    "no to what only touches it": ([said("no", 4, 10), said("no", 16, 22)], "unreviewed"),
    "no to another class": ([said("no", label="wren")], "unreviewed"),
    "yes to one half, no to the other": ([said("yes", 10, 13), said("no", 13, 16)], "confirmed"),
    "the same by two people": ([said("yes", 10, 13), said("no", 13, 16, by="second")], "confirmed"),
    "marked as background": ([said("drawn", 0, 60, BACKGROUND)], "rejected"),
    "confirmed, in background": ([said("yes"), said("drawn", 0, 60, BACKGROUND)], "confirmed"),
    "unsure": ([said("unsure")], "unsure"),
    "unsure, and another's yes": ([said("unsure"), said("yes", by="second")], "confirmed"),
    "unsure, and another's no": ([said("unsure"), said("no", by="second")], "rejected"),
    "yes, then no": ([said("yes"), said("no")], "rejected"),
    "no, then yes": ([said("no"), said("yes")], "confirmed"),
    "yes, then unsure": ([said("yes"), said("unsure")], "unsure"),
    "yes, no, yes": ([said("yes"), said("no"), said("yes")], "confirmed"),
    "yes, then no to a part": ([said("yes"), said("no", 10, 12)], "confirmed"),
    "yes, then no to both halves": (
        [said("yes"), said("no", 10, 13), said("no", 13, 16)],
        "rejected",
    ),
    "another species, then yes": ([said("other", instead="wren"), said("yes")], "confirmed"),
    "yes, and another's no": ([said("yes"), said("no", by="second")], "disputed"),
    "no, and another's yes": ([said("no"), said("yes", by="second")], "disputed"),
    "two against one": (
        [said("yes"), said("yes", by="second"), said("no", by="third")],
        "disputed",
    ),
    "a dispute that one gave up": (
        [said("yes"), said("no", by="second"), said("yes", by="second")],
        "confirmed",
    ),
    "withdrawn": ([said("no", id="same"), said("withdrawn", id="same")], "unreviewed"),
    "withdrawn, out of order": (
        [said("withdrawn", id="same"), said("no", id="same")],
        "unreviewed",
    ),
    "a correction withdrawn": (
        [said("yes"), said("no", id="same"), said("withdrawn", id="same")],
        "confirmed",
    ),
}


@pytest.mark.parametrize(("verdicts", "status"), ONE_DETECTION.values(), ids=ONE_DETECTION)
def test_the_status_of_one_detection(verdicts, status):
    assert judged(verdicts) == [(10, 16, "owl", 0.9, status)]


def test_a_yes_beside_a_detection_is_a_call_of_its_own():
    assert judged([said("yes", 15.5, 19)]) == [
        (10, 16, "owl", 0.9, "unreviewed"),
        (15.5, 19, "owl", None, "confirmed"),
    ]


def test_another_species_rejects_the_first_and_counts_itself():
    assert judged([said("other", instead="wren")]) == [
        (10, 16, "owl", 0.9, "rejected"),
        (10, 16, "wren", None, "confirmed"),
    ]


def test_another_species_that_the_model_found_too_counts_once():
    wren = Detection(11, 15, "wren", 0.8)
    assert judged([said("other", instead="wren")], [OWL, wren])[1:] == [
        (11, 15, "wren", 0.8, "confirmed")
    ]


def test_a_species_that_one_has_since_named_otherwise_does_not_count():
    verdicts = [said("other", instead="wren"), said("other", instead="robin")]
    assert [row[2:] for row in judged(verdicts)] == [
        ("owl", 0.9, "rejected"),
        ("robin", None, "confirmed"),
    ]


def test_one_persons_yes_and_anothers_other_species_are_both_disputed():
    verdicts = [said("yes"), said("other", instead="wren", by="second")]
    assert [row[2:] for row in judged(verdicts)] == [
        ("owl", 0.9, "disputed"),
        ("wren", None, "disputed"),
    ]


def test_a_call_that_two_people_drew_counts_once_and_two_calls_twice():
    verdicts = [said("drawn", 1, 2), said("drawn", 1.2, 2.1, by="second"), said("drawn", 2.1, 3)]
    assert [row[:2] for row in judged(verdicts, [])] == [(1, 2.1), (2.1, 3)]


def test_a_drawn_call_can_be_disputed_or_taken_back():
    assert judged([said("drawn"), said("no", by="second")], [])[0][-1] == "disputed"
    assert judged([said("drawn"), said("no")], []) == []


def test_no_unsure_and_background_add_nothing():
    assert judged([said("no"), said("unsure", 1, 2), said("drawn", 3, 4, BACKGROUND)], []) == []


def test_a_confirmed_detection_that_a_threshold_passed_over_keeps_its_score_and_counts_once():
    expected = [(10, 16, "owl", 0.9, "confirmed")]
    assert judged([said("yes", 12, 15)], [], stored=[OWL]) == expected
    assert judged([said("yes", 12, 15)], [OWL], stored=[OWL]) == expected
    assert judged([said("unsure")], [], stored=[OWL]) == []


def test_a_higher_threshold_does_not_change_how_many_confirmed_calls_there_are():
    calls = [Detection(0.2, 0.8, "owl", 0.9), Detection(2, 2.6, "owl", 0.6)]
    at_first = judged([said("yes", 0, 3)], calls, stored=calls)
    assert [row[-1] for row in at_first] == ["confirmed"] * 2
    assert judged([said("yes", 0, 3)], calls[:1], stored=calls) == at_first
    assert judged([said("yes", 0, 3)], [], stored=calls) == at_first


def test_an_answer_on_all_that_is_played_of_a_long_detection_settles_it():
    long = [Detection(0, 300, "owl", 0.9)]
    assert judged([said("no", 0, 12)], long)[0][-1] == "rejected"
    assert judged([said("no", 0, 3)], long)[0][-1] == "unreviewed"
    assert judged([said("yes", 0, 12)], long) == [(0, 300, "owl", 0.9, "confirmed")]


def test_only_decided_answers_that_stand_unopposed_are_learnt_from():
    kept = [said("no", 0, 1), said("other", 2, 3, instead="wren"), said("drawn", 4, 5, BACKGROUND)]
    replaced = said("yes", 0, 1)
    doubtful = [said("yes"), said("no", by="second"), said("unsure", 6, 7)]
    assert RecordingVerdicts([replaced, *kept, *doubtful]).settled() == kept


@pytest.mark.parametrize("whole_day", [[], [said("no", 0, 86400, by="second")]], ids=["", "long"])
def test_the_cost_grows_in_step_with_the_verdicts_on_one_recording(whole_day):
    def calls_for(number):
        starts_s = range(0, 4 * number, 4)
        verdicts = [*whole_day, *(said("yes", start_s, start_s + 3) for start_s in starts_s)]
        detections = [Detection(start_s, start_s + 3, "owl", 0.9) for start_s in starts_s]
        assert len(judged(verdicts, detections, detections)) == number
        return count_calls(lambda: judged(verdicts, detections, detections))

    assert calls_for(1000) < 5 * calls_for(250)  # the square would be 16 times
