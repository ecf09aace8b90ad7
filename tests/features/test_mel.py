import librosa
import numpy as np
import pytest
from synth import RATE_HZ, scene

import wingbeat


@pytest.mark.parametrize(("count", "bands", "window"), [(13, 26, 512), (80, 128, 640)])
def test_the_mfccs_are_librosas(rng, count, bands, window):
    samples = scene(rng, 3.01, [(1, "rise")])
    ours = wingbeat.mfcc(samples, RATE_HZ, coefficients=count, bands=bands, window=window)
    mel = librosa.feature.melspectrogram(
        y=samples, sr=RATE_HZ, n_mels=bands, n_fft=window, hop_length=256, htk=True, norm=None
    )
    theirs = librosa.feature.mfcc(S=librosa.power_to_db(mel, top_db=None), n_mfcc=count)
    np.testing.assert_allclose(ours, theirs, atol=5e-3)


def test_stereo_is_refused():
    with pytest.raises(ValueError, match="mono"):
        wingbeat.mfcc(np.zeros((100, 2)), 8000)
