import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soxr
from synth import RATE_HZ, scene, write_wav

import wingbeat
from wingbeat import Audio, Model
from wingbeat.audio.source import AudioSource
from wingbeat.core.errors import AudioError
from wingbeat.core.signals import join_scores
from wingbeat.inference.pipeline import stream_scores

CALLS = [(1.0, "rise"), (4.8, "fall"), (9.3, "rise")]


@pytest.fixture
def samples(rng):
    return scene(rng, 12.34, CALLS)


def with_tiles(model, steps):
    return Model(replace(model.manifest, tile_steps=steps), model.graph)


def assert_finds_the_calls(audio, model):
    found = wingbeat.detect(audio, model)
    assert [detection.label for detection in found] == [label for _, label in CALLS]
    expected = [(start, start + 0.5) for start, _ in CALLS]
    np.testing.assert_allclose([(d.start_s, d.end_s) for d in found], expected, atol=0.11)


@pytest.mark.parametrize("rate_hz", [11025, 16000, 44100, 96000])
def test_calls_are_found_with_their_times_at_any_rate(samples, model, rate_hz):
    assert_finds_the_calls(Audio(soxr.resample(samples, RATE_HZ, rate_hz), rate_hz), model)


def test_scores_carry_their_times(samples, model):
    scores = wingbeat.score(Audio(samples, RATE_HZ), model)
    assert scores.values.shape == (124, 2)
    assert scores.labels == ("fall", "rise")
    np.testing.assert_allclose(scores.times_s[[0, 1, -1]], [0.05, 0.15, 12.32], atol=1e-4)


@pytest.mark.parametrize(("block", "threads"), [(997, 1), (50000, 3)])
def test_block_size_and_threads_change_nothing(samples, model, block, threads):
    def scores(block, threads):
        blocks = np.split(samples, range(block, len(samples), block))
        source = AudioSource("a", RATE_HZ, blocks, expected_s=12)
        return join_scores(list(stream_scores(source, with_tiles(model, 25), threads=threads)))

    np.testing.assert_array_equal(scores(block, threads).values, scores(10**9, 1).values)


def test_tiles_leave_no_seams(samples, model):
    audio = Audio(samples, RATE_HZ)
    tiled = wingbeat.score(audio, with_tiles(model, 10))
    whole = wingbeat.score(audio, model)
    np.testing.assert_allclose(tiled.values, whole.values, atol=0.01)


@pytest.mark.parametrize(("gain", "offset"), [(1e-4, 0), (100, 0), (-1, 0.3)])
def test_gain_polarity_and_offset_change_nothing(samples, model, gain, offset):
    plain, changed = (
        wingbeat.score(Audio(x, RATE_HZ), model) for x in (samples, samples * gain + offset)
    )
    np.testing.assert_allclose(changed.values, plain.values, atol=1e-3)


@pytest.mark.parametrize("db_an_octave", [-6, 6])
def test_microphone_colour_does_not_decide(samples, model, db_an_octave):
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE_HZ).clip(100)
    coloured = np.fft.irfft(np.fft.rfft(samples) * (hertz / 2000) ** (db_an_octave / 6))
    assert_finds_the_calls(Audio(coloured, RATE_HZ), model)


def test_a_steady_tone_in_the_band_does_not_decide(samples, model):
    whine = 0.02 * np.sin(2 * np.pi * 2100 * np.arange(len(samples)) / RATE_HZ)
    assert_finds_the_calls(Audio(samples + whine, RATE_HZ), model)


def test_digital_silence_scores_nothing_and_hides_nothing(samples, model):
    padded = Audio(np.r_[samples, np.zeros(20 * RATE_HZ, np.float32)], RATE_HZ)
    assert_finds_the_calls(padded, model)
    assert not wingbeat.score(padded, model).values[130:].any()


def test_a_clip_shorter_than_one_frame_gets_one_score(samples, model):
    assert wingbeat.score(Audio(samples[:80], RATE_HZ), model).values.shape == (1, 2)


def test_a_recording_without_the_top_of_the_band_is_scanned_and_marked(samples, model):
    rate_hz = 2 * round(0.9 * model.front_end.high_hz)
    with pytest.warns(wingbeat.WingbeatWarning, match="holds nothing above"):
        assert_finds_the_calls(Audio(soxr.resample(samples, RATE_HZ, rate_hz), rate_hz), model)


def test_a_recording_without_most_of_the_band_is_refused(samples, model, tmp_path):
    with pytest.raises(AudioError, match=r"low\.wav was recorded at 2 kHz.*Train one"):
        wingbeat.detect(write_wav(tmp_path / "low.wav", samples, 2000), model)


def test_memory_does_not_grow_with_length(samples, model):
    def peak_bytes(repeats):
        tracemalloc.start()
        source = AudioSource("a", RATE_HZ, (samples.copy() for _ in range(repeats)))
        assert sum(1 for _ in stream_scores(source, with_tiles(model, 300))) > 3
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    short = peak_bytes(10)
    assert peak_bytes(100) < 1.2 * short
