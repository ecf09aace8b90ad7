"""Every audio and label case of field-files gets the outcome in its expected.csv."""

import json
import subprocess
import tarfile
import warnings
from datetime import datetime

import numpy as np
import pytest
from conftest import DATA, WINGBEAT, rows

import wingbeat

LABEL_KINDS = ("audacity", "raven", "sonic", "csv", "label")


def expected_cases(keep):
    """Without the archive, one empty case lets the fixture say why nothing runs."""
    if not (DATA / "field-files.tar.gz").exists():
        return [None]
    with tarfile.open(DATA / "field-files.tar.gz") as archive:
        table = archive.extractfile("field-files/expected.csv").read().decode()
    return [pytest.param(row, id=row["file"]) for row in rows(table) if keep(row["kind"])]


def expected_labels(folder, name):
    """The real tables are not in expected-labels.csv, so their cells are taken by position."""
    if not name.startswith("real/"):
        return [row for row in rows(folder / "expected-labels.csv") if row["file"] == name]
    lines = [line.split("\t") for line in (folder / name).read_text().splitlines() if line]
    if lines[0][0] == "Selection":
        boxes = [cells[3:8] for cells in lines[1:]]
    else:  # Audacity gives each label a second line, for its band
        pairs = zip(lines[::2], lines[1::2], strict=True)
        boxes = [(start, end, low, high, label) for (start, end, label), (_, low, high) in pairs]
    columns = ("start_s", "end_s", "low_hz", "high_hz", "label")
    return [dict(zip(columns, box, strict=True), audio_file="a.wav") for box in boxes]


@pytest.fixture(scope="module")
def inspected(field_files):
    done = subprocess.run(
        [*WINGBEAT, "inspect", ".", "--json"], cwd=field_files, stdout=subprocess.PIPE
    )
    assert done.returncode == 1
    return {row["file"]: row for row in map(json.loads, done.stdout.splitlines())}


@pytest.mark.filterwarnings("ignore::wingbeat.WingbeatWarning")
@pytest.mark.parametrize(
    "case", expected_cases(lambda kind: not kind.startswith((*LABEL_KINDS, "eml")))
)
def test_audio(case, inspected, field_files):
    got = inspected[case["file"]]
    assert got["outcome"] == case["outcome"]
    # Many of the generated files have the same samples, which is said of them too.
    said = [part for part in (got["cause"] or "").split("; ") if part]
    said = [part for part in said if "same bytes" not in part or "same bytes" in case["cause"]]
    assert bool(said) == bool(case["cause"]), got["cause"]
    if case["outcome"] != "read":
        return
    tolerance_s = float(case["duration_tol_s"])
    assert got["duration_s"] == pytest.approx(float(case["duration_s"]), abs=tolerance_s)
    assert (got["sample_rate"], got["channels"]) == (
        int(case["sample_rate"]),
        int(case["channels"]),
    )
    assert (got["start_utc"] or "unknown") == case["start_utc"]
    assert (got["device_id"] or "unknown") == case["device_id"]
    if case["start_local"]:
        assert datetime.fromisoformat(got["start_local"]).isoformat() == case["start_local"]
    if case["onset_s"]:
        audio = wingbeat.read_audio(field_files / case["file"])
        size = np.abs(audio.samples - np.median(audio.samples))
        onset_s = np.argmax(size > size.max() / 2) / audio.rate_hz
        assert onset_s == pytest.approx(float(case["onset_s"]), abs=float(case["onset_tol_s"]))


@pytest.mark.parametrize("case", expected_cases(lambda kind: kind.startswith(LABEL_KINDS)))
def test_labels(case, field_files):
    if case["outcome"] == "refused":
        with pytest.raises(wingbeat.WingbeatError, match=case["cause"]):
            wingbeat.read_labels(field_files / case["file"])
        return
    with warnings.catch_warnings(record=True, action="always") as said:
        labels = wingbeat.read_labels(field_files / case["file"])
    assert len(labels) == int(case["label_rows"])
    assert said or not case["cause"]
    expected = expected_labels(field_files, case["file"])
    for label, row in zip(labels, expected, strict=True):
        columns = ("start_s", "end_s", "low_hz", "high_hz")
        numbers = [float(row[column]) if row[column] else None for column in columns]
        assert [getattr(label, column) for column in columns] == pytest.approx(numbers)
        assert label.label == row["label"]
        assert (label.file.name if label.file else "a.wav") == row["audio_file"]


def test_each_untidy_row_is_reported_by_its_line(field_files):
    with pytest.warns(wingbeat.WingbeatWarning) as said:
        wingbeat.read_labels(field_files / "labels/untidy_rows.csv")
    by_line = sorted(str(warning.message).partition("line ")[2] for warning in said)
    causes = ("3: it ends at", "4: 'wren' runs to", "5: it names", "6: it has no times")
    assert [words[: len(cause)] for words, cause in zip(by_line, causes, strict=True)] == [*causes]


def test_every_real_raven_table_is_read_once_a_selection(data):
    paths = list((data / "raven-tables").glob("*.txt"))
    assert paths
    for path in paths:
        selections = {line.split("\t")[0] for line in path.read_text().splitlines()[1:] if line}
        assert len(wingbeat.read_labels(path)) == len(selections) > 0
