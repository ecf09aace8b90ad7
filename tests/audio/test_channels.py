import numpy as np
import pytest
from synth import scene, write_wav

import wingbeat
from wingbeat.audio.channels import mix_down


def test_an_inverted_pair_that_starts_with_unrelated_noise_is_still_heard(tmp_path, rng):
    call = scene(rng, 6, [(4, "rise")], levels=(0.3, 0.3)) * (np.arange(96000) > 60000)
    write_wav(tmp_path / "a.wav", np.c_[call, -call] + rng.normal(0, 0.003, (96000, 2)))
    with pytest.warns(wingbeat.WingbeatWarning, match="cancel"):
        assert wingbeat.read_audio(tmp_path / "a.wav").samples[64000:72000].std() > 0.15


def test_block_sizes_do_not_change_the_mix(rng):
    call = scene(rng, 2, [(1, "rise")])
    channels = np.stack([call, -call, scene(rng, 2)])

    def mixed(blocks):
        return np.concatenate(list(mix_down(blocks, 16000, on_inverted=lambda: None)))

    in_pieces = mixed(np.split(channels, [1, 700, 5000, 17001], axis=1))
    np.testing.assert_array_equal(in_pieces, mixed([channels]))
    assert in_pieces[16000:24000].std() > 0.6 * call[16000:24000].std()
