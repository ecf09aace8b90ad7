import pytest

from wingbeat.core.errors import LabelError
from wingbeat.formats.column_choices import using_columns
from wingbeat.formats.labels import read_sheet


@pytest.fixture
def read(tmp_path):
    def read(text, columns=None, name="labels.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        with using_columns(columns):
            return read_sheet(tmp_path / name).annotations

    return read


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("offset,duration", "0.5,0.25"),
        ("t_min,t_max", "0.5,0.75"),
        ("min_t,max_t", "0.5,0.75"),
        ("time_start,time_end", "0.5,0.75"),
        ("callStart,callEnd", "0.5,0.75"),
        ("Onset [sec],Offset [sec]", "0.5,0.75"),
        ("Start of call (s),Call duration (ms)", "0.5,250"),
        ("start_ms,end_ms", "500,750"),
    ],
)
def test_times_are_found_under_many_headings(read, headings, cells):
    (label,) = read(f"filename,{headings},species\na.wav,{cells},wren\n")
    assert label.span_s == (0.5, 0.75)


@pytest.mark.parametrize(
    ("headings", "rows"),
    [
        ("start_sample,end_sample", ["8000,9000"]),
        ("Début,Fin", ["1,2"]),
        ("offset,notes", ["1.5,"]),
        ("time,duration", ["1.5,2"]),
        ("timestamp,notes", ["00:05,", "00:09,"]),
        ("alku,loppu", ["1,2", "3,4"]),
        ("x1,x2", ["1.5,2.5"]),
        ("time,duration", ["00:05,2"]),
    ],
)
def test_timed_labels_never_become_whole_file_ones(read, headings, rows):
    text = f"file,label,{headings}\n" + "".join(f"a.wav,wren,{row}\n" for row in rows)
    with pytest.raises(LabelError, match=f"may have times under '{headings.split(',')[0]}'"):
        read(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Aufnahme,label,start,end\na.wav,wren,1,2", "file=Aufnahme"),
        ("file,label,start,offset,duration\na.wav,wren,61,1,2", "at 'start' or at 'offset'"),
    ],
)
def test_a_column_in_doubt_is_named(read, text, cause):
    with pytest.raises(LabelError, match=cause):
        read(text)


def test_a_recordings_own_time_and_length_are_no_times_of_labels(read):
    labels = read("id,file,label,time,length\n1,a.wav,wren,05:30,60\n2,a.wav,wren,05:30,60\n")
    assert {label.span_s for label in labels} == {None}


@pytest.mark.parametrize(
    "columns",
    [
        {"start": "alku", "end": "loppu", "label": "laji"},
        "start=Alku, end_s=loppu,species=laji",
        ["alku=start", "loppu=end", "laji=label"],
    ],
)
def test_the_user_may_say_what_is_what(read, columns):
    (label,) = read("file,category,laji,alku,loppu\na.wav,bird,wren,1,2\n", columns)
    assert (label.span_s, label.label) == ((1, 2), "wren")


def test_an_ignored_column_raises_no_doubt(read):
    (label,) = read("file,label,offset\na.wav,wren,3\n", {"ignore": ["offset"]})
    assert label.span_s is None


def test_a_choice_that_fits_nothing_is_named(read, caplog):
    read("file,label\na.wav,wren\n", "group=Plot")
    assert "group=Plot fitted no table" in caplog.text
    with pytest.raises(LabelError, match="MEANING=HEADING"):
        read("file,label\na.wav,wren\n", "Plot")


def test_columns_are_said_once_for_tables_that_look_alike(read, caplog):
    for name in ("a.csv", "b.csv"):
        read("file,Species,Weather\na.wav,wren,dry\n", name=name)
    (message,) = caplog.messages
    assert message.endswith(
        "a.csv: used the columns 'file', 'Species' as label; ignored 'Weather'."
    )


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("f_min,f_max", "1200,3500.5"),
        ("Low (kHz),High (kHz)", '"1,200",3.5005'),
        ("low,high", '"1,200",3500.5'),
        ("low,high", "1.2 kHz,3500.5 Hz"),
    ],
)
def test_a_band_is_read_in_hertz(read, headings, cells):
    (label,) = read(f"file,label,start,end,{headings}\na.wav,wren,1,2,{cells}\n")
    assert (label.low_hz, label.high_hz) == pytest.approx((1200, 3500.5))


def test_a_doubtful_band_edge_is_named_and_costs_no_label(read, caplog):
    (label,) = read("file;label;start;end;low;high\na.wav;wren;1;2;1,200;NA\n")
    assert label.low_hz is None
    assert "line 2: '1,200' could be a decimal or thousands" in caplog.text


def test_other_times_with_a_point_settle_a_comma(read):
    _, late = read('file,label,start,end\na.wav,wren,0.5,2\na.wav,wren,"1,200","1,203"\n')
    assert late.span_s == (1200, 1203)
