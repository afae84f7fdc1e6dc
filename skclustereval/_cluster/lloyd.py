"""Lloyd's algorithm for many runs on the same rows.

A search makes hundreds of small runs, on which scikit-learn's KMeans spends most of its
time validating and copying.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._distance.kernels import dense, squared_norms
from .._utils.typing import Array, Matrix

MAX_STEPS = 100
# A run ends when less than this share of the rows changes its cluster in a step.
SETTLED = 2e-3
# Single precision serves unless a squared norm is this many times the usual ones.
SINGLE_RANGE = 1e3


class Solution(NamedTuple):
    """The end of one run. Each centre is the mean of its rows."""

    inertia: float
    centers: Array
    labels: Array


class Lloyd:
    """Weighted rows, which should be centred if they are dense."""

    def __init__(self, X: Matrix, weights: Array) -> None:
        self.weights = weights
        self.norms = squared_norms(X).astype(float)
        self.total = float(self.norms @ weights)
        largest = self.norms.max()
        # The distances between a few rows say which digits matter.
        some = dense(X[:: X.shape[0] // 16 + 1])
        gaps = np.sort(squared_norms(some[1:] - some[:-1]))
        usual = gaps[len(gaps) // 4] if len(gaps) else 0
        is_single = 1e-20 < largest < min(SINGLE_RANGE * usual, 1e20)
        self.dtype = np.float32 if is_single else np.float64
        self.X = X.astype(self.dtype, copy=False)

    def _scores(self, centers: Array) -> Array:
        """Return each row's squared norm less its squared distances, halved."""
        centers = centers.astype(self.dtype)
        scores = self.X @ centers.T
        scores -= 0.5 * np.einsum("ij,ij->i", centers, centers)
        return scores

    def _sums(
        self, rows: Array | None, joined: Array, left: Array | None, k: int
    ) -> Array:
        """Return the change in the clusters' sums when `rows` move; None is all."""
        weights = self.weights if rows is None else self.weights[rows]
        each = np.arange(len(weights))
        if left is None and (k > 32 or sparse.issparse(self.X)):
            parts = weights.astype(self.dtype), joined, np.arange(len(weights) + 1)
            return dense(sparse.csc_array(parts, (k, len(weights))) @ self.X).astype(
                float
            )
        members = np.zeros((k, len(weights)), self.dtype)
        members[joined, each] = weights
        if left is not None:
            members[left, each] = -weights
        return (members @ (self.X if rows is None else self.X[rows])).astype(float)

    def run(
        self, start: Array, settled: float = SETTLED, max_steps: int = MAX_STEPS
    ) -> Solution:
        """Move the centres `start` until they have settled."""
        k = len(start)
        centers = np.array(start, dtype=float)
        labels = self._scores(centers).argmax(axis=1)
        sums = self._sums(None, labels, None, k)
        is_settled = False
        for step in range(max_steps + 1):
            sizes = np.bincount(labels, self.weights, k)[:, None]
            np.divide(sums, sizes, out=centers, where=sizes > 0)
            if step == max_steps or (is_settled and sizes.all()):
                break
            if not sizes.all():
                self._fill_empty(centers, sizes[:, 0] == 0)
            before, labels = labels, self._scores(centers).argmax(axis=1)
            moved = np.flatnonzero(labels != before)
            if not len(moved):
                break
            # Only the rows that moved change the sums.
            sums += self._sums(moved, labels[moved], before[moved], k)
            is_settled = len(moved) <= settled * len(labels)
        return Solution(self._inertia(centers, labels, sizes[:, 0]), centers, labels)

    def _inertia(self, centers: Array, labels: Array, sizes: Array) -> float:
        inertia = self.total - sizes @ squared_norms(centers)
        if inertia > 1e4 * np.finfo(self.dtype).eps * self.total or sparse.issparse(
            self.X
        ):
            return max(inertia, 0)
        # That difference has lost its digits, as it does beside a far outlier.
        return float(self.weights @ squared_norms(self.X - centers[labels]))

    def _fill_empty(self, centers: Array, is_empty: Array) -> None:
        """Move the centres without rows to the rows that are furthest from any."""
        squares = self.norms - 2 * self._scores(centers).max(axis=1)
        furthest = np.argsort(-squares * (self.weights > 0))[: is_empty.sum()]
        centers[np.flatnonzero(is_empty)[: len(furthest)]] = dense(self.X[furthest])

    def seeds(self, k: int, rng: np.random.Generator) -> Array:
        """Return starting centres by greedy k-means++."""
        chosen = []
        squares = np.full(len(self.norms), np.inf)
        odds = self.weights
        for i in range(k):
            n_trials = 2 + int(np.log(k)) if i else 1
            reached = np.cumsum(odds)
            trials = reached.searchsorted(rng.random(n_trials) * reached[-1])
            found = (-2 * dense(self.X[trials])) @ self.X.T + self.norms
            found += self.norms[trials, None]
            np.minimum(found, squares, out=found)
            best = (found @ self.weights).argmin()
            chosen.append(trials[best])
            squares = np.maximum(found[best], 0)
            odds = squares * self.weights
        return dense(self.X[chosen])
