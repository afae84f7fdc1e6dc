"""Random rows of a table that may be large, or on a Dask cluster."""

from typing import Any

import numpy as np
from scipy import sparse

from .._cluster.many import ROWS_A_CLUSTER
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
            return self._first(self.size), np.full(self.size, n / self.size)
        rng = np.random.default_rng(self.seed)
        index, weights = draw_rows(check_weights(self.weights, n), self.size, rng)
        return unpacked(self.stream.take(index)), weights
