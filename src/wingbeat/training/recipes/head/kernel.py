"""Kernel ridge regression on embeddings.

Its answer falls to zero away from the windows that it was shown, so unlike a linear head it says
"none of these" of a stranger. It learns only what the backbone's own classifier leaves unexplained.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.signals import Floats

_PRIOR_TRUST = 3.0  # windows' worth of belief that a known class is the user's


@dataclass(frozen=True)
class Fit:
    """A label's value is ``features @ weights + trust * known``."""

    weights: Floats
    trust: Floats


class KernelRidge:
    """Works on the Nyström features of ``centres``, so its cost is linear in the windows."""

    def __init__(
        self,
        directions: Floats,
        centres: Floats,
        folds: NDArray[np.intp],
        *,
        sharpness: float,
        penalty: float,
    ) -> None:
        self._penalty, self._folds = penalty, folds
        among = np.exp(sharpness * (centres.astype(float) @ centres.T.astype(float) - 1))
        lower = np.linalg.cholesky(among + 1e-3 * np.eye(len(centres)))
        self._whitening = np.linalg.inv(lower).T.astype(np.float32)
        self._features = (
            np.exp(np.float32(sharpness) * (directions @ centres.T - 1)) @ self._whitening
        )

    def fit(self, targets: Floats, known: Floats, importance: Floats) -> tuple[Fit, Floats]:
        """Give the fit for the centres' kernels, and each window's values from the other folds."""
        root = np.sqrt(importance, dtype=np.float32)[:, None]
        scaled, wanted = self._features * root, np.hstack([targets, known]) * root
        parts = [
            np.flatnonzero(self._folds == fold) for fold in np.unique(self._folds[self._folds >= 0])
        ]
        gram, moments = scaled.T @ scaled, scaled.T @ wanted
        gram[np.diag_indices_from(gram)] += self._penalty

        def solve(rows: NDArray[np.intp]) -> Fit:
            own = scaled[rows]
            both = np.linalg.solve(gram - own.T @ own, moments - own.T @ wanted[rows])
            left = np.delete(wanted - scaled @ both, rows, axis=0)[:, targets.shape[1] :]
            with_targets, with_known = np.split(
                (np.tile(left, 2) * np.delete(wanted, rows, 0)).sum(0), 2
            )
            prior = _PRIOR_TRUST * self._penalty
            trust = np.clip((prior + with_targets) / (prior + with_known), 0, 1)
            for_targets, for_known = np.split(both, 2, axis=1)
            return Fit(for_targets - for_known * trust, trust)

        unseen = np.zeros_like(targets)
        for rows in parts:
            fit = solve(rows)
            unseen[rows] = self._features[rows] @ fit.weights + fit.trust * known[rows]
        whole = solve(np.empty(0, np.intp))
        return Fit(self._whitening @ whole.weights, whole.trust), unseen
