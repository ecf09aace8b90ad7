import numpy as np
import pytest

import wingbeat
from wingbeat.features.measures import MEASURES, spectrum_measures, waveform_measures

SAMPLES = np.arange(8192)


def measures(samples):
    """Those of a frame in the middle."""
    return dict(zip(MEASURES, wingbeat.handcrafted(samples, 8000)[-8:, 16], strict=True))


def tone(bin_number, phase=0.3):
    return np.cos(2 * np.pi * bin_number * SAMPLES / 512 + phase)


def test_a_steady_tone_has_closed_form_measures():
    # A Hann window spreads it over three bins, with magnitudes 1:2:1 and powers 1:4:1.
    found = measures(tone(64))
    assert found["centroid"] == pytest.approx(64 / 256, abs=1e-4)
    assert found["spread"] == pytest.approx(np.sqrt(0.5) / 256, rel=0.02)
    assert found["roll-off"] == 65 / 256
    assert found["spectral entropy"] == pytest.approx(np.log2(6) - 4 / 3, abs=1e-4)
    assert found["flux"] == pytest.approx(0, abs=1e-9)
    assert found["energy entropy"] == pytest.approx(3, abs=1e-5)
    assert found["zero-crossing rate"] == pytest.approx(2 * 64 / 512, abs=0.002)


def test_waveforms_with_closed_form_entropies():
    square = np.tile([1, -1], 256)
    ramp = np.linspace(-1, 1, 512)
    click = np.r_[1, np.zeros(511)]
    entropy, energy_entropy, crossings = waveform_measures(np.float32([square, ramp, click]))
    assert entropy[:2] == pytest.approx([1, 4])
    assert energy_entropy[[0, 2]] == pytest.approx([3, 0])
    assert crossings == pytest.approx([1, 1 / 511, 0])


def test_spectra_with_closed_form_measures():
    power = np.zeros((256, 3), np.float32)
    power[10, 0] = 1
    power[200, 1] = 9
    power[:, 2] = 1
    entropy, flux, roll_off, centroid, spread = spectrum_measures(power)
    assert entropy == pytest.approx([0, 0, 8])
    assert flux[:2] == pytest.approx([0, 2])
    assert roll_off == pytest.approx([10 / 256, 200 / 256, 0.9], abs=0.002)
    assert (centroid[2], spread[2]) == pytest.approx((0.5, 12**-0.5), abs=0.002)
