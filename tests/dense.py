"""The bump-wavelet scalogram straight from its formula: the reference for the fast one."""

import numpy as np


def dense_scalogram(samples, rate_hz, frequencies_hz, *, mu, sigma, hop):
    """Invert every scale at full length, in double precision, with 16 s of silence after it."""
    length = 1 << int(len(samples) + 16 * rate_hz).bit_length()
    spectrum = np.fft.fft(np.asarray(samples, np.float64), length)
    bins_hz = np.fft.fftfreq(length, 1 / rate_hz)
    hann = np.hanning(2 * hop + 1) / hop
    rows = []
    for frequency_hz in frequencies_hz:
        x = (mu * bins_hz / frequency_hz - mu) / sigma
        inside = np.abs(x) < 1
        wavelet = np.zeros(length)
        wavelet[inside] = np.exp(1 - 1 / (1 - x[inside] ** 2))
        power = np.roll(np.abs(np.fft.ifft(spectrum * wavelet)) ** 2, hop)
        windows = np.lib.stride_tricks.sliding_window_view(power, 2 * hop + 1)
        rows.append(windows[: len(samples) : hop] @ hann)
    return np.array(rows)
