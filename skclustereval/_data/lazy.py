"""Labellings and partitions of Dask data, of which the client holds only totals.

Each block becomes an ordinary partition that knows those totals, and runs the same code
as data in memory does.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._distance.kernels import canonical_metric
from .._utils.typing import Array, Data, Metric, Noise, Params
from .._utils.validation import (
    category_order,
    check_in_memory,
    check_weights,
    is_lazy,
    row_index,
)
from .dataset import ADAPTIVE, WITHOUT_COORDINATES, Dataset
from .labelling import Importance, Labelling
from .partition import Partition
from .sampling import Drawn, Lots
from .stream import Stream

# What all rows decide, and each block is told.
_TOTALS = (
    "classes",
    "k",
    "sizes",
    "counts",
    "noise",
    "noise_weight",
    "means",
    "given_centers",
)


@dataclass
class _Census:
    """The labels of some blocks, with the weight, rows and observations of each."""

    totals: dict[Any, Array]
    dtype: Any
    order: list | None  # of ordered categories

    def __add__(self, other: "_Census") -> "_Census":
        both = self.totals.keys() | other.totals.keys()
        totals: Params = {
            y: self.totals.get(y, 0) + other.totals.get(y, 0) for y in both
        }
        if self.order != other.order:
            raise ValueError("The blocks of labels have different ordered categories.")
        alike = (self.dtype.kind in "iu") == (other.dtype.kind in "iu")
        dtype = np.result_type(self.dtype, other.dtype) if alike else np.dtype(object)
        return _Census(totals, dtype, self.order)


def _block_weights(weights: Data, n_rows: int) -> Array:
    """Validate weights, which in one block may all be zero."""
    if weights is not None and not np.any(weights):
        return np.zeros(n_rows)
    return check_weights(weights, n_rows)


def _census(start: int, X: None, labels: Data, weights: Data) -> _Census:
    found = Labelling(labels, noise="cluster")
    weights = _block_weights(weights, len(found.codes))
    columns = weights, weights > 0, np.maximum(weights, 1) * (weights > 0)
    totals = np.column_stack([np.bincount(found.codes, column) for column in columns])
    by_label = dict(zip(found.classes.tolist(), totals, strict=True))
    return _Census(by_label, found.classes.dtype, category_order(labels))


class _Block(Partition):
    """Some rows under the numbering of all. Without `X` it is only a labelling."""

    is_block = True

    def __init__(self, X: Data, labels: Data, weights: Data, state: Params) -> None:
        vars(self).update(state)
        own = Labelling(labels, noise="cluster")
        places = {label: code for code, label in enumerate(self.classes.tolist())}
        codes = np.array([places.get(y, self.k) for y in own.classes.tolist()])[
            own.codes
        ]
        self.row_weights = _block_weights(weights, len(codes))
        self.own_weights, self.memo = np.minimum(self.row_weights, 1), {}
        self.is_noise = (codes == self.k) & (self.row_weights > 0)
        self._number(codes)
        if X is not None:
            self.data = Dataset(X, None, *state["distance"])
            if self.data.sparse or self.data.unscale(1.0) != 1:
                raise ValueError(
                    "Dask data must be dense, with values from 1e-30 to 1e30."
                )
            self.data.weighted = weights is not None
        if state.get("adopt") and len(strays := np.flatnonzero(self.is_noise)):
            adopt, before = state["adopt"]
            codes[strays] = adopt(_Block(X, labels, weights, before), strays)
            self._number(codes)

    def _number(self, codes: Array) -> None:
        self.codes = np.where(self.row_weights > 0, codes, self.k)
        self.weights = np.where(self.codes < self.k, self.row_weights, 0.0)
        self.complete = False


def _on_block(
    start: int,
    X: Data,
    labels: Data,
    weights: Data,
    state: Params,
    func: Callable,
    *args: Any,
) -> Any:
    return func(_Block(X, labels, weights, state), *args)


def _lots(
    start: int,
    X: Data,
    labels: Data,
    weights: Data,
    state: Params,
    quotas: Array,
    seed: int,
    importance: Importance,
) -> Lots:
    return _Block(X, labels, weights, state).lots(quotas, seed, importance, start)


@dataclass
class _Moments:
    """Each cluster's size, observations and mean in some blocks."""

    sizes: Array
    counts: Array
    means: Array

    def __add__(self, other: "_Moments") -> "_Moments":
        sizes = self.sizes + other.sizes
        shares = other.sizes / np.where(sizes > 0, sizes, 1)
        means = self.means + shares[:, None] * (other.means - self.means)
        return _Moments(sizes, self.counts + other.counts, means)


def _moments(block: _Block) -> _Moments:
    found = _Moments(
        np.zeros(block.k), np.zeros(block.k), np.zeros((block.k, block.data.n_features))
    )
    if block.weights.any():
        own = Partition(block.data.again(block.weights), block.codes)
        found.sizes[own.classes], found.counts[own.classes] = own.sizes, own.row_counts
        found.means[own.classes] = own.means
    return found


class LazyLabelling(Labelling):
    """The labels of Dask data: their totals, and samples of the rows."""

    lazy = True

    def __init__(
        self,
        X: Data,
        labels: Data,
        sample_weight: Data = None,
        noise: Noise = "penalize",
    ) -> None:
        self.stream = Stream(X, labels, sample_weight)
        census = self.stream.without_table().reduce(_census)
        totals = np.array(list(census.totals.values()))
        if "-1" in census.totals and is_lazy(labels) and noise != "cluster":
            raise ValueError(
                "The labels hold the string '-1'. Dask turns the noise label -1 into "
                "that when other labels are strings. Use integer labels, or pass "
                "noise='cluster' if it names a cluster."
            )
        names = np.array(list(census.totals), census.dtype)
        found = Labelling(names, totals[:, 0], noise, census.order)
        self.classes, self.k, self.sizes = found.classes, found.k, found.sizes
        self.noise, self.noise_weight = noise, found.noise_weight
        rows, self.counts = (
            np.bincount(found.codes, c, self.k + 1)[: self.k] for c in totals.T[1:]
        )
        self.n_members, self.row_counts = rows.astype(int), self.counts

    @property
    def state(self) -> Params:
        """What a block must know."""
        return {
            key: value
            for key, value in vars(self).items()
            if key in (*_TOTALS, "distance", "adopt")
        }

    def lots(
        self, quotas: Array, seed: int, importance: Importance, start: int = 0
    ) -> Lots:
        # Only the importance of a row needs the row itself.
        stream = self.stream.without_table() if importance is None else self.stream
        return stream.reduce(_lots, self.state, quotas, seed, importance)


class LazyPartition(LazyLabelling, Partition):
    """A partition of Dask data. Its `data` holds the means in place of the rows."""

    def __init__(
        self,
        X: Data,
        labels: Data,
        sample_weight: Data,
        noise: Noise,
        centers: Data,
        metric: Metric,
        params: Params | None,
    ) -> None:
        self.distance = canonical_metric(metric, params)
        if self.distance[0] in (*ADAPTIVE, *WITHOUT_COORDINATES, "haversine"):
            check_in_memory(X, f"metric={metric!r}")
        super().__init__(X, labels, sample_weight, noise)
        self.weighted, self.given_centers, self.memo = (
            sample_weight is not None,
            None,
            {},
        )
        self._measure()
        self.given_centers = None if centers is None else self._check_centers(centers)

    def _measure(self) -> None:
        found = self.over_blocks(_moments)
        self.sizes, self.counts, self.means = found.sizes, found.counts, found.means
        self.data = Dataset(
            self.means if self.k else np.ones((1, 1)), None, *self.distance
        )
        self.data.weighted = self.weighted

    def over_blocks(self, func: Callable, *args: Any) -> Any:
        """Return the sum of ``func(block, *args)``, from one pass over the rows."""
        return self.stream.reduce(_on_block, self.state, func, *args)

    def adopting(self, adopt: Callable[[Partition, Array], Array]) -> Partition:
        other = copy.copy(self)
        for name in ("inertias", "radii", "grand_mean"):
            vars(other).pop(name, None)
        vars(other).update(
            adopt=(adopt, self.state), memo={}, noise="cluster", noise_weight=0.0
        )
        other._measure()
        return other

    def _all_equal(self) -> bool:
        return bool((self.means == self.means[0]).all() and not self.inertias.any())

    def _rows(self, drawn: Drawn) -> Dataset:
        return Dataset(self.stream.take(drawn.rows), drawn.weights, *self.distance)


def partition_of(
    X: Data,
    labels: Data,
    sample_weight: Data = None,
    noise: Noise = "penalize",
    centers: Data = None,
    metric: Metric = "euclidean",
    params: Params | None = None,
) -> Partition:
    """Return the partition of data in memory, or of Dask data where it is."""
    if is_lazy(X):
        return LazyPartition(X, labels, sample_weight, noise, centers, metric, params)
    return Partition(Dataset(X, sample_weight, metric, params), labels, noise, centers)


def labelled_sample(
    X: Data, labels: Data, sample_weight: Data, size: int, noise: Noise = "penalize"
) -> tuple[Labelling, Drawn, Data]:
    """Return the labelling of all rows, a sample of every cluster, and its rows."""
    if is_lazy(X):
        found: Any = LazyLabelling(X, labels, sample_weight, noise)
        stream = found.stream
    else:
        found, stream = Labelling(labels, sample_weight, noise), Stream(X)
        found.check_rows(stream.n_rows, row_index(X))
    found.check_has_clusters()
    drawn = found.draw(max(size, 20 * found.k), np.random.RandomState(0))
    return found, drawn, stream.take(drawn.rows)
