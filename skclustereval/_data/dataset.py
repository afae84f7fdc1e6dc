"""Validated rows with their weights and distance: what all labellings share."""

from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._distance.kernels import (
    EuclideanKernel,
    Kernel,
    canonical_metric,
    dense,
    float_rows,
    make_kernel,
)
from .._utils.memory import blocks, stored_width
from .._utils.typing import Array, Data, Matrix, Metric, Params, Selection
from .._utils.validation import (
    check_distances,
    check_in_memory,
    check_matrix,
    check_same_order,
    check_weights,
    row_index,
)
from .columns import as_array, unpacked
from .geography import unwrap_longitudes
from .kinds import check_numeric
from .mixed import GowerCoder, code_for_prototypes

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


WITHOUT_COORDINATES = ("precomputed", "gower")
# These distances take their scales from the rows.
ADAPTIVE = ("seuclidean", "mahalanobis", "gower")
# Empty columns add nothing to these distances.
_SKIP_ZEROS = ("euclidean", "sqeuclidean", "cosine", "manhattan", "chebyshev")


def used_columns(X: Data, keep: Array | None = None) -> Array | None:
    """Return the used columns, and `keep`, if wide sparse data is mostly empty."""
    if not sparse.issparse(X) or X.shape[1] <= 1000:
        return None
    used = np.bincount(X.indices, minlength=X.shape[1]) > 0
    used[[0, 1, 2] if keep is None else np.r_[0:3, keep]] = True
    return np.flatnonzero(used) if used.mean() < 0.5 else None


def _coded(
    X: Data, weights: Data, metric: Metric, params: Params
) -> tuple[Data, Metric, Params]:
    """Turn a table of mixed columns into numbers, with the distance that reads them."""
    if metric == "k-prototypes":
        return code_for_prototypes(X, **params), "euclidean", {}
    if metric == "gower" and "n_numbers" not in params:
        coder, X = GowerCoder.fit(X, weights, params)
        params = coder.params
    return X, metric, params


class Dataset:
    """The data of a clustering.

    Attributes
    ----------
    X : ndarray or CSR array
        The caller's values, scaled if their squares would not be representable. Read
        only. `unscale` takes results back to the caller's units.
    columns : ndarray or None
        Which of the caller's `width` columns `X` has, if empty ones were dropped.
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
        keep: Array | None = None,
    ) -> None:
        check_in_memory(X)
        check_same_order(X=row_index(X), sample_weight=row_index(sample_weight))
        self.index = row_index(X)
        X = unpacked(X)
        self.asked = canonical_metric(metric, metric_params)
        self._given, self.precomputed = X, metric == "precomputed"
        X, self.metric, self.params = _coded(X, sample_weight, *self.asked)
        # Whether clusters have means; otherwise only the distances count.
        self.has_coordinates = self.metric not in WITHOUT_COORDINATES
        try:
            self.X, self._scale = check_matrix(X)
        except (ValueError, TypeError) as error:
            check_numeric(X, error)
            raise
        self.n_rows, self.width = self.X.shape
        if self.precomputed:
            check_distances(self.X)
        self.weighted = sample_weight is not None
        self.weights = check_weights(sample_weight, self.n_rows)
        if self._scale != 1:
            self._rescale(X)
        if self.metric == "haversine":
            self.X = unwrap_longitudes(self.X)
        self.sparse = sparse.issparse(self.X)
        self.columns = (
            used_columns(self.X, keep)
            if self.metric in _SKIP_ZEROS and not self.params
            else None
        )
        if self.columns is not None:
            self.X = self.X[:, self.columns]
        self.n_features = self.X.shape[1]
        self.own_weights = (
            np.minimum(self.weights, 1) if self.weighted else self.weights
        )
        # Work that one labelling leaves for the next.
        self.memo: dict[str, Any] = {}

    def _rescale(self, X: Data) -> None:
        """Take the scale from the rows that count, if the metric allows any."""
        X = check_array(
            X, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False
        )
        if not self.weights.all():
            index = np.where(
                self.weights > 0, np.arange(self.n_rows), self.weights.argmax()
            )
            X = X[np.ix_(index, index)] if self.precomputed else X[index]
            self.X, self._scale = check_matrix(X)
        if self.params.keys() - {"p", "w"} or self.metric not in _DEGREE:
            self.X, self._scale = sparse.csr_array(X) if sparse.issparse(X) else X, 1.0

    @property
    def is_adaptive(self) -> bool:
        """Whether the distance between two rows depends on the other rows."""
        return self._scale != 1 or self.metric in ADAPTIVE

    def again(self, weights: Array, keep: Array | None = None) -> "Dataset":
        """Return the same input with other weights, or keeping more empty columns."""
        data = Dataset(self._given, weights, *self.asked, keep)
        data.weighted, data.own_weights = (
            self.weighted,
            self.own_weights * (weights > 0),
        )
        return data

    def __getitem__(self, index: Selection) -> Matrix:
        return float_rows(self.X, index)

    def subset(self, index: Array, weights: Array | None = None) -> "Dataset":
        """Return some of the rows, in the same units."""
        X = self.X[np.ix_(index, index)] if self.precomputed else self.X[index]
        if weights is None and self.weighted:
            weights = self.weights[index]
        data = Dataset(X, weights, self.metric, self.params)
        data._scale, data.width = data._scale * self._scale, self.width
        return data

    def blocks(self, width: int = 0, at_least: int = 1) -> list[slice]:
        """Cut the rows into cache-sized blocks, given `width` more values a row."""
        return blocks(self.n_rows, stored_width(self.X) + width, at_least)

    def unscale(self, values: Any, degree: int | None = 1) -> Any:
        """Return lengths to a power, or for None distances, in the caller's units."""
        if self._scale == 1:
            return values
        degree = _DEGREE[str(self.metric)] if degree is None else degree
        with np.errstate(over="ignore"):
            return np.ldexp(values, degree * int(np.log2(self._scale)))

    @cached_property
    def kernel(self) -> Kernel:
        """Distances by the metric."""
        return make_kernel(self.X, self.weights, self.metric, self.params)

    @cached_property
    def euclidean(self) -> EuclideanKernel:
        """Euclidean distances, whatever the metric."""
        return EuclideanKernel(self.X)

    @cached_property
    def groups(self) -> Array:
        """For each row, the position of the first row equal to it."""
        return first_equal_rows(self.X)


def fingerprints(X: Data) -> Array:
    """Return one integer for each row, which equal rows share in any container."""
    X = check_array(
        X, accept_sparse="csr", dtype=(np.float64, np.float32), ensure_all_finite=False
    )
    factors = np.random.default_rng(0).integers(
        2**63, size=X.shape[1], dtype="u8"
    ) | np.uint64(1)

    def bits(values: Array) -> Array:
        raw = np.add(values, 0.0, dtype=float).view("u8")  # -0 is 0
        return raw ^ (raw >> np.uint64(26)) ^ (raw >> np.uint64(52))

    if not sparse.issparse(X):
        return np.hstack([bits(X[rows]) @ factors for rows in blocks(*X.shape)])
    totals = np.r_[np.uint64(0), np.cumsum(bits(X.data) * factors[X.indices])]
    return totals[X.indptr[1:]] - totals[X.indptr[:-1]]


def row_keys(X: Data) -> Array:
    """Return `fingerprints`, also for rows that are not numbers."""
    try:
        return fingerprints(X)
    except (ValueError, TypeError):
        rows = as_array(X).astype(object)
        texts = (repr(np.asarray(row).tolist()).encode() for row in rows)
        digests = (blake2b(text, digest_size=8).digest() for text in texts)
        return np.frombuffer(b"".join(digests), "u8")


def first_equal_rows(X: Data) -> Array:
    """Return, for each row of any kind, the position of the first row equal to it."""
    _, first, groups = np.unique(row_keys(X), return_index=True, return_inverse=True)
    return first[groups]


def varying_columns(X: Matrix) -> Array:
    """Return the positions of the columns that are not constant."""
    low, high = (dense(bound).ravel() for bound in (X.min(axis=0), X.max(axis=0)))
    return np.flatnonzero(low < high)
