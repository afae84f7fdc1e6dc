"""Random rows of a table that may be large, or on a Dask cluster."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances

from .._cluster.many import ROWS_A_CLUSTER, misfits
from .._data.centers import Centers
from .._data.columns import unpacked
from .._data.dataset import Dataset, first_equal_rows
from .._data.partition import MAX_PAIRED_CLUSTERS
from .._data.sample import MAX_ROWS
from .._data.sampling import draw_rows
from .._data.stream import Stream
from .._utils.memory import rows_within
from .._utils.typing import Array, Data
from .._utils.validation import check_weights

# Wide data is searched on fewer rows, so that they hold about this many values.
SAMPLE_VALUES = 4_000_000
# A row is far if it is this many times further from these rows than 99% of rows are.
FAR, N_PROBES = 2, 64
# At most so many far rows are collected, and so many near each other are a group.
MOST_FAR, LEAST_GROUP = 2_000, 20


class Sampler:
    """Random rows of a table, which is read again only if more are wanted."""

    def __init__(self, X: Data, weights: Array | None, seed: int) -> None:
        self.X, self.weights, self.seed = X, weights, seed
        self.stream = Stream(X, weights)
        if not self.stream.n_rows:
            raise ValueError("X has no rows: n_samples=0.")
        self.rows: Any = None
        self.size = rows_within(X, SAMPLE_VALUES, MAX_ROWS)
        present = self.stream.n_rows if weights is None else np.flatnonzero(weights)
        self.n_present = (
            self.stream.n_rows if weights is None else np.count_nonzero(weights)
        )
        size = min(self.n_present, ROWS_A_CLUSTER * MAX_PAIRED_CLUSTERS)
        self.order = np.random.default_rng(seed).choice(present, size, replace=False)

    def _first(self, size: int) -> Array:
        have = 0 if self.rows is None else len(self.rows)
        if len(new := self.order[have:size]):
            data = Dataset(self.stream.take(new))
            rows = data.unscale(data.X)
            rows = rows if rows.dtype == np.float32 else rows.astype(float, copy=False)
            self.rows = np.vstack([self.rows, rows]) if have else rows
        return self.rows[:size]

    def distinct(self, size: int) -> Array:
        """Return the distinct ones among `size` rows, in random order."""
        first = first_equal_rows(rows := self._first(size))
        kept = first == np.arange(len(rows))
        return rows if kept.all() else rows[kept]

    def sample(self) -> tuple[Data, Array | None]:
        """Return all rows if they are few, or some with weights that stand for all."""
        n = self.stream.n_rows
        if n <= self.size:
            return unpacked(self.stream.take(np.arange(n))), self.weights
        if self.weights is None and not sparse.issparse(self.X):
            rows = self._first(self.size)
            rows = np.vstack([rows, far_groups(rows, self.stream)])
            return rows, np.full(len(rows), n / len(rows))
        rng = np.random.default_rng(self.seed)
        index, weights = draw_rows(check_weights(self.weights, n), self.size, rng)
        return unpacked(self.stream.take(index)), weights


def far_groups(sample: Array, stream: Stream) -> Array:
    """Return some rows of the compact groups that lie far from nearly all of a sample.

    The sample has too few rows of a rare group to show it, however clear it is.
    """
    centers = Centers(sample[:N_PROBES], sample.dtype)
    residuals = centers.assign(sample).residuals
    limit = FAR**2 * np.quantile(residuals, 0.99)
    limits = np.full(N_PROBES, limit)
    far = np.vstack(stream.reduce(misfits, centers, limits, MOST_FAR / stream.n_rows))
    if len(far) < LEAST_GROUP:
        return sample[:0]
    is_near = euclidean_distances(far - far[0], squared=True) < limit
    far = far[is_near.sum(axis=1) >= LEAST_GROUP]
    return (
        np.random.default_rng(0)
        .permutation(far)[: len(sample) // 100]
        .astype(sample.dtype)
    )
