import pytest

from wingbeat.core.errors import Cause, LabelError, WingbeatWarning
from wingbeat.formats.text import read_text


@pytest.mark.filterwarnings("ignore:.*is not UTF-8")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "Müritz", "47°30'N\n", "file;label\r\na.wav;Zaunkönig\r\n"])
def test_short_text_is_read_right_in_each_encoding(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.txt") == text


def test_utf_8_in_mixed_scripts_is_never_taken_for_another_encoding(tmp_path):
    text = "file,label\na.wav,惑崔扣槽惑崔扣槽\na.wav,Grive à dos\n"
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_a_table_past_the_row_limit_is_refused(tmp_path, ending):
    (tmp_path / "a.csv").write_bytes((b"a,b" + ending) * 2_000_001)
    with pytest.raises(LabelError, match="over 2,000,000 rows"):
        read_text(tmp_path / "a.csv")


def test_a_missing_table_is_unreachable(tmp_path):
    with pytest.raises(LabelError, match="cannot be read") as caught:
        read_text(tmp_path / "gone.csv")
    assert caught.value.cause is Cause.UNREACHABLE


@pytest.mark.parametrize(("word", "encoding"), [("pěnkava", "cp1250"), ("ウグイス", "cp932")])
def test_a_guessed_encoding_is_said(tmp_path, caplog, word, encoding):
    (tmp_path / "a.csv").write_bytes(word.encode(encoding))
    with pytest.warns(WingbeatWarning, match="save it as CSV UTF-8"):
        assert repr(read_text(tmp_path / "a.csv")) in caplog.text


def test_only_the_first_files_that_are_not_utf_8_are_named(tmp_path, caplog):
    for number in [0, *range(15)]:
        (tmp_path / f"{number}.txt").write_text("wren", encoding="utf-16")
        read_text(tmp_path / f"{number}.txt")
    assert len(caplog.messages) == 11
    assert caplog.messages[-1] == f"More files in {tmp_path} are not UTF-8."


@pytest.mark.parametrize("content", [b"wren", "\ufeffpěnkava".encode()])
def test_nothing_is_said_of_utf_8(tmp_path, caplog, content):
    (tmp_path / "a.csv").write_bytes(content)
    read_text(tmp_path / "a.csv")
    assert not caplog.text
