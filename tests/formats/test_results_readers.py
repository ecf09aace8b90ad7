"""Other programs' results are read as they mean them."""

import math
from dataclasses import astuple
from datetime import datetime
from pathlib import Path

import pytest

from wingbeat.core.errors import LabelError
from wingbeat.formats import result_table, result_track
from wingbeat.formats.column_choices import using_columns
from wingbeat.formats.tables import Document

TIT = "Parus major_Great Tit"
CSV = "Start (s),End (s),Scientific name,Common name,Confidence,File\n"
RAVEN = (
    "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
    "Common Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)\n"
)
KALEIDOSCOPE = "INDIR,FOLDER,IN FILE,OFFSET,DURATION,DATE,TIME,AUTO ID*,TOP1DIST,MANUAL ID\n"


def read(text, name="results.txt"):
    document = Document(Path("out", name), text)
    sheets = result_table.read(document) or result_track.read(document)
    return sheets and sheets[0]


def found(sheet):
    return {
        path.replace("\\", "/"): list(map(astuple, recording.detections))
        for path, recording in sheet.recordings.items()
    }


@pytest.mark.parametrize(
    ("text", "program"),
    [
        (CSV + "63.0,66.0,Parus major,Great Tit,0.25,D:\\x\\a.wav\n", "BirdNET-Analyzer"),
        (
            "File;Confidence;Common name;Scientific name;End (s);Start (s)\r\n"
            "D:/x/a.wav;0,25;Great Tit;Parus major;66,0;63,0\r\n",
            "BirdNET-Analyzer",
        ),
        (
            "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,common_name,confidence,lat,lon\n"
            "D:\\,x,a.wav,63,3,Parus major,Great Tit,0.25,-1,-1\n",
            "BirdNET-Analyzer",
        ),
        (
            "input,start_time,end_time,species_name,confidence\n"
            f'"D:/x/a.wav","00:01:03.00","00:01:06.00","{TIT}",0.250000\n',
            "birdnet package",
        ),
        (
            "INDIR,FOLDER,IN FILE,OFFSET,DURATION,TOP1MATCH,TOP1DIST\n"
            f"D:,x,a.wav,63,3,{TIT},0.25\n",
            "Wingbeat",
        ),
    ],
)
def test_each_table_gives_the_same_detection(text, program):
    sheet = read(text)
    assert (sheet.program, found(sheet)) == (program, {"D:/x/a.wav": [(63, 66, TIT, 0.25)]})


def test_a_combined_raven_table_is_timed_within_each_file_and_nocall_is_no_bird():
    sheet = read(
        RAVEN + "1\tSpectrogram 1\t1\t0\t3\t0\t15000\tnocall\tnocall\t1.0\t/x/a.wav\t0\n"
        "2\tSpectrogram 1\t1\t606\t609\t0\t15000\tGreat Tit\tgretit1\t0.5\t/x/b.wav\t6\n"
    )
    assert found(sheet) == {"/x/a.wav": [], "/x/b.wav": [(6, 9, "Great Tit", 0.5)]}


def test_a_raven_table_of_several_files_needs_its_offsets():
    rows = [f"1\tS\t1\t0\t3\t0\t1\tWren\tw\t0.5\t/x/{name}.wav\n" for name in "ab"]
    with pytest.raises(LabelError, match="File Offset"):
        read(RAVEN.replace("\tFile Offset (s)", "") + "".join(rows))


def test_a_track_is_of_the_recording_that_it_is_named_after():
    sheet = read("3.0\t6.0\tParus major, Great Tit\t0.8123\n", "a.1.BirdNET.results.txt")
    assert found(sheet) == {"out/a.1": [(3, 6, TIT, 0.8123)]}


@pytest.mark.parametrize(
    "text",
    [
        "1.0\t2.0\twren\n",
        "file,start,end,label\na.wav,1,2,wren\n",
        "file,start,end,label,confidence\na.wav,1,2,wren,0.5\na.wav,2,3,wren,1\n",
    ],
)
def test_a_persons_labels_are_not_results(text):
    assert read(text) is None


def test_a_column_of_files_is_never_ignored_and_the_user_can_name_it():
    with using_columns("score=p"), pytest.raises(LabelError, match="file=Clip"):
        read("Clip,start,end,label,p\nx/a.wav,1,2,wren,0.5\n")
    with using_columns("score=p,file=Clip"):
        sheet = read("Clip,start,end,label,p\nx/a.wav,1,2,wren,0.5\n")
    assert found(sheet) == {"x/a.wav": [(1, 2, "wren", 0.5)]}


def test_a_bad_row_is_named_with_its_line_and_costs_no_other():
    good = "0,3,Parus major,Great Tit,0.5,x/a.wav\n"
    bad = [
        good.replace("0,3", "x,3"),
        good.replace("0,3", "4,3"),
        good.replace("0.5", "57"),
        good.replace("0.5", "nan"),
        good.replace("Great", '"Great'),
        good.replace("x/a.wav", ""),
        good.replace(",x/", ",0.7,x/"),
        "0,3,Par\n",
    ]
    sheet = read(CSV + good.join(bad) + "\n" + CSV + good)
    lines = [int(problem.split("line ")[1].split(":")[0]) for problem in sheet.problems]
    assert lines == list(range(2, 18, 2))
    assert found(sheet) == {"x/a.wav": [(0, 3, TIT, 0.5)] * 8}


@pytest.mark.parametrize(
    ("automatic", "manual", "expected"),
    [
        ("PIPPIP", "", []),
        ("PIPPIP", "PIPPIP", [("PIPPIP", "yes", "")]),
        ("PIPPIP", "PIPPYG.", [("PIPPIP", "other", "PIPPYG")]),
        ("PIPPIP", '"PIPPYG,PIPPIP"', [("PIPPYG", "yes", ""), ("PIPPIP", "yes", "")]),
        ("PIPPIP", "Noise", [("PIPPIP", "no", "")]),
        ("PIPPIP", "PIPPIP?", [("PIPPIP", "unsure", "")]),
        ("NoID", "PIPPYG", [("PIPPYG", "yes", "")]),
        ("Noise", "Noise", []),
    ],
)
def test_kaleidoscopes_manual_id_is_a_verdict_and_its_distance_no_score(
    automatic, manual, expected
):
    sheet = read(f"{KALEIDOSCOPE}D:,x,a.wav,10,2,2024-05-01,22:00:10,{automatic},0.4,{manual}\n")
    (recording,) = sheet.recordings.values()
    assert [(said.label, said.answer, said.instead) for said in recording.answers] == expected
    scoreless = [found.label for found in recording.detections if math.isnan(found.score)]
    assert scoreless == (["PIPPIP"] if automatic == "PIPPIP" else [])
    assert recording.start == datetime(2024, 5, 1, 22)


def test_a_date_that_a_spreadsheet_made_a_number_is_read():
    sheet = read(f"{KALEIDOSCOPE}D:,x,a.wav,0,2,45413,22:00:00,PIPPIP,0.4,\n")
    assert [item.start for item in sheet.recordings.values()] == [datetime(2024, 5, 1, 22)]
