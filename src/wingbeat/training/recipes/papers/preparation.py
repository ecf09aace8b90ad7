"""Standardising and reducing the dimensions, fitted on training frames alone."""

import numpy as np

from wingbeat.core.errors import TrainingError
from wingbeat.core.signals import Floats
from wingbeat.models.graph import Graph
from wingbeat.training.recipes.papers.sampling import Classes, Patches
from wingbeat.training.recipes.settings import Settings

_MAX_FRAMES = 20_000
_DROPPED_PER_ROUND = 8
_ROUNDING = 1e-4
_MIN_SHARE = 1e-3


def prepare(graph: Graph, patches: Patches, settings: Settings, rng: np.random.Generator) -> str:
    """Add the preparation to ``graph``. Its result is ``[patch, dimension, frame]`` too."""
    count, dimensions, width = patches.features.shape
    picks = rng.permutation(count * width)[:_MAX_FRAMES]
    frames = patches.features[picks // width, :, picks % width]
    values = graph.add("Identity", graph.features)
    if settings["standardise"]:
        centre = frames.mean(axis=0, dtype=np.float64).astype(np.float32)
        deviation = frames.std(axis=0, dtype=np.float64)
        # Scaling up a dimension that only rounding moves would let gain change the scores.
        constant = deviation <= np.minimum(_ROUNDING, _MIN_SHARE * np.median(deviation))
        scale = np.where(constant, 0, 1 / np.maximum(deviation, 1e-30)).astype(np.float32)
        values = graph.add("Mul", graph.add("Sub", values, centre[:, None]), scale[:, None])
        frames = (frames - centre) * scale
    if settings["reduction"] == "none":
        return values
    kept = settings["dimensions"]
    if kept > dimensions:
        raise TrainingError(
            f"The front end has {dimensions} dimensions, so {kept} cannot be kept. "
            "Lower the setting dimensions."
        )
    if settings["reduction"] == "rfe":
        selected = _eliminate_features(frames, patches.classes[picks // width], kept)
        return graph.add("Gather", values, selected, axis=1)
    from sklearn.decomposition import PCA

    pca = PCA(min(kept, len(frames)), svd_solver="covariance_eigh").fit(frames.astype(np.float64))
    centred = graph.add("Sub", values, pca.mean_.astype(np.float32)[:, None])
    return graph.add("MatMul", pca.components_.astype(np.float32), centred)


def _eliminate_features(frames: Floats, classes: Classes, kept: int) -> Classes:
    """Drop the dimensions with the least weight in a linear SVM, refit, and so on.

    The least-squares form of the SVM has a closed solution, so all the rounds take a second.
    """
    from sklearn.feature_selection import RFE
    from sklearn.linear_model import RidgeClassifier

    # Neighbouring bins say nearly the same, and a weak penalty would rank them by their noise.
    ranker = RidgeClassifier(alpha=0.1 * len(frames) * float(frames.var(axis=0).mean()))
    search = RFE(ranker, n_features_to_select=kept, step=_DROPPED_PER_ROUND).fit(frames, classes)
    return np.flatnonzero(search.support_)
