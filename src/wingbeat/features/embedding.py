"""Arithmetic on embeddings, which are stored in half precision."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.signals import Floats


def to_float32(stored: NDArray[np.float16]) -> Floats:
    """Convert by looking up, which is several times faster than ``astype``."""
    return _float16_values().take(stored.view(np.uint16))


def unit_roots(embeddings: Floats) -> Floats:
    """Give unit vectors of square roots, in which a few strong dimensions do not drown the rest.

    >>> unit_roots(np.array([[9, -16]], np.float32))
    array([[ 0.6, -0.8]], dtype=float32)
    """
    roots = _signed_roots(embeddings)
    lengths = np.linalg.norm(roots, axis=1, keepdims=True)
    return np.asarray(roots / np.maximum(lengths, 1e-6), np.float32)


def cosine_similarity(stored: NDArray[np.float16], query: Floats) -> Floats:
    """Compare the `unit_roots` of each stored embedding with a ``query`` of unit length."""
    roots = _float16_roots().take(stored.view(np.uint16))
    lengths = np.sqrt(np.einsum("wd,wd->w", roots, roots))
    return np.asarray(roots @ query / np.maximum(lengths, 1e-6), np.float32)


def _signed_roots(values: Floats) -> Floats:
    return np.sign(values) * np.sqrt(np.abs(values))


@cache
@np.errstate(invalid="ignore")
def _float16_values() -> Floats:
    return np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


@cache
@np.errstate(invalid="ignore")
def _float16_roots() -> Floats:
    return _signed_roots(_float16_values())
