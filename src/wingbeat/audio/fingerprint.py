"""Telling copies of a recording, whatever their name, gain, rate or coding.

A fingerprint holds, for the first five seconds of sound, whether each band gained on its
neighbour from one moment to the next. Unrelated recordings agree on half of those signs, even from
one microphone, and copies on nearly all. No sound can be rebuilt from it.
"""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wingbeat.audio.resample import resample
from wingbeat.audio.source import AudioLike, AudioSource, open_audio
from wingbeat.core.signals import Floats

_RATE_HZ, _HOP, _WINDOW = 8000, 1000, 4000
_MOMENTS, _BANDS = 40, 16
_EDGES = np.round(np.geomspace(150, 3400, _BANDS + 2) * _WINDOW / _RATE_HZ).astype(int)
_SIGNS = _MOMENTS * _BANDS
_HASH_BYTES = 16
_LEAST_CHANGE = 0.03
_FEWEST_SHARED_SIGNS = 100
_LEAST_LIKENESS = 0.6
_SILENCE_S = 4
_ROWS_AT_ONCE = 512

FINGERPRINT_BYTES = _HASH_BYTES + 2 * _SIGNS // 8


def fingerprint(audio: AudioLike) -> bytes:
    """Give the fingerprint of a file, or of audio in memory. Raises AudioError."""
    wanted, pieces = _MOMENTS * _HOP + _WINDOW, [np.empty(0, np.float32)]
    with open_audio(audio) as source:
        for block in resample(_after_silence(source), from_hz=source.rate_hz, to_hz=_RATE_HZ):
            pieces.append(block)
            if sum(map(len, pieces)) >= wanted:
                break
    samples = np.concatenate(pieces)[:wanted]
    # The hash serves for clips too short to give enough signs.
    exact = hashlib.blake2b(samples.tobytes(), digest_size=_HASH_BYTES).digest()
    changes = np.zeros((_MOMENTS, _BANDS))
    if len(samples) > _WINDOW:
        frames = sliding_window_view(samples - samples.mean(), _WINDOW)[::_HOP]
        power = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))) ** 2
        bands = np.add.reduceat(power, _EDGES, axis=1)[:, :-1]
        levels = np.log(bands + 1e-6 * bands.mean() + 1e-60)
        changes[: len(levels) - 1] = np.diff(np.diff(levels, axis=1), axis=0)
    return exact + np.packbits([changes > _LEAST_CHANGE, changes < -_LEAST_CHANGE]).tobytes()


def find_copies(prints: Sequence[bytes], among: Sequence[bytes]) -> list[int | None]:
    """Give, for each of ``prints``, the place of the first in ``among`` with the same sound."""
    if not prints or not among:
        return [None] * len(prints)
    (hashes, signs), (other_hashes, other_signs) = _unpack(prints), _unpack(among)
    other_known = np.abs(other_signs)
    firsts: list[int | None] = []
    for first in range(0, len(prints), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        shared = np.abs(signs[rows]) @ other_known.T
        same = signs[rows] @ other_signs.T >= _LEAST_LIKENESS * shared
        same &= shared >= _FEWEST_SHARED_SIGNS
        same |= hashes[rows, None] == other_hashes
        firsts += [int(row.argmax()) if row.any() else None for row in same]
    return firsts


def _unpack(prints: Sequence[bytes]) -> tuple[np.ndarray, Floats]:
    raw = np.frombuffer(b"".join(prints), np.uint8).reshape(len(prints), FINGERPRINT_BYTES)
    rises, falls = np.split(np.unpackbits(raw[:, _HASH_BYTES:], axis=1).astype(np.float32), 2, 1)
    return raw[:, :8].copy().view(np.uint64)[:, 0], rises - falls


def _after_silence(source: AudioSource) -> Iterator[Floats]:
    """Skip a silent start in whole stretches, since coding and gain move its exact end."""
    blocks = iter(source)
    for block in blocks:
        if block.any():
            before = source.samples_read - len(block)
            first = before + int((block != 0).argmax())
            start = first - first % (_SILENCE_S * source.rate_hz)
            yield np.pad(block[max(0, start - before) :], (max(0, before - start), 0))
            break
    yield from blocks
