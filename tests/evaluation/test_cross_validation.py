import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soxr
from synth import RATE_HZ, class_folders, scene, write_wav

import wingbeat
from wingbeat import Annotation, WingbeatError
from wingbeat.audio.fingerprint import find_copies, fingerprint
from wingbeat.evaluation import cross_validation

pytestmark = pytest.mark.filterwarnings("ignore::wingbeat.WingbeatWarning")

QUICK = "nb-mfcc"


def disguised(source, target):
    """The same sound, quieter, at another rate and cut short."""
    samples = soxr.resample(wingbeat.read_audio(source).samples, RATE_HZ, 22050)
    return write_wav(target, 0.3 * samples[:-900], 22050)


def sides(report, file):
    """The side that a file is on in each split, or "" where it is on neither."""
    by_split = [
        dict.fromkeys(s.train, "train") | dict.fromkeys(s.test, "test") for s in report.splits
    ]
    return [side_of.get(file, "") for side_of in by_split]


def test_copies_are_found_in_disguise_and_lookalikes_are_not(tmp_path, rng):
    files = [write_wav(tmp_path / f"{i}.wav", scene(rng, 3, [(1, "rise")])) for i in range(6)]
    late = np.r_[np.zeros(9 * RATE_HZ), scene(rng, 3)]
    files += [write_wav(tmp_path / "late.wav", late), write_wav(tmp_path / "blip.wav", late[-500:])]
    files += [write_wav(tmp_path / "later.wav", np.r_[np.zeros(9 * RATE_HZ), scene(rng, 3)])]
    files += [disguised(files[i], tmp_path / f"copy{i}.wav") for i in (2, 6)]
    prints = list(map(fingerprint, [*files, files[7]]))
    assert find_copies(prints, prints) == [*range(9), 2, 6, 7]


def test_real_recordings_from_one_microphone_are_not_copies(data):
    prints = [fingerprint(file) for file in sorted((data / "mosquito" / "audio").iterdir())]
    assert find_copies(prints, prints) == list(range(57))


@pytest.mark.parametrize("protocol", [{"folds": 3}, {"repeats": 4}, {"test_share": 0.3}])
def test_no_group_or_copy_is_on_both_sides(labels, tmp_path, protocol):
    labels = [replace(a, group=f"site {int(a.file.stem) // 2}") for a in labels]
    copy = disguised(labels[0].file, tmp_path / "copy.wav")
    labels += [replace(a, file=copy, group="far") for a in labels if a.file == labels[0].file]
    report = wingbeat.evaluate(labels, recipe=QUICK, **protocol)
    files = sorted({a.file for a in labels} - {copy})
    assert [sides(report, f) for f in files[::2]] == [sides(report, f) for f in files[1::2]]
    assert sides(report, copy) == sides(report, files[0])
    assert any("has the same audio as" in note for note in report.notes)
    if "folds" in protocol:
        assert all(sides(report, file).count("test") == 1 for file in files)


def test_a_copy_in_another_fold_or_in_the_background_stays_out_of_training(
    labels, tmp_path, monkeypatch
):
    taught = []
    fit_model = cross_validation.fit_model

    def watched(examples, *args, **kwargs):
        files = [example.recording.path for example in examples]
        taught.append((copy in files, stray in files))
        return fit_model(examples, *args, **kwargs)

    monkeypatch.setattr(cross_validation, "fit_model", watched)
    labels = [replace(a, fold=str(int(a.file.stem) % 2)) for a in labels]
    copy = shutil.copy(labels[0].file, tmp_path / "copy.wav")
    stray = disguised(labels[-1].file, tmp_path / "quiet" / "stray.wav")
    labels += [replace(a, file=copy, fold="1") for a in labels if a.file == labels[0].file]
    report = wingbeat.evaluate(labels, recipe=QUICK, background=stray.parent)
    assert (sides(report, labels[0].file), sides(report, copy)) == (["test", ""], ["", "test"])
    assert any("copy.wav stayed out of training" in note for note in report.notes)
    # The stray is a copy of 9.wav, so it joins only the training of the fold that lacks that file.
    assert taught == [(False, True), (False, False)]


def test_the_test_side_has_no_say_in_the_model(tmp_path, rng):
    """Random labels cannot be predicted, unless reduction or scaling has seen the answers."""
    files = [write_wav(tmp_path / f"{i}.wav", scene(rng, 0.6)) for i in range(80)]
    noise = [Annotation(None, None, "ab"[i % 2], file) for i, file in enumerate(files)]
    report = wingbeat.evaluate(noise, recipe="svm-rfe24:width=19:average=true")
    assert report.levels["best_label"].overall["accuracy"].value < 0.66


def test_a_class_that_a_split_cannot_learn_is_named_and_counts_as_missed(tmp_path, rng):
    class_folders(tmp_path, rng, {"rise": 4, "background": 4, "low": 1})
    report = wingbeat.evaluate(tmp_path, recipe=QUICK, folds=2)
    assert any(re.match(r"'low' has no training examples in fold \d", n) for n in report.notes)
    assert report.levels["files"].classes["low"]["sensitivity"].value == 0


def test_a_saved_model_is_judged_only_on_what_it_never_heard(model_file, labels, tmp_path, rng):
    with pytest.raises(WingbeatError, match="none is left for a fair test"):
        wingbeat.evaluate(labels, model_file)
    insisted = wingbeat.evaluate(labels, model_file, include_seen=True)
    assert "too good" in insisted.notes[0]
    copy = disguised(labels[0].file, tmp_path / "copy.wav")
    kin, new = (write_wav(tmp_path / f"{n}.wav", scene(rng, 6, [(2, "rise")])) for n in "kn")
    mixed = [
        Annotation(2, 2.5, "RISE", f, group=g) for f, g in ((copy, "x"), (kin, "x"), (new, "y"))
    ]
    report = wingbeat.evaluate(mixed, model_file)
    assert report.splits[0].test == [new]
    assert report.levels["events"].classes["RISE"]["f1"].value == 1


def test_the_built_in_model_knows_its_training_recordings(data):
    with pytest.raises(WingbeatError, match="trained on"):
        labels = wingbeat.read_labels(data / "mosquito" / "labels.csv")
        wingbeat.evaluate(labels[:3], "mosquito")


def test_the_default_network_is_evaluated_with_curves_that_change_nothing(labels):
    report = wingbeat.evaluate(labels, settings={"steps": 40}, test_share=0.3)
    [curves] = report.results[0].curves
    [split] = report.splits
    assert curves.loss[-1] < curves.loss[0]
    assert len(curves.held_out_accuracy) == len(curves.at) > 5
    model = wingbeat.train([a for a in labels if a.file in split.train], steps=40)
    again = wingbeat.evaluate(labels, model)
    for name in ("f1", "average_precision"):
        ours, theirs = (result.levels["frames"].overall[name].value for result in (report, again))
        assert ours == pytest.approx(theirs, abs=1e-3)


def test_compare_pairs_its_recipes_and_transforms_once(labels, reads):
    report = wingbeat.compare(labels, [QUICK, "nb-stft", "svm-mfcc:width=5"], folds=5)
    assert len(reads) == 20
    first, _, third = (result.levels["frames"].overall["f1"] for result in report.results)
    paired = report.differences[1].levels["frames"]["f1"]
    assert paired.by_split == pytest.approx(np.subtract(first.by_split, third.by_split))
    assert paired.low < paired.value < paired.high
    assert all(
        min(result.seconds.values()) > 0 and len(result.seconds) == 3 for result in report.results
    )


def test_a_table_of_splits_is_followed(timed_folder, tmp_path):
    rows = [f"{timed_folder}/{i}.wav;x;{'Test' if i < 3 else 'train'};test\n" for i in range(9)]
    (tmp_path / "s.csv").write_text("My splits\nFile;note;one;two\n" + "".join(rows))
    report = wingbeat.evaluate(timed_folder, recipe=QUICK, splits=tmp_path / "s.csv", repeats=1)
    assert [[file.stem for file in split.test] for split in report.splits] == [["0", "1", "2"]]
    assert "does not list 9.wav" in report.notes[0]
    with pytest.raises(WingbeatError, match="Two leaves no labelled sound to train on"):
        wingbeat.evaluate(timed_folder, recipe=QUICK, splits=tmp_path / "s.csv")
