import os
import struct

import av
import numpy as np
import pytest
from synth import write_wav

import wingbeat
from wingbeat.audio.source import open_audio
from wingbeat.core.errors import AudioError, Cause


def burst(rate_hz):
    samples = np.zeros(2 * rate_hz, np.float32)
    samples[rate_hz : rate_hz * 5 // 4] = 0.5 * np.sin(2 * np.pi * np.arange(rate_hz // 4) / 16)
    return samples


def encode(path, codec, rate_hz):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate_hz, layout="mono")
        frame = av.AudioFrame.from_ndarray(burst(rate_hz)[None], format="flt", layout="mono")
        frame.sample_rate = rate_hz
        frame.pts = 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize(
    ("name", "codec", "rate_hz"),
    [
        *[("a.wav", f"pcm_{kind}", 22050) for kind in ("u8", "s16le", "s24le", "s32le", "f32le")],
        ("a.wav", "pcm_f64le", 384000),
        ("a.wav", "pcm_mulaw", 8000),
        ("a.flac", "flac", 96000),
        ("a.aiff", "pcm_s16be", 44100),
        ("a.mp3", "libmp3lame", 44100),
        ("a.m4a", "aac", 48000),
        ("a.opus", "libopus", 48000),
        ("a.webm", "libopus", 48000),
    ],
)
def test_containers_keep_rate_time_and_level(tmp_path, name, codec, rate_hz):
    audio = wingbeat.read_audio(encode(tmp_path / name, codec, rate_hz))
    assert (audio.rate_hz, audio.samples.dtype) == (rate_hz, np.float32)
    assert audio.duration_s == pytest.approx(2, abs=0.05)
    assert np.argmax(audio.samples > 0.25) / rate_hz == pytest.approx(1, abs=0.002)
    middle = audio.samples[round(1.05 * rate_hz) : round(1.2 * rate_hz)]
    assert middle.std() == pytest.approx(0.5 / 2**0.5, rel=0.1)


@pytest.mark.filterwarnings("ignore::wingbeat.WingbeatWarning")
@pytest.mark.parametrize(("right", "peak"), [(1, 0.5), (-1, 0.5), (0, 0.25)])
def test_no_wiring_of_a_stereo_pair_gives_silence(tmp_path, right, peak):
    path = write_wav(tmp_path / "a.wav", burst(16000)[:, None] * [1, right])
    assert wingbeat.read_audio(path).samples.max() == pytest.approx(peak, abs=1e-3)


def test_a_cut_wav_is_read_and_marked(tmp_path):
    path = write_wav(tmp_path / "a.wav", burst(16000))
    path.write_bytes(path.read_bytes()[: 44 + 48001])
    with pytest.warns(wingbeat.WingbeatWarning, match=r"1\.5 s of the 2\.0 s"):
        assert wingbeat.read_audio(path).duration_s == 1.5


def test_a_wav_whose_header_was_never_finished_is_read_whole(tmp_path):
    path = write_wav(tmp_path / "a.wav", burst(16000))
    path.write_bytes(path.read_bytes()[:40] + bytes(4) + path.read_bytes()[44:])
    with pytest.warns(wingbeat.WingbeatWarning, match="unfinished"):
        assert wingbeat.read_audio(path).duration_s == 2


def test_samples_that_are_not_numbers_become_silence(tmp_path):
    path = encode(tmp_path / "a.wav", "pcm_f32le", 8000)
    path.write_bytes(path.read_bytes()[:-4] + struct.pack("<f", np.nan))
    with pytest.warns(wingbeat.WingbeatWarning, match="not numbers"):
        assert np.isfinite(wingbeat.read_audio(path).samples).all()


@pytest.mark.parametrize(
    ("content", "words", "cause"),
    [
        (b"", "empty", Cause.BAD_INPUT),
        (b"<html>404</html>", "not audio", Cause.BAD_INPUT),
        (b"fLaC\0\0\0\x22\x10", "damaged|no sound track", Cause.BAD_INPUT),
        (None, "cannot be read", Cause.UNREACHABLE),
    ],
)
def test_bad_files_are_named_with_their_cause(tmp_path, content, words, cause):
    if content is not None:
        (tmp_path / "bad.mp3").write_bytes(content)
    with pytest.raises(AudioError, match=rf"bad\.mp3.*({words})") as caught:
        wingbeat.read_audio(tmp_path / "bad.mp3")
    assert caught.value.cause is cause


def test_a_file_that_fails_midway_is_unreachable(tmp_path):
    path = write_wav(tmp_path / "a.wav", burst(16000))
    with open_audio(path) as source:
        os.truncate(path, 1000)
        with pytest.raises(AudioError, match="shrank") as caught:
            list(source)
    assert caught.value.cause is Cause.UNREACHABLE


def test_an_object_that_a_store_does_not_give_is_unreachable():
    with pytest.raises(AudioError, match="cannot be read") as caught:
        wingbeat.read_audio("memory://cards/gone.wav")
    assert caught.value.cause is Cause.UNREACHABLE


def test_a_playlist_does_not_pull_in_other_files(tmp_path):
    write_wav(tmp_path / "private.wav", burst(16000))
    (tmp_path / "list.mp3").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(AudioError, match="not audio"):
        wingbeat.read_audio(tmp_path / "list.mp3")
