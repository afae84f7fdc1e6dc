"""Validated rows with their weights and distance: what all labellings share."""

from functools import cached_property
from hashlib import blake2b
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from ._spaces import Euclidean, Space, canonical_metric, float_rows, make_space
from ._threads import slices
from ._typing import Array, Data, Matrix, Metric, Params, Selection
from ._validation import check_distances, check_matrix, check_weights

# A distance is multiplied by this power of a factor that multiplies X.
_DEGREE = {
    "euclidean": 1,
    "manhattan": 1,
    "chebyshev": 1,
    "minkowski": 1,
    "precomputed": 1,
    "sqeuclidean": 2,
    "cosine": 0,
    "correlation": 0,
    "seuclidean": 0,
    "mahalanobis": 0,
}


class Rows:
    """The data of a clustering.

    Attributes
    ----------
    X : ndarray or CSR array
        The caller's values divided by `scale`. Read only.
    scale : float
        1, unless the values are so large or small that their squares would not be
        representable.
    weights : ndarray
        How often each row counts.
    own_weights : ndarray
        The part of that which is the row itself and not a copy: at most 1.
    """

    def __init__(
        self,
        X: Data,
        sample_weight: Data = None,
        metric: Metric = "euclidean",
        metric_params: Params | None = None,
    ) -> None:
        self.metric, self.params = canonical_metric(metric, metric_params)
        self.precomputed = self.metric == "precomputed"
        self.X, self.scale = check_matrix(X)
        if self.scale != 1 and (
            self.params.keys() - {"p", "w"} or self.metric not in _DEGREE
        ):
            self.X, self.scale = self.X * self.scale, 1.0
        if self.precomputed:
            check_distances(self.X)
        self.n_rows, self.n_features = self.X.shape
        self.sparse = sparse.issparse(self.X)
        self.weighted = sample_weight is not None
        self.weights = check_weights(sample_weight, self.n_rows)
        self.own_weights = (
            np.minimum(self.weights, 1) if self.weighted else self.weights
        )
        # Work that one labelling leaves for the next.
        self.memo: dict[str, Any] = {}

    def __getitem__(self, index: Selection) -> Matrix:
        return float_rows(self.X, index)

    def subset(self, index: Array, weights: Array | None = None) -> "Rows":
        """Return some of the rows, in the same units."""
        X = self.X[np.ix_(index, index)] if self.precomputed else self.X[index]
        if weights is None and self.weighted:
            weights = self.weights[index]
        rows = Rows(X, weights, self.metric, self.params)
        rows.scale *= self.scale
        return rows

    def blocks(self, width: int = 0, at_least: int = 1) -> list[slice]:
        """Cut the rows into cache-sized blocks, given `width` more values a row."""
        stored = self.X.nnz // self.n_rows + 1 if self.sparse else self.n_features
        return slices(self.n_rows, max(2**19 // (stored + width), at_least))

    @property
    def unit(self) -> float:
        """What a distance of 1 in `space` is in the caller's units."""
        degree = _DEGREE[str(self.metric)] if self.scale != 1 else 0
        return self.scale * self.scale if degree == 2 else self.scale**degree

    @cached_property
    def space(self) -> Space:
        """Distances by the metric."""
        return make_space(self.X, self.weights, self.metric, self.params)

    @cached_property
    def euclidean(self) -> Euclidean:
        """Euclidean distances, whatever the metric."""
        return Euclidean(self.X)

    @cached_property
    def groups(self) -> Array:
        """For each row, the position of the first row equal to it."""
        if self.sparse:
            X = self.X.copy()
            X.eliminate_zeros()
            keys = (
                X.indices[a:b].tobytes() + X.data[a:b].tobytes()
                for a, b in pairwise(X.indptr)
            )
        else:
            keys = (row.tobytes() for rows in self.blocks() for row in self[rows] + 0.0)
        seen: dict[bytes, int] = {}
        digests = (blake2b(key, digest_size=16).digest() for key in keys)
        return np.array([seen.setdefault(key, i) for i, key in enumerate(digests)])

    def is_plain(self, *metrics: str) -> bool:
        """Tell whether the metric is one of these, with no parameters."""
        return self.metric in metrics and not self.params
