"""Distances between two blocks of rows, for every supported metric."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import distance
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances, manhattan_distances

from .._utils.memory import TILE, blocks, budget, chunk_rows, slices
from .._utils.typing import Array, Matrix, Metric, Params, Selection

# Dot products lose about ``eps * norm**2``. A squared distance below this share of the
# squared norm has too few digits left, and is computed again from differences.
CANCELLATION = {np.dtype(np.float64): 1e-6, np.dtype(np.float32): 1e-2}

_ALIASES = {
    "l2": "euclidean",
    "nan_euclidean": "euclidean",
    "l1": "manhattan",
    "cityblock": "manhattan",
    "infinity": "chebyshev",
    "p": "minkowski",
}
_MINKOWSKI = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}
_BOOLEAN = {"dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"}


def canonical_metric(metric: Metric, params: Params | None) -> tuple[Metric, Params]:
    """Give each distance one name, so that synonyms take the same fast path."""
    params = dict(params or {})
    if callable(metric):
        name = getattr(metric, "__name__", "")
        if getattr(distance, name, None) is not metric:
            return metric, params
        metric = name
    if not isinstance(metric, str):
        raise ValueError(f"metric must be a name or a callable, got {metric!r}.")
    metric = _ALIASES.get(metric, metric)
    if metric == "minkowski" and params.get("p", 2) in _MINKOWSKI:
        metric = _MINKOWSKI[params.pop("p", 2)]
    return metric, params


def dense(X: Matrix) -> Array:
    """Return a block as a dense array."""
    return X.toarray() if sparse.issparse(X) else X


def squared_norms(X: Matrix) -> Array:
    """Return each row's squared length."""
    if sparse.issparse(X):
        return X.multiply(X).sum(axis=1)
    return np.einsum("ij,ij->i", X, X)


def float_rows(X: Matrix, index: Selection) -> Matrix:
    """Return some rows in float64."""
    if sparse.issparse(X):
        return X[index]
    return np.ascontiguousarray(X[index], dtype=np.float64)


def positions(index: Selection, X: Matrix) -> Array:
    """Return a selection of rows as an array."""
    return np.arange(*index.indices(X.shape[0])) if isinstance(index, slice) else index


def unit_rows(X: Matrix) -> Matrix:
    """Scale rows to length one; rows of zeros stay as they are."""
    norms = np.sqrt(squared_norms(X))
    factors = 1 / np.where(norms > 0, norms, 1)
    return (
        sparse.diags_array(factors) @ X if sparse.issparse(X) else X * factors[:, None]
    )


@dataclass
class Block:
    """Some rows of a matrix, in the form that their kernel computes with."""

    source: Matrix
    index: Selection
    values: Matrix
    norms: Array

    def fresh(self) -> "Block":
        """Return a copy whose `left` is dropped with it, for a block that is kept."""
        return replace(self)

    @cached_property
    def left(self) -> Matrix:
        """Rows ``[-2x, |x|^2, 1]``, whose products with ``[y, 1, |y|^2]`` are d^2."""
        left = self.values * -2
        left[:, -2], left[:, -1] = self.norms, 1
        return left

    @cached_property
    def reach(self) -> float:
        """The largest squared norm."""
        return float(self.norms.max())


class Kernel:
    """Distances by any SciPy name or callable; the base of the faster kernels."""

    def __init__(self, X: Matrix, metric: Metric, params: Params) -> None:
        self.X, self.metric, self.params = X, metric, params
        self.keeps_sparse = metric == "manhattan" and not params and is_wide_sparse(X)

    @property
    def tile_rows(self) -> int:
        """Rows to a block: fewer where they are wide or each distance is slow."""
        if callable(self.metric):
            return 64
        return TILE if self.keeps_sparse else min(TILE, chunk_rows(self.X.shape[1]))

    def without_roots(self) -> "Kernel":
        """Return the kernel of the squares if those cost less, or else this one."""
        return self

    def is_plain(self, *metrics: str) -> bool:
        """Tell whether the metric is one of these, with no parameters."""
        return self.metric in metrics and not self.params

    def can_hold(self, n_rows: int) -> bool:
        """Tell whether this many prepared rows may be kept for reuse."""
        return self.keeps_sparse or n_rows * self.X.shape[1] <= budget()

    def preparer(
        self, n_rows: int, prepare: Callable[[int], Any]
    ) -> Callable[[int], Any]:
        """Return `prepare`, remembering its blocks if that many rows may be kept."""
        return cache(prepare) if self.can_hold(n_rows) else prepare

    def take(self, index: Selection, source: Matrix = None) -> Block:
        """Prepare rows of the data, or of `source`, for `between`."""
        source = self.X if source is None else source
        return Block(source, index, self.coordinates(source, index), np.empty(0))

    def to_points(self, points: Matrix) -> Callable[[Selection], Array]:
        """Return a function that gives some rows' distances to all of `points`."""
        targets, step = self.take(slice(None), points), chunk_rows(self.X.shape[1])

        def distances(rows: Selection) -> Array:
            index = positions(rows, self.X)
            whole = self.keeps_sparse or len(index) <= step
            parts = [rows] if whole else [index[s] for s in slices(len(index), step)]
            return np.vstack([self.between(self.take(p), targets) for p in parts])

        return distances

    def coordinates(self, source: Matrix, index: Selection) -> Matrix:
        """Return rows as the metric sees them."""
        rows = float_rows(source, index)
        rows = rows if self.keeps_sparse else dense(rows)
        return (
            rows != 0
            if isinstance(self.metric, str) and self.metric in _BOOLEAN
            else rows
        )

    def between(self, a: Block, b: Block) -> Array:
        """Return a new array of the distances from the rows of `a` to those of `b`."""
        if self.keeps_sparse:
            tile = manhattan_distances(a.values, b.values)
        elif self.metric == "gower":
            tile = _gower(a.values, b.values, **self.params)
        elif self.metric == "haversine":
            tile = haversine_distances(a.values, b.values)
        else:
            name = "cityblock" if self.metric == "manhattan" else self.metric
            tile = cdist(a.values, b.values, name, **self.params)
        if a is b:
            np.fill_diagonal(tile, 0)
        if not -1e-12 <= tile.min() <= tile.max() < np.inf:
            raise ValueError(
                f"metric={self.metric!r} gives negative, NaN or infinite distances "
                "for some rows of X."
            )
        return np.abs(tile, out=tile)


def _gower(A: Array, B: Array, n_numbers: int, weights: Array) -> Array:
    """Return Gower's distances between rows that a `GowerCoder` has made."""
    known = [A >= 0, B >= 0]
    numbers = [
        np.maximum(rows[:, :n_numbers], 0) * weights[:n_numbers] for rows in (A, B)
    ]
    tile = cdist(*numbers, "cityblock")
    if len(of_codes := weights[n_numbers:]):
        is_uniform = of_codes.min() == of_codes.max()
        shares = cdist(
            A[:, n_numbers:],
            B[:, n_numbers:],
            "hamming",
            w=None if is_uniform else of_codes,
        )
        tile += np.round(of_codes.sum() * shares, 12)
    if all(map(np.all, known)):
        return tile / weights.sum()
    # Take out what each value has added against a missing one.
    a, b = (
        np.c_[x, k[:, n_numbers:] * of_codes]
        for x, k in zip(numbers, known, strict=True)
    )
    tile -= np.c_[a, ~known[0]] @ np.c_[~known[1], b].T
    shared = (known[0] * weights) @ known[1].T
    tile[tile < 1e-11] = 0  # only rounding
    return np.where(shared > 0, tile / np.where(shared > 0, shared, 1), 1)


class PrecomputedKernel(Kernel):
    """Distances read from a square matrix."""

    tile_rows = TILE

    def can_hold(self, n_rows: int) -> bool:
        return True

    def take(self, index: Selection, source: Matrix = None) -> Block:
        return Block(self.X, index, positions(index, self.X), np.empty(0))

    def between(self, a: Block, b: Block) -> Array:
        tile = np.abs(self.X[np.ix_(a.values, b.values)], dtype=np.float64)
        if a is b:
            np.fill_diagonal(tile, 0)
        return tile


def is_wide_sparse(X: Matrix) -> bool:
    """Tell whether sparse products beat dense ones on blocks of `X`."""
    return sparse.issparse(X) and X.shape[1] > 256 and X.nnz < 0.05 * np.prod(X.shape)


class EuclideanKernel(Kernel):
    """Distances that are a function of the Euclidean one, from one matrix product.

    `transform` maps rows to the coordinates in which that holds.
    """

    def __init__(
        self,
        X: Matrix,
        metric: Metric = "euclidean",
        transform: Callable[[Matrix], Matrix] = lambda rows: rows,
        dtype: type = np.float64,
    ) -> None:
        super().__init__(X, metric, {})
        self.transform, self.dtype = transform, np.dtype(dtype)
        self.angular = metric in ("cosine", "correlation")
        self.squared = self.angular or metric == "sqeuclidean"
        self.keeps_sparse = is_wide_sparse(X) and metric in (
            "euclidean",
            "sqeuclidean",
            "cosine",
        )

    @cached_property
    def origin(self) -> Array:
        """A point among the rows, whatever the outliers: small norms keep digits."""
        step = -(-self.X.shape[0] // 31)
        rows = self.coordinates(self.X, slice(None, None, step))
        return np.sort(rows, axis=0)[len(rows) // 2]

    @cached_property
    def double(self) -> "EuclideanKernel":
        """The same kernel in double precision."""
        return EuclideanKernel(self.X, self.metric, self.transform)

    def without_roots(self) -> Kernel:
        if self.squared:
            return self
        other = copy.copy(self)
        other.squared = True
        return other

    def coordinates(self, source: Matrix, index: Selection) -> Matrix:
        return self.transform(super().coordinates(source, index))

    def take(self, index: Selection, source: Matrix = None) -> Block:
        source = self.X if source is None else source
        rows = self.coordinates(source, index)
        if self.keeps_sparse:
            return Block(source, index, rows, squared_norms(rows))
        values = np.empty((len(rows), rows.shape[1] + 2), self.dtype)
        centred = np.subtract(rows, self.origin, out=values[:, :-2])
        norms = np.einsum("ij,ij->i", centred, centred, dtype=np.float64)
        values[:, -2], values[:, -1] = 1, norms
        return Block(source, index, values, norms)

    def between(self, a: Block, b: Block) -> Array:
        tile = self.squared_between(a, b)
        if not self.squared:
            return np.sqrt(tile, out=tile)
        if self.angular:
            # As in scikit-learn, a row of zeros is at distance 1 from all other rows.
            tile[self._zero_rows(a)] += 1
            tile[:, self._zero_rows(b)] += 1
            tile *= 0.5
            if a is b:
                np.fill_diagonal(tile, 0)
        return tile

    def _zero_rows(self, block: Block) -> Array:
        if self.keeps_sparse:
            return np.flatnonzero(block.norms == 0)
        origin = self.origin.astype(self.dtype)
        likely = np.flatnonzero(np.abs(block.norms - origin @ origin) < 1e-3)
        return likely[(block.values[likely, :-2] == -origin).all(axis=1)]

    def squared_between(self, a: Block, b: Block) -> Array:
        """Return squared Euclidean distances between transformed rows."""
        if self.keeps_sparse:
            tile = dense(a.values @ b.values.T)
            tile *= -2
            tile += a.norms[:, None]
            tile += b.norms
        else:
            tile = a.left @ b.values.T
        if a is b:
            np.fill_diagonal(tile, np.inf)
        # Two rows can be close only if their norms are alike.
        limit = 2 * CANCELLATION[self.dtype] * min(a.reach, b.reach)
        if tile.min() < limit:
            tile = self._repair(tile, a, b, np.flatnonzero(tile < limit))
        if a is b:
            np.fill_diagonal(tile, 0)
        return tile

    def _repair(self, tile: Array, a: Block, b: Block, suspects: Array) -> Array:
        if self.dtype == np.float32 and len(suspects) > tile.size / 256:
            exact = self.double
            return exact.squared_between(
                exact.take(a.index, a.source), exact.take(b.index, b.source)
            ).astype(np.float32)
        if not self.keeps_sparse and len(suspects) > tile.size / 8:
            A, B = (self.coordinates(block.source, block.index) for block in (a, b))
            return cdist(A, B, "sqeuclidean")
        width = a.values.size // len(a.norms) + 1
        for part in blocks(len(suspects), width):
            i, j = np.divmod(suspects[part], tile.shape[1])
            A = self.coordinates(a.source, positions(a.index, a.source)[i])
            B = self.coordinates(b.source, positions(b.index, b.source)[j])
            tile[i, j] = squared_norms(A - B)
        return tile


def make_kernel(X: Matrix, weights: Array, metric: Metric, params: Params) -> Kernel:
    """Return the fastest kernel that computes `metric`."""
    if metric == "precomputed":
        return PrecomputedKernel(X, metric, params)
    if metric in ("seuclidean", "mahalanobis"):
        return EuclideanKernel(X, metric, _whitener(X, weights, metric, params))
    if params or metric not in ("euclidean", "sqeuclidean", "cosine", "correlation"):
        return Kernel(X, metric, params)
    if metric == "cosine":
        return EuclideanKernel(X, metric, unit_rows)
    if metric == "correlation":
        return EuclideanKernel(X, metric, _standard_rows)
    return EuclideanKernel(X, metric)


def _standard_rows(rows: Array) -> Array:
    rows = rows - rows[:, :1]  # makes constant rows exactly zero
    return unit_rows(rows - rows.mean(axis=1, keepdims=True))


def _whitener(X: Matrix, weights: Array, metric: Metric, params: Params) -> Callable:
    """Return the linear map after which `metric` is Euclidean.

    It comes from all rows at once; SciPy would estimate it anew for each block.
    """
    full = metric == "mahalanobis"
    if full and X.shape[1] >= X.shape[0] and not params:
        raise ValueError("metric='mahalanobis' needs more rows than columns.")
    first = dense(float_rows(X, np.array([weights.argmax()])))
    mean, second = np.zeros(X.shape[1]), 0.0
    for rows in blocks(*X.shape):
        block = (dense(float_rows(X, rows)) - first) * (weights[rows, None] > 0)
        weighted = block * (weights[rows, None] / weights.sum())
        mean += weighted.sum(axis=0)
        second += weighted.T @ block if full else (weighted * block).sum(axis=0)
    count = np.maximum(weights[weights > 0], 1).sum()
    spread = (second - (np.outer(mean, mean) if full else mean**2)) * count
    spread /= max(count - 1, 1)
    if not full:
        variances = np.asarray(params.get("V", spread), dtype=float)
        factors = np.where(variances > 0, variances, np.inf) ** -0.5
        return partial(_shift_and_map, np.multiply, first, factors)
    if "VI" in params:
        return partial(
            _shift_and_map, np.matmul, first, np.linalg.cholesky(params["VI"])
        )
    # By way of the correlations, so that the columns' units do not matter.
    spread = np.asarray(params.get("V", spread), dtype=float)
    stds = np.sqrt(np.where(spread.diagonal() > 0, spread.diagonal(), np.inf))
    values, vectors = np.linalg.eigh(spread / np.outer(stds, stds))
    if values[0] < 1e-13 * len(values):
        raise ValueError("metric='mahalanobis' needs linearly independent columns.")
    return partial(
        _shift_and_map, np.matmul, first, vectors / np.sqrt(values) / stds[:, None]
    )


def _shift_and_map(product: Callable, origin: Array, by: Array, rows: Array) -> Array:
    return product(rows - origin, by)
