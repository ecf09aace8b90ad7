"""Heads on BirdNET, choosing among recipes, and what stored embeddings allow."""

import shutil

import numpy as np
import pytest
from conftest import rows
from synth import class_folders, scene, season, write_wav

import wingbeat
from wingbeat.training.recipes.auto import PULL_ADVICE

WITHOUT_TORCH = "import sys; sys.modules['torch'] = sys.modules['sklearn'] = None"


@pytest.fixture(scope="module")
def head(birdnet_home, tmp_path_factory):
    """From whole-file labels, with one brief call somewhere in each 15 s."""
    folder, rng = tmp_path_factory.mktemp("weak"), np.random.default_rng(2)
    for label in ("rise", "fall"):
        for index in range(6):
            call = (3 * rng.integers(5) + rng.uniform(0.2, 2), label)
            write_wav(folder / label / f"{index}.wav", scene(rng, 15, [call]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WINGBEAT_HOME", str(birdnet_home))
        return wingbeat.train(folder, "birdnet")


def test_it_finds_the_call_inside_a_file_and_is_quiet_on_a_stranger(head, rng):
    sound = scene(rng, 30, [(7, "fall"), (13, "low"), (22, "rise")], levels=(0.1, 0.2))
    found = wingbeat.detect(wingbeat.Audio(sound, 16000), head)
    assert [(d.start_s, d.end_s, d.label) for d in found] == [(6, 9, "fall"), (21, 24, "rise")]
    assert "CC BY-NC-SA" in head.card.licence


def test_it_trains_from_timed_labels_without_pytorch(cli, birdnet, timed_folder):
    result = cli("train", timed_folder, "--output", "m", prelude=WITHOUT_TORCH)
    assert result.returncode == 0
    assert "embeddings of birdnet" in result.stdout


def test_two_recordings_a_species_are_enough_whatever_the_classes_are_called(birdnet, data):
    birds = wingbeat.read_labels(data / "garden-birds/labels.csv")
    names = {"Columba_palumbus": "a", "Phylloscopus_collybita": "b", "Fringilla_coelebs": "c"}
    own = {k: [each.file for each in birds if each.label == k] for k in names}
    labels = [wingbeat.Annotation(None, None, names[k], f) for k in own for f in own[k][:2]]
    model = wingbeat.train(labels, "birdnet")
    assert "Common Chaffinch (for c)" in model.card.data[1]
    assert "Greenfinch" not in model.card.data[1]  # which is what the first chiffchaff sounds like
    hits = [wingbeat.classify(f, model).label == names[k] for k in own for f in own[k][-5:]]
    assert np.mean(hits) > 0.75


def test_auto_compares_and_prefers_fine_times_for_timed_calls(birdnet, timed_folder):
    model = wingbeat.train(timed_folder, steps=200)
    assert model.manifest.recipe == "wavelet"
    assert [line.split(":")[0] for line in model.card.choice[:2]] == ["birdnet", "wavelet (chosen)"]
    assert "times real time" in model.card.choice[0] and "CC BY-NC-SA" in model.card.choice[0]


def test_auto_leaves_out_a_backbone_that_cannot_hear_the_calls(birdnet, tmp_path, rng):
    class_folders(tmp_path, rng, {"rise": 2, "fall": 2}, rate_hz=192000, pitch=20)
    model = wingbeat.train(tmp_path, steps=2)
    assert model.card.choice == ["birdnet was not tried: it hears nothing above 15 kHz."]


def test_with_no_backbone_one_line_says_what_pull_would_add(cli, timed_folder):
    assert PULL_ADVICE in cli("train", timed_folder, "--output", "m", "--steps", 2).stderr


def test_rescoring_gives_a_new_scans_rows_without_audio(cli, birdnet, head, tmp_path, rng):
    cards = season(tmp_path / "cards", rng, seconds=7.3)
    (cards / "deployments.csv").write_text("site,folder,tz\nMarsh,north,Europe/Paris\n")
    (cards / "north/empty.wav").touch()
    head.save(tmp_path / "head.wingbeat")
    cli("detect", "cards", "--model", "birdnet", "--output", "run")
    cli("detect", "cards", "--model", "head.wingbeat", "--output", "scanned")
    shutil.rmtree(cards)
    assert cli("rescore", "run", "--model", "head.wingbeat", "--output", "new").returncode == 0
    for name in ("detections.csv", "recordings.csv"):
        assert rows(tmp_path / "new" / name) == rows(tmp_path / "scanned" / name) != []
    assert cli("rescore", "new", "--model", "birdnet", "--output", "back").returncode == 0
    assert rows(tmp_path / "back/detections.csv") == rows(tmp_path / "run/detections.csv")
    assert "not built on" in cli("rescore", "run", "--model", "mosquito", "--output", "x").stderr


def test_similar_finds_the_other_calls_of_a_kind(cli, birdnet, tmp_path, rng):
    for index in range(4):
        calls = [(3 * index + 1, "low"), (3 * index + 4, "rise")]
        write_wav(tmp_path / f"in/{index}.wav", scene(rng, 18, calls))
    write_wav(tmp_path / "clip.wav", scene(rng, 1.5, [(0.5, "low")]))
    cli("detect", "in", "--model", "birdnet", "--output", "run")
    best = rows(cli("similar", "clip.wav", "run", "--most", 4).stdout)
    assert {(r["file"][3], float(r["start_s"])) for r in best} == {
        (str(i), 3 * i) for i in range(4)
    }
    cli("detect", "in", "--model", "birdnet", "--output", "bare", "--no-embeddings")
    assert "lacks embeddings" in cli("similar", "clip.wav", "bare").stderr


def test_a_class_heard_only_beside_the_tail_of_another_call_is_learnt(birdnet, tmp_path, rng):
    for number in range(3):
        write_wav(tmp_path / f"{number}.wav", scene(rng, 9, [(2.6, "rise"), (4.5, "fall")]))
        (tmp_path / f"{number}.txt").write_text("2.6\t3.05\trise\n4.5\t5\tfall\n")
    model = wingbeat.train(tmp_path, "birdnet")
    scores = wingbeat.score(wingbeat.Audio(scene(rng, 9, [(7, "fall")]), 16000), model)
    assert scores.values[:, model.labels.index("fall")].argmax() == 2
