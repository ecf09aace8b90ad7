import base64
import io
import json
import re
import shutil
import wave
from dataclasses import replace

import numpy as np
import pytest
import soxr
from synth import RATE_HZ, class_folders, scene, write_wav

import wingbeat
from wingbeat import Annotation, WingbeatError
from wingbeat.audio.fingerprint import find_copies, fingerprint
from wingbeat.evaluation import study
from wingbeat.training.datasets import dataset as library
from wingbeat.training.datasets.corpus import read_corpus

pytestmark = pytest.mark.filterwarnings("ignore::wingbeat.WingbeatWarning")

QUICK = "nb-mfcc"


@pytest.fixture
def labels(timed_folder):
    return [each for own in read_corpus(timed_folder).recordings for each in own.annotations]


@pytest.fixture
def reads(monkeypatch):
    """The files whose features were computed."""
    files, read_power = [], library.read_power
    monkeypatch.setattr(
        library, "read_power", lambda p, *a, **k: files.append(p) or read_power(p, *a, **k)
    )
    return files


def disguised(source, target):
    """The same sound, quieter, at another rate and cut short."""
    samples = soxr.resample(wingbeat.read_audio(source).samples, RATE_HZ, 22050)
    return write_wav(target, 0.3 * samples[:-900], 22050)


def sides(report, file):
    return ["test" if file in s.test else "train" if file in s.train else "" for s in report.splits]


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
    taught, learn = [], study.learn

    def watched(examples, *given, **named):
        files = [example.recording.path for example in examples]
        taught.append((copy in files, stray in files))
        return learn(examples, *given, **named)

    monkeypatch.setattr(study, "learn", watched)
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
    [curves], [split] = report.results[0].curves, report.splits
    assert curves.loss[-1] < curves.loss[0]
    assert len(curves.held_out_accuracy) == len(curves.at) > 5
    model = wingbeat.train([a for a in labels if a.file in split.train], steps=40)
    again = wingbeat.evaluate(labels, model)
    for name in ("f1", "average_precision"):
        ours, theirs = (each.levels["frames"].overall[name].value for each in (report, again))
        assert ours == pytest.approx(theirs, abs=1e-3)


def test_compare_pairs_its_recipes_and_transforms_once(labels, reads):
    report = wingbeat.compare(labels, [QUICK, "nb-stft", "svm-mfcc:width=5"], folds=5)
    assert len(reads) == 20
    first, _, third = (each.levels["frames"].overall["f1"] for each in report.results)
    paired = report.differences[1].levels["frames"]["f1"]
    assert paired.by_split == pytest.approx(np.subtract(first.by_split, third.by_split))
    assert paired.low < paired.value < paired.high
    assert all(min(each.seconds.values()) > 0 and len(each.seconds) == 3 for each in report.results)


def test_the_report_holds_its_pictures_and_sound_and_keeps_text_as_text(labels, tmp_path):
    hostile = "<script>alert(1)</script> $x^"
    labels = [replace(a, label=hostile) if a.label == "rise" else a for a in labels]
    report = wingbeat.evaluate(labels, recipe="cnn-mfcc:epochs=2:width=3", folds=2)
    page = report.save(tmp_path).read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))
    for words in ("split by split", "precision against recall", "Confusion", "Loss and accuracy"):
        assert re.search(f'<img alt="[^"]*{words}', page)
    clips = re.findall(r"data:audio/wav;base64,([^\"]+)", page)
    assert len(clips) == len(report.results[0].mistakes) > 0
    with wave.open(io.BytesIO(base64.b64decode(clips[0]))) as clip:
        assert clip.getnframes() > clip.getframerate() / 2
    saved = json.loads((tmp_path / "evaluation.json").read_text())["results"][0]["levels"]
    ours = report.levels["frames"].classes[hostile]["f1"].value
    assert saved["frames"]["classes"][hostile]["f1"]["value"] == pytest.approx(ours, abs=1e-5)


def test_a_table_of_splits_is_followed(timed_folder, tmp_path):
    rows = [f"{timed_folder}/{i}.wav;x;{'Test' if i < 3 else 'train'};test\n" for i in range(9)]
    (tmp_path / "s.csv").write_text("My splits\nFile;note;one;two\n" + "".join(rows))
    report = wingbeat.evaluate(timed_folder, recipe=QUICK, splits=tmp_path / "s.csv", repeats=1)
    assert [[file.stem for file in split.test] for split in report.splits] == [["0", "1", "2"]]
    assert "does not list 9.wav" in report.notes[0]
    with pytest.raises(WingbeatError, match="Two leaves no labelled sound to train on"):
        wingbeat.evaluate(timed_folder, recipe=QUICK, splits=tmp_path / "s.csv")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"folds": 11}, "11 folds need as many groups"),
        ({"folds": 3, "repeats": 2}, "Choose one way"),
        ({"test_share": 50}, "between 0 and 1"),
        ({"threshold": 2}, "impossible"),
        ({"model": "mosquito"}, "tested as it is"),
        ({"model": "mosquito", "recipe": None}, "finds mosquito, but the labels name fall, rise"),
    ],
)
def test_impossible_requests_say_why(timed_folder, options, words):
    with pytest.raises(WingbeatError, match=words):
        wingbeat.evaluate(timed_folder, **{"recipe": QUICK, **options})


def test_a_search_transforms_once_resumes_and_feeds_training(labels, tmp_path, reads):
    grid = {"width": [1, 10], "dimensions": [8, 40, 400]}

    def stop_midway(stage, size):
        parts = iter(range(7))
        return lambda: stage != "Searching" or next(parts)

    with pytest.raises(StopIteration):
        wingbeat.tune(labels, "nb-pca", grid, output=tmp_path, progress=stop_midway)
    with (tmp_path / "fits.jsonl").open("a") as journal:
        journal.write('\n{"torn')
    reads.clear()
    resumed = wingbeat.tune(labels, "nb-pca", grid, output=tmp_path)
    assert (resumed.resumed, len(reads)) == (8, 10)
    unbroken = wingbeat.tune(labels, "nb-pca", grid)
    assert [(c.settings, c.by_fold) for c in resumed.candidates] == [
        (c.settings, c.by_fold) for c in unbroken.candidates
    ]
    assert [len(c.by_fold) for c in resumed.candidates] == [10] * 4 + [0] * 2
    assert resumed.candidates[0].mean > resumed.candidates[3].mean
    model = wingbeat.train(labels, "nb-pca", settings=tmp_path / "best.toml")
    assert model.front_end.stride == resumed.best["width"]
    relabelled = [replace(labels[0], end_s=labels[0].end_s + 0.2), *labels[1:]]
    assert not wingbeat.tune(
        relabelled, "nb-pca", {"width": [1], "dimensions": [8]}, output=tmp_path
    ).resumed


def test_a_search_tests_its_winner_on_recordings_that_it_never_saw(labels):
    settings = {"width": [1, 5], "median_s": 0.2}
    found = wingbeat.tune(labels, QUICK, settings=settings, test_share=0.3)
    [split] = found.test.splits
    assert found.protocol == f"{len(split.train)} folds by group" != "10 folds by group"
    assert found.best["median_s"] == 0.2


def test_agreement_of_known_labellers(timed_folder, labels, tmp_path):
    late = [replace(a, start_s=a.start_s + 0.25, end_s=a.end_s + 0.25) for a in labels]
    elsewhere = [replace(a, file=tmp_path / a.file.name, label=a.label.upper()) for a in labels]
    shutil.copytree(timed_folder, tmp_path / "tracks", ignore=shutil.ignore_patterns("*.wav", "9*"))
    people = {"same": elsewhere, "tracks": tmp_path / "tracks"}
    people["late"] = [a for a in late if a.end_s < 10]
    report = wingbeat.agreement(labels, people, recipe=QUICK, folds=3)
    scores = {each.name: each.levels["frames"].overall["f1"].value for each in report.results}
    assert (scores["same"], scores["tracks"]) == (1, 1)
    assert scores["late"] == pytest.approx(0.5, abs=0.05)
    assert QUICK in scores and report.recordings == 9
    pairs = {(pair.first, pair.second): pair for pair in report.pairs}
    assert pairs["same", "tracks"].kappa == 1
    assert pairs["same", "late"].f1 == pytest.approx(scores["late"])
    assert report.unanimous == pytest.approx(0.8, abs=0.02)


def test_explain_finds_the_call_and_does_not_blame_the_microphone(tmp_path, rng):
    class_folders(tmp_path, rng, {"low": 8, "background": 8})
    found = wingbeat.explain(tmp_path, recipe="svm-stft:most_patches=1500")
    assert found.classes["low"].peaks_hz == [pytest.approx(750, abs=60)]
    assert found.warnings == []
    assert found.save(tmp_path / "out").read_bytes().startswith(b"\x89PNG")


def test_explain_warns_when_only_the_recorder_differs(tmp_path, rng):
    for index in range(8):
        hiss = scene(rng, 4)
        write_wav(tmp_path / "owl" / f"{index}.wav", np.convolve(hiss, np.ones(5) / 3, "same"))
        write_wav(tmp_path / "background" / f"{index}.wav", scene(rng, 4))
    found = wingbeat.explain(tmp_path, recipe="svm-mfcc")
    assert "learned the microphone for 'owl'" in found.warnings[0]


def test_explain_shows_the_wingbeat_of_the_real_mosquitoes(data):
    found = wingbeat.explain(data / "mosquito", recipe="svm-wavelet:most_patches=3000")
    for paper_hz in (660, 1325):
        assert pytest.approx(paper_hz, rel=0.06) in found.classes["mosquito"].peaks_hz
    assert found.warnings == []
