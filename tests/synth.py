"""Generated recordings with known calls."""

import wave

import numpy as np

RATE_HZ = 16000
CALL_S = 0.5
_SWEEPS_HZ = {"rise": (1500, 3000), "fall": (3000, 1500), "low": (700, 800)}


def scene(rng, seconds, calls=(), *, rate_hz=RATE_HZ, pitch=1.0, levels=(0.03, 0.2)):
    """Hiss, with each ``(start_s, label)`` call in it."""
    samples = rng.normal(0, 0.01, round(seconds * rate_hz))
    for start_s, label in calls:
        count = round(CALL_S * rate_hz)
        pitch_hz = np.geomspace(*_SWEEPS_HZ[label], count) * pitch * rng.uniform(0.95, 1.05)
        call = np.sin(2 * np.pi * np.cumsum(pitch_hz) / rate_hz) * np.hanning(count) ** 0.2
        samples[round(start_s * rate_hz) :][:count] += call * rng.uniform(*levels)
    return samples.astype(np.float32)


def write_wav(path, samples, rate_hz=RATE_HZ):
    """Write 16-bit PCM from ``[sample]`` or ``[sample, channel]``."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1] if samples.ndim > 1 else 1, 2, rate_hz, 0, "NONE", ""))
        file.writeframes(np.round(samples * 32767).astype("<i2").tobytes())
    return path


def class_folders(folder, rng, counts, **options):
    """Recordings of 5 s with one call each, in a folder for each class."""
    for label, count in counts.items():
        for index in range(count):
            calls = [(rng.uniform(0.2, 4), label)] if label != "background" else []
            samples = scene(rng, 5, calls, **options)
            write_wav(folder / label / f"{index}.wav", samples, options.get("rate_hz", RATE_HZ))
    return folder
