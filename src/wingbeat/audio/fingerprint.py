"""Telling copies of a recording, whatever their name, gain, rate or coding.

A fingerprint holds, for the first five seconds of sound, whether each band gained on its
neighbour from one frame to the next. Unrelated recordings agree on half of those signs, even from
one microphone, and copies on nearly all. No sound can be rebuilt from it.
"""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wingbeat.audio.resample import resample
from wingbeat.audio.source import AudioLike, AudioSource, open_audio
from wingbeat.core.signals import Floats

_RATE_HZ = 8000
_HOP = 1000
_WINDOW = 4000
_FRAMES = 40
_BANDS = 16
_EDGE_BINS = np.round(np.geomspace(150, 3400, _BANDS + 2) * _WINDOW / _RATE_HZ).astype(int)
_HASH_BYTES = 16
_MIN_CHANGE = 0.03
_MIN_SHARED_SIGNS = 100
_MIN_SIMILARITY = 0.6
_SILENCE_STEP_S = 4
_ROWS_AT_ONCE = 512

FINGERPRINT_BYTES = _HASH_BYTES + 2 * _FRAMES * _BANDS // 8


def fingerprint(audio: AudioLike) -> bytes:
    """Give the fingerprint of a file, or of audio in memory. Raises AudioError."""
    length = _FRAMES * _HOP + _WINDOW
    pieces = [np.empty(0, np.float32)]
    with open_audio(audio) as source:
        for block in resample(_skip_silence(source), from_hz=source.rate_hz, to_hz=_RATE_HZ):
            pieces.append(block)
            if sum(map(len, pieces)) >= length:
                break
    samples = np.concatenate(pieces)[:length]
    # The hash serves for clips too short to give enough signs.
    digest = hashlib.blake2b(samples.tobytes(), digest_size=_HASH_BYTES).digest()
    changes = np.zeros((_FRAMES, _BANDS))
    if len(samples) > _WINDOW:
        frames = sliding_window_view(samples - samples.mean(), _WINDOW)[::_HOP]
        power = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))) ** 2
        bands = np.add.reduceat(power, _EDGE_BINS, axis=1)[:, :-1]
        levels = np.log(bands + 1e-6 * bands.mean() + 1e-60)
        changes[: len(levels) - 1] = np.diff(np.diff(levels, axis=1), axis=0)
    return digest + np.packbits([changes > _MIN_CHANGE, changes < -_MIN_CHANGE]).tobytes()


def find_copies(prints: Sequence[bytes], among: Sequence[bytes]) -> list[int | None]:
    """Give, for each of ``prints``, the index of the first in ``among`` with the same sound."""
    if not prints or not among:
        return [None] * len(prints)
    hashes, signs = _unpack(prints)
    other_hashes, other_signs = _unpack(among)
    other_has_sign = np.abs(other_signs)
    matches: list[int | None] = []
    for first in range(0, len(prints), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        shared_signs = np.abs(signs[rows]) @ other_has_sign.T
        is_copy = signs[rows] @ other_signs.T >= _MIN_SIMILARITY * shared_signs
        is_copy &= shared_signs >= _MIN_SHARED_SIGNS
        is_copy |= hashes[rows, None] == other_hashes
        for row in is_copy:
            matches.append(int(row.argmax()) if row.any() else None)
    return matches


def _unpack(prints: Sequence[bytes]) -> tuple[np.ndarray, Floats]:
    """Give each fingerprint's hash as a number, and its signs as -1, 0 or 1."""
    raw = np.frombuffer(b"".join(prints), np.uint8).reshape(len(prints), FINGERPRINT_BYTES)
    bits = np.unpackbits(raw[:, _HASH_BYTES:], axis=1).astype(np.float32)
    rises, falls = np.split(bits, 2, axis=1)
    return raw[:, :8].copy().view(np.uint64)[:, 0], rises - falls


def _skip_silence(source: AudioSource) -> Iterator[Floats]:
    """Skip a silent start in whole steps, since coding and gain move its exact end."""
    blocks = iter(source)
    for block in blocks:
        if block.any():
            block_start = source.samples_read - len(block)
            onset = block_start + int((block != 0).argmax())
            start = onset - onset % (_SILENCE_STEP_S * source.rate_hz)
            yield np.pad(block[max(0, start - block_start) :], (max(0, block_start - start), 0))
            break
    yield from blocks
