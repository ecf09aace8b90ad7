"""Several detection sets count together, each with its own effort."""

import math
from dataclasses import replace

import pytest
from conftest import rows

import wingbeat
from wingbeat import Detection
from wingbeat.inference.species import Species
from wingbeat.models.manifest import EventRule
from wingbeat.project.detection_set import ANY_SCORE, DetectionSet, Source
from wingbeat.project.file_result import FileResult


@pytest.fixture
def call(project):
    """Another program went through the first recording, and found one of our calls too."""
    recording, (first, *_) = next(project.count())
    rule = EventRule({first.label: ANY_SCORE, "fox": ANY_SCORE})
    program = DetectionSet("other", "Other Program", rule, Source.PROGRAM)
    found = [
        Detection(first.start_s + 0.1, first.end_s + 0.1, first.label, 0.4),
        Detection(4.5, 5, "fox", math.nan),
        Detection(5.2, 5.8, first.label, 0.3),
    ]
    project.store.add_set(program)
    project.store.add_result(program, recording, FileResult(recording.file, detections=found))
    project.refresh()
    return first


def first_recordings_rows(project):
    table = project.detections()
    columns = zip(table["file"], table["label"], table["model"], table["status"], strict=True)
    return [row for file, *row in columns if file == table["file"][0]]


def test_a_call_that_two_sets_found_counts_once_as_the_models(project, call):
    assert first_recordings_rows(project) == [
        ["rise", "model", "unreviewed"],
        ["fall", "model", "unreviewed"],
        ["fox", "Other Program", "unreviewed"],
        ["rise", "Other Program", "unreviewed"],
    ]


def test_a_rejected_call_does_not_return_as_the_other_programs(project, call):
    file = project.now.recordings[0].file
    project.add_verdict(file, call.start_s, call.end_s, call.label, "no")
    project.add_verdict(file, 4.5, 5, "fox", "yes")
    assert first_recordings_rows(project) == [
        ["fall", "model", "unreviewed"],
        ["fox", "Other Program", "confirmed"],
        ["rise", "Other Program", "unreviewed"],
    ]


def test_what_the_models_species_list_hides_another_program_still_gives(project, call):
    project.store.add_set(replace(project.now.in_use, species=Species(["fall"])))
    assert first_recordings_rows(project)[0] == ["rise", "Other Program", "unreviewed"]


def test_a_threshold_cannot_remove_what_has_no_score(run, call):
    wingbeat.export(run, "csv", "out.csv", threshold=1)
    assert [(row["label"], row["score"]) for row in rows(run.parent / "out.csv")] == [("fox", "")]


def test_a_class_has_the_effort_of_the_sets_that_looked_for_it(run, call):
    wingbeat.report(run)
    rates = {row["label"]: row["detections_an_hour"] for row in rows(run / "report/species.csv")}
    assert float(rates["fox"]) == 3600 / 6
    assert float(rates["fall"]) == 6 * 3600 / 36
    wingbeat.export(run, "unmarked", "fox.csv", labels="fox")
    histories = [[row[f"y.{n}"] for n in (1, 2, 3)] for row in rows(run.parent / "fox.csv")]
    assert histories == [["1", "NA", "NA"], ["NA", "NA", "NA"]]
