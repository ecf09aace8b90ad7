"""Generated recordings with known calls."""

import struct
import wave
from datetime import datetime, timedelta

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


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2)


def wav_with(path, samples, rate_hz=RATE_HZ, *, before=b"", after=b""):
    """Write mono 16-bit PCM, with other chunks before and after the samples."""
    form = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, rate_hz, 2 * rate_hz, 2, 16))
    sound = chunk(b"data", np.round(samples * 32767).astype("<i2").tobytes())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(chunk(b"RIFF", b"WAVE" + form + before + sound + after))
    return path


def moth_comment(clock, date, zone="UTC", device="24A0000000000001"):
    words = f"Recorded at {clock} {date} ({zone}) by AudioMoth {device} at medium gain."
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", words.encode() + b"\0"))


def season(folder, rng, *, sites=("north", "south"), files=3, seconds=6):
    """An AudioMoth at each site, with one recording a day and two calls in each."""
    for number, site in enumerate(sites):
        for index in range(files):
            when = datetime(2024, 5, 1, 5, 30) + timedelta(days=index)
            calls = [(rng.uniform(0.5, 2), "rise"), (rng.uniform(3.5, 5), "fall")]
            comment = moth_comment(f"{when:%X}", f"{when:%d/%m/%Y}", device=f"24A{number:013}")
            path = folder / site / f"{when:%Y%m%d_%H%M%S}.WAV"
            wav_with(path, scene(rng, seconds, calls), before=comment)
    return folder
