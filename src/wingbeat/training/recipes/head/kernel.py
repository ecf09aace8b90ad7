"""Kernel ridge regression on embeddings.

Its answer falls to zero away from the windows that it was shown, so unlike a linear head it says
"none of these" of a new sound. It learns only what the backbone's classifier leaves unexplained.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.signals import Floats

_PRIOR_TRUST = 3.0  # windows' worth of belief that a class of the backbone's is the user's


@dataclass(frozen=True)
class Solution:
    """A label's value is ``features @ weights + trust * prior_scores``."""

    weights: Floats
    trust: Floats


class KernelRidge:
    """Works on the Nyström features of ``centres``, so its cost is linear in the windows."""

    def __init__(
        self,
        vectors: Floats,
        centres: Floats,
        folds: NDArray[np.intp],
        *,
        sharpness: float,
        penalty: float,
    ) -> None:
        self._penalty = penalty
        self._fold_rows = [np.flatnonzero(folds == fold) for fold in np.unique(folds[folds >= 0])]
        centre_kernel = np.exp(sharpness * (centres.astype(float) @ centres.T.astype(float) - 1))
        lower = np.linalg.cholesky(centre_kernel + 1e-3 * np.eye(len(centres)))
        self._whitening = np.linalg.inv(lower).T.astype(np.float32)
        kernel = np.exp(np.float32(sharpness) * (vectors @ centres.T - 1))
        self._features = kernel @ self._whitening

    def fit(
        self, targets: Floats, prior_scores: Floats, window_weights: Floats
    ) -> tuple[Solution, Floats]:
        """Give the solution for the centres' kernels, and each window's out-of-fold values."""
        scale = np.sqrt(window_weights, dtype=np.float32)[:, None]
        features = self._features * scale
        wanted = np.hstack([targets, prior_scores]) * scale
        gram = features.T @ features
        gram[np.diag_indices_from(gram)] += self._penalty
        moments = features.T @ wanted

        def solve_without(rows: NDArray[np.intp]) -> Solution:
            left_out = features[rows]
            weights = np.linalg.solve(
                gram - left_out.T @ left_out, moments - left_out.T @ wanted[rows]
            )
            residuals = np.delete(wanted - features @ weights, rows, axis=0)
            prior_residuals = residuals[:, targets.shape[1] :]
            products = np.tile(prior_residuals, 2) * np.delete(wanted, rows, axis=0)
            with_targets, with_prior = np.split(products.sum(axis=0), 2)
            belief = _PRIOR_TRUST * self._penalty
            trust = np.clip((belief + with_targets) / (belief + with_prior), 0, 1)
            for_targets, for_prior = np.split(weights, 2, axis=1)
            return Solution(for_targets - for_prior * trust, trust)

        out_of_fold = np.zeros_like(targets)
        for rows in self._fold_rows:
            solution = solve_without(rows)
            learnt = self._features[rows] @ solution.weights
            out_of_fold[rows] = learnt + solution.trust * prior_scores[rows]
        solution = solve_without(np.empty(0, np.intp))
        return Solution(self._whitening @ solution.weights, solution.trust), out_of_fold
