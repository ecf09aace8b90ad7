import pytest

from wingbeat.core.errors import LabelError
from wingbeat.training.datasets.corpus import read_corpus

BOX = "1\t2\t{}\n"


@pytest.fixture
def corpus(tmp_path):
    def build(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        read = read_corpus(tmp_path)
        return {r.path.relative_to(tmp_path).as_posix(): r.labels for r in read.recordings}, read

    return build


def test_class_folders(corpus):
    names = ["wren/2024/a.WAV", "wren/._a.wav", "owl/b.mp3", "owl/notes.txt", "Background/c.wav"]
    labels, read = corpus(dict.fromkeys(names, "some text"))
    assert labels == {"wren/2024/a.WAV": {"wren"}, "owl/b.mp3": {"owl"}, "Background/c.wav": set()}
    assert not read.problems


def test_a_file_that_no_label_mentions_is_never_a_negative_nor_named_after_its_site(corpus):
    files = dict.fromkeys(["north/a.wav", "north/b.wav", "south/c.wav", "south/d.wav"], "")
    labels, read = corpus(files | {"north/a.txt": BOX.format("wren"), "south/d.txt": ""})
    assert labels == {"north/a.wav": {"wren"}, "south/d.wav": set()}
    assert "no labels were not used: b.wav, c.wav." in read.notes[0]


def test_class_folders_may_hold_timed_labels_too(corpus):
    files = dict.fromkeys(["great_tit/a.wav", "great_tit/b.wav", "owl/c.wav"], "")
    _, read = corpus(files | {"great_tit/a.txt": BOX.format("Great tit") * 2})
    assert [(r.labels, r.weak_labels) for r in read.recordings] == [
        ({"Great tit"}, set()),
        ({"Great tit"}, {"Great tit"}),
        ({"owl"}, {"owl"}),
    ]


def test_boxes_without_text_take_their_class_folders_name(corpus):
    labels, _ = corpus({"wren/a.wav": "", "wren/a.txt": BOX.format(""), "owl/b.wav": ""})
    assert labels == {"wren/a.wav": {"wren"}, "owl/b.wav": {"owl"}}


@pytest.mark.parametrize("name", ["a.1.txt", "a.1.wav.txt", "labels/a.1.txt", "a.1_labels.txt"])
def test_a_label_file_finds_its_recording(corpus, name):
    labels, _ = corpus({"a.1.wav": "", "a.wav": "", name: BOX.format("wren")})
    assert labels == {"a.1.wav": {"wren"}}


def test_a_bad_row_keeps_its_whole_file_out(corpus):
    table = "file,start_s,end_s,label\na.wav,1,2,wren\na.wav,4,3,wren\nb.wav,1,2,wren\n"
    labels, read = corpus({"labels.csv": table})
    assert list(labels) == ["b.wav"]
    assert "a.wav was left out" in read.problems[0]


def test_labels_without_their_audio_are_a_problem(corpus):
    _, read = corpus({"a.wav": "", "a.txt": BOX.format("x"), "lost.txt": BOX.format("x")})
    assert "lost.txt has no recording" in read.problems[0]


def test_a_folder_without_labels_says_how_to_give_them(corpus):
    with pytest.raises(LabelError, match="one folder for each class"):
        corpus({"a.wav": ""})


def test_real_raven_tables_without_a_species_column(data):
    read = read_corpus(data / "raven-tables")
    assert not read.problems
    assert [recording.labels for recording in read.recordings] == [{"call"}] * 5
