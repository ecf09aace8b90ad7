"""What must hold for any input, on seeded random ones."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import rows
from synth import scene, write_wav

import wingbeat
from wingbeat.audio.source import AudioSource, read_excerpt
from wingbeat.core.signals import Scores, join_scores
from wingbeat.core.verdicts import Stratum, Verdict
from wingbeat.formats.results import replace_csv
from wingbeat.formats.verdict_table import COLUMNS, read_verdicts, verdict_row
from wingbeat.inference.events import find_events
from wingbeat.inference.packed_scores import ScorePacker, unpack_scores
from wingbeat.inference.pipeline import stream_scores

SEEDS = range(6)
LETTERS = list("aZ09 ,;'\"=+-@/\\%é夜#")


def words(rng):
    return "".join(rng.choice(LETTERS, rng.integers(1, 9))).strip() + "x"


def tidy_words(rng):
    return " ".join(words(rng).split())


def random_sound(rng, rate_hz):
    seconds = rng.uniform(2, 9) if rng.random() < 0.6 else rng.uniform(119, 125)
    calls = [(rng.uniform(0, seconds - 0.6), rng.choice(["rise", "fall"])) for _ in range(5)]
    return scene(rng, seconds, [*calls, (seconds - 0.55, "rise")], rate_hz=rate_hz)


@pytest.mark.parametrize("seed", SEEDS)
def test_block_sizes_and_threads_never_change_detections(model, seed):
    rng = np.random.default_rng(seed)
    rate_hz = int(rng.choice([12000, 16000, 22050, 44100]))
    samples = random_sound(rng, rate_hz)
    blocks = np.split(samples, np.sort(rng.integers(len(samples), size=rng.integers(1, 300))))
    source = AudioSource(
        "a", rate_hz, [block for block in blocks if len(block)], len(samples) / rate_hz
    )
    found = sorted(find_events(stream_scores(source, model, threads=1 + seed % 3), model.rule))
    assert found == wingbeat.detect(wingbeat.Audio(samples, rate_hz), model) != []


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_workers_and_interfaces_agree_and_exports_read_back(model, tmp_path, seed):
    rng = np.random.default_rng(seed)
    labels = sorted({"a" + tidy_words(rng), "b" + tidy_words(rng)})
    rule = replace(model.rule, thresholds=dict.fromkeys(labels, 0.5))
    model = replace(model, manifest=replace(model.manifest, labels=labels, rule=rule))
    files = [write_wav(tmp_path / f"in/{n}.wav", random_sound(rng, 16000)) for n in range(3)]
    wanted = [
        (f.name, round(d.start_s, 4), d.label) for f in files for d in wingbeat.detect(f, model)
    ]
    wingbeat.scan_to_folder(tmp_path / "in", tmp_path / "run", model, workers=1 + seed)
    got = [
        (r["file"][-5:], float(r["start_s"]), r["label"])
        for r in rows(tmp_path / "run/detections.csv")
    ]
    assert got == wanted != []
    for kind, name in (("raven", "all.txt"), ("csv", "all.csv")):
        wingbeat.export(tmp_path / "run", kind, tmp_path / name)
        assert [
            (a.file.name, a.start_s, a.label) for a in wingbeat.read_labels(tmp_path / name)
        ] == wanted


@pytest.mark.parametrize("seed", SEEDS)
def test_a_model_file_round_trips(model, tmp_path, seed):
    rng = np.random.default_rng(seed)
    labels = [words(rng) + str(n) for n in range(2)]
    rule = replace(
        model.rule, thresholds={k: rng.uniform(0.01, 1) for k in labels}, shortest_s=rng.random()
    )
    card = replace(model.card, description=words(rng), classes=[])
    odd = replace(model, manifest=replace(model.manifest, labels=labels, rule=rule, card=card))
    odd.save(tmp_path / "m")
    back = wingbeat.load_model(tmp_path / "m")
    assert back.manifest == odd.manifest
    assert (back.digest, back.training_fingerprints) == (odd.digest, odd.training_fingerprints)


@pytest.mark.parametrize("seed", SEEDS)
def test_stored_scores_read_back(seed):
    rng = np.random.default_rng(seed)
    floor = 0.01 if seed % 2 else 0
    values = rng.random((57, 9), np.float32) ** rng.uniform(1, 900, 9).astype("f4")
    labels = "abcdefghi"
    packer = ScorePacker(floor)
    for first in range(0, 57, 20):
        packer.add(
            Scores(values[first : first + 20], labels, 10, 100, min(10 * first + 200, 563), first)
        )
    back = join_scores(list(unpack_scores(packer.packed(), labels, 10, 100, range(9))))
    assert back.values == pytest.approx(np.where(values < floor, 0, values), abs=5.1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_verdicts_read_back(tmp_path, seed):
    rng = np.random.default_rng(seed)
    given = [
        Verdict(
            f"v{n}",
            "r1",
            tidy_words(rng),
            n,
            n + rng.random(),
            tidy_words(rng),
            "other",
            tidy_words(rng),
            "t",
            tidy_words(rng),
            Stratum("m", 0.1, 7) if n % 2 else None,
        )
        for n in range(20)
    ]
    with replace_csv(tmp_path / "v.csv", COLUMNS) as table:
        table.write(map(verdict_row, given))
    assert read_verdicts(tmp_path / "v.csv") == given


def test_an_excerpt_is_the_same_whether_or_not_reading_skips(data, tmp_path, rng):
    flac = max((data / "mosquito/audio").glob("*.flac"), key=lambda path: path.stat().st_size)
    for path in (flac, write_wav(tmp_path / "a.wav", rng.uniform(-1, 1, (400_000, 2)))):
        whole = wingbeat.read_audio(path)
        for start_s in rng.uniform(0, whole.duration_s, 8).round(3):
            wanted = whole.samples[round(start_s * whole.rate_hz) :][: whole.rate_hz]
            assert np.array_equal(read_excerpt(path, start_s, 1).samples, wanted)
