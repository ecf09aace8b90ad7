import librosa
import numpy as np
import pytest
from synth import scene

import wingbeat


@pytest.mark.parametrize(("window", "hop"), [(512, 256), (882, 441), (401, 100)])
def test_the_stft_is_librosas(rng, window, hop):
    samples = scene(rng, 3.01, [(1, "rise")])
    ours = wingbeat.stft(samples, window=window, hop=hop)
    theirs = np.abs(librosa.stft(samples, n_fft=window, hop_length=hop)) ** 2
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-5)
