"""WAV files as field recorders leave them."""

import os
import struct

import numpy as np
import pytest
from synth import chunk, moth_comment, scene, wav_with

import wingbeat
from wingbeat.audio.source import open_audio


@pytest.mark.skipif(os.name == "nt", reason="needs sparse files")
def test_a_plain_wav_over_four_gigabytes_is_read_to_its_end(tmp_path):
    size = (1 << 32) + 32000
    head = wav_with(tmp_path / "long.wav", np.zeros(0)).read_bytes()
    with (tmp_path / "long.wav").open("r+b") as file:
        file.write(b"RIFF" + struct.pack("<I", (size + 36) % (1 << 32)) + head[8:-4])
        file.write(struct.pack("<I", size % (1 << 32)))
        file.truncate(44 + size)
    with open_audio(tmp_path / "long.wav") as source:
        assert (source.expected_s, source.notes) == (size / 32000, [])


def test_a_renamed_triggered_file_keeps_its_times_and_its_gaps_are_not_effort(tmp_path, rng):
    def gap(blocks):
        return np.r_[[1 if blocks >> bit & 1 else -1 for bit in range(32)], np.zeros(224)] / 32767

    comment = moth_comment("21:00:00", "03/06/2024")
    comment += chunk(b"JUNK", bytes(512 - 52 - len(comment)))
    sound = rng.normal(0, 0.1, 256 * 125)
    wav_with(tmp_path / "a.wav", np.r_[gap(250), sound, gap(500), sound], before=comment)
    with open_audio(tmp_path / "a.wav") as source:
        samples = np.concatenate(list(source))
    assert (source.duration_s, source.unrecorded_s) == (16, 12)
    assert np.flatnonzero(samples)[0] == 4 * 16000


def test_a_header_that_was_updated_only_now_and_then_loses_nothing(tmp_path, rng):
    raw = wav_with(tmp_path / "a.wav", scene(rng, 3)).read_bytes()
    (tmp_path / "a.wav").write_bytes(raw[:40] + struct.pack("<I", 32000) + raw[44:])
    with pytest.warns(wingbeat.WingbeatWarning, match="unfinished header"):
        assert wingbeat.read_audio(tmp_path / "a.wav").duration_s == 3
