import numpy as np
from synth import scene

import wingbeat


def test_the_304_dimensions_hold_the_stft_and_the_mfccs(rng):
    samples = scene(rng, 2, rate_hz=8000)
    features = wingbeat.handcrafted(samples, 8000)
    power = wingbeat.stft(samples)[:256]
    assert features.shape == (304, 63)
    np.testing.assert_allclose(features[:256], 10 * np.log10(power), atol=0.05)
    np.testing.assert_allclose(features[282:295], wingbeat.mfcc(samples, 8000), atol=0.01)
    np.testing.assert_allclose(features[295], 10 * np.log10(power.mean(axis=0)), atol=0.01)


def test_silence_gives_numbers():
    assert np.isfinite(wingbeat.handcrafted(np.zeros(2000), 8000)).all()
