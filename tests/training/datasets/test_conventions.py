"""Labels as other tools' users write them, and results that are no labels."""

from pathlib import Path

import pytest

from wingbeat.core.errors import LabelError
from wingbeat.training.datasets.corpus import UNNAMED, read_corpus

pytestmark = pytest.mark.usefixtures("here")

RAVEN = "Selection\tView\tBegin Time (s)\tEnd Time (s)"
BIRDNET_RAVEN = f"{RAVEN}\tCommon Name\tSpecies Code\tConfidence\n"
EXPORT = "file,start_s,end_s,label,score,site,time,model,status\n"
RESULTS = {
    "a.BirdNET.selection.table.txt": BIRDNET_RAVEN + "1\tS\t0\t3\tWren\twinwre4\t0.9134\n",
    "a.empty.txt": BIRDNET_RAVEN + "1\tS\t0\t3\tnocall\tnocall\t1.0\n",
    "a.txt": "0.0\t3.0\tTroglodytes troglodytes, Wren\t0.9134\n",
    "a.resaved.txt": '"0"\t"3"\t"Wren"\t"9.134E-01"\r',
    "a.titled.txt": "Marsh\t\t\t\n\t\t\t\n0\t3\tWren\t0.9134\n",
    "a_labels.txt": "0.0\t3.0\twren (0.91)\n",
    "a.BirdNET.results.txt": "",
    "a.Wingbeat.txt": "",
    "a.BirdNET.results.csv": "Start (s),End (s),Scientific name,Common name,Confidence,File\n"
    "0,3,Troglodytes troglodytes,Wren,0.9134,a.wav\n",
    "a.csv": "file,start_s,end_s,label,score\na.wav,0,3,wren,1.0\n",
    "export.csv": EXPORT + "a.wav,0,3,wren,0.9134,,,birdnet,unreviewed\n",
    "id.csv": "IN FILE,OFFSET,DURATION,AUTO ID*,MANUAL ID\na.wav,0,3,PIPPIP,\n",
}


def write(files):
    for name, text in files.items():
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).write_text(text)


def read(files, data="data"):
    write(files)
    corpus = read_corpus(data)
    labels = {recording.path.stem: recording.labels for recording in corpus.recordings}
    return labels, " ".join(corpus.notes + corpus.problems)


def folders(*names):
    return read({f"{name}/{index}.wav": "" for index, name in enumerate(names)})


def cells(*labels):
    rows = [f"{index}.wav\t{label}\n" for index, label in enumerate(labels)]
    return read({"labels.csv": "".join(["file\tlabel\n", *rows])})


def test_a_birdnet_analyzer_training_folder():
    labels, said = folders("wren", "dove", "wren,dove", "-wren", "Noise", "other", "SILENCE")
    expected = [{"wren"}, {"dove"}, {"wren", "dove"}, set(), set(), set(), set()]
    assert [labels[str(index)] for index in range(7)] == expected
    assert "background, as BirdNET-Analyzer means them: '-wren', 'Noise', 'SILENCE'" in said
    assert "several classes: 'wren,dove'" in said


def test_noise_is_a_class_if_there_is_no_other():
    labels, said = folders("noise", "background")
    assert labels == {"0": {"noise"}, "1": set()}
    assert "a class to detect: 'noise'" in said


def test_a_noise_folder_is_background_beside_sites_with_timed_labels():
    labels, _ = read({"north/a.wav": "", "north/a.txt": "1\t2\twren\n", "Noise/b.wav": ""})
    assert labels == {"a": {"wren"}, "b": set()}


@pytest.mark.parametrize(
    ("label", "meant", "note"),
    [
        ("fish,frog", {"fish", "frog"}, "several classes"),
        ("Frog; fish", {"fish", "frog"}, "several classes"),
        ("fish,toad", {"fish", "toad"}, "several classes"),
        ("fish,-frog", {"fish"}, "several classes"),
        ("-frog", set(), "is absent"),
        ("Tit, Great", {"Tit, Great"}, "one class"),
        ("Tit,Great", {"Tit,Great"}, "one class"),
        ("frog, juvenile", {"frog, juvenile"}, "one class"),
        ("fish/frog", {"fish/frog"}, "one class"),
        ("noise", {"noise"}, "a class to detect"),
        ("fish?", None, "doubtful"),
        ("toad (?)", None, "doubtful"),
    ],
)
def test_what_a_cell_is_taken_for_is_said(label, meant, note):
    labels, said = cells("fish", "frog", "frog", label)
    assert labels.get("3") == meant
    assert note in said
    assert repr(label) in said


def test_a_file_that_is_unknown_throughout_is_not_background():
    labels, said = cells("fish", "?")
    assert labels == {"0": {"fish"}}
    assert "not used: 1.wav" in said


def test_a_doubtful_box_is_ignored():
    write({"a.wav": "", "a.txt": "1\t2\tfish\n3\t4\tfish?\n"})
    [recording] = read_corpus("data").recordings
    assert (recording.labels, recording.spans_s(UNNAMED)) == ({"fish"}, [(3, 4)])


def test_a_name_without_its_extension_finds_its_only_recording():
    audio = dict.fromkeys(["a.1.WAV", "b.wav", "b.flac"], "")
    labels, said = read(audio | {"labels.csv": "file,label\na.1,wren\nb,wren\n"})
    assert labels == {"a.1": {"wren"}}
    assert "line 3: b has no extension, and could be b.flac or b.wav" in said


@pytest.mark.parametrize("name", RESULTS)
def test_a_models_results_are_never_labels(name):
    write({"a.wav": "", name: RESULTS[name]})
    for data in ("data", Path("data", name)):
        with pytest.raises(LabelError, match=f"{name}.*'wingbeat import'"):
            read_corpus(data)
    labels, said = read({"b.wav": "", "b.txt": "1\t2\towl\n"})
    assert labels == {"b": {"owl"}}
    assert f"{name}. Bring them in with 'wingbeat import'" in said


@pytest.mark.parametrize("grade", ["3", "0.75", "high", ""])
def test_a_persons_grades_are_not_scores(grade):
    table = f"{RAVEN}\tSpecies\tConfidence\n1\tS\t0\t3\twren\t{grade}\n"
    assert read({"a.wav": "", "a.txt": table})[0] == {"a": {"wren"}}


@pytest.mark.parametrize(
    "table",
    [
        EXPORT + "a.wav,1,2,wren,0.9134,,,m,confirmed\na.wav,0,3,owl,0.7,,,m,unreviewed\n"
        "b.wav,0,3,owl,0.7,,,m,unsure\n",
        "INDIR,FOLDER,IN FILE,OFFSET,DURATION,AUTO ID*,MANUAL ID\nD:\\x,,a.wav,1,1,owl,wren\n"
        "D:\\x,,a.wav,0,3,owl,\nD:\\x,,b.wav,0,3,owl,\n",
    ],
)
def test_a_models_rows_among_a_persons_are_neither_labels_nor_background(table):
    write({"a.wav": "", "b.wav": "", "t.csv": table})
    corpus = read_corpus("data/t.csv")
    [recording] = corpus.recordings
    assert (recording.path, recording.labels) == (Path("data/a.wav"), {"wren"})
    assert recording.spans_s(UNNAMED) == [(0, 1), (2, 3)]
    assert "Left out 2 other rows" in corpus.notes[0]


def test_a_table_shaped_like_a_scored_track_is_a_persons():
    table = "start\tend\tlabel\tdistance\n1\t2\twren\t0.51\n"
    assert read({"a.wav": "", "a.tsv": table})[0] == {"a": {"wren"}}


def test_kaleidoscopes_noise_is_background():
    table = "IN FILE,OFFSET,DURATION,MANUAL ID\na.wav,0,1,PIPPYG\nb.wav,0,1,Noise\n"
    labels, said = read({"a.wav": "", "b.wav": "", "id.csv": table})
    assert labels == {"a": {"PIPPYG"}, "b": set()}
    assert "'Noise' was taken as 'background'" in said
