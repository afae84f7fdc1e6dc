"""A data set with one labelling, and the sums that indices are made from."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial, wraps
from numbers import Integral
from typing import Any, TypeVar, cast

import numpy as np
from scipy import sparse
from sklearn.utils import check_array, check_random_state, check_scalar

from .._distance.kernels import CANCELLATION, dense, positions, squared_norms
from .._distance.neighbors import ReferenceSet
from .._distance.pairs import scan_pairs
from .._utils.memory import TILE, blocks
from .._utils.threads import map_tasks, run_tasks
from .._utils.typing import Array, Data, Matrix, Noise, Seed, Selection
from .dataset import Dataset
from .geography import from_sphere, to_sphere
from .labelling import Labelling
from .sampling import Drawn

Function = TypeVar("Function", bound=Callable)

MAX_CENTER_VALUES = 250_000_000
MAX_PAIRED_CLUSTERS = 5_000


class Undefined(Exception):
    """The index has no value for this labelling; the message gives the cause."""


def summed(func: Function) -> Function:
    """Mark a function of a partition whose results add up over any blocks of its rows.

    Of what all rows decide, it may read the sizes, the counts, the means and the
    centres.
    """

    @wraps(func)
    def total(part: Any, *args: Any) -> Any:
        return part.over_blocks(total, *args) if part.lazy else func(part, *args)

    return cast(Function, total)


class Partition(Labelling):
    """One labelling of `data`. Lengths are in the units of ``data.X``."""

    is_block = False  # whether there are further rows, elsewhere

    def __init__(
        self,
        data: Dataset,
        labels: Data,
        noise: Noise = "penalize",
        centers: Data = None,
    ) -> None:
        self.data, self.own_weights = data, data.own_weights
        super().__init__(labels, None, noise)
        if noise == "ignore" and self.k and self.noise_weight and data.is_adaptive:
            self.data = data.again(self.weights, data.columns)
        self.given_centers = None if centers is None else self._check_centers(centers)
        # Work that one index leaves for the next.
        self.memo: dict[str, Any] = {}

    def _row_weights(self, sample_weight: Data) -> Array:
        self.check_rows(self.data.n_rows, self.data.index)
        return self.data.weights

    def _check_centers(self, centers: Data) -> Array:
        if not self.data.has_coordinates:
            raise ValueError(f"metric={self.data.metric!r} takes no centers.")
        centers = dense(check_array(centers, accept_sparse=True, dtype=np.float64))
        numbered = self.classes.dtype.kind in "iu"
        if numbered and np.isin(self.classes, np.arange(len(centers))).all():
            centers = centers[self.classes]
        if centers.shape != (self.k, self.data.width):
            raise ValueError(
                f"centers must have shape {(self.k, self.data.width)}: one row "
                f"for each cluster, in sorted label order. Got {centers.shape}."
            )
        if self.data.columns is not None:
            used = np.flatnonzero(centers.any(axis=0))
            if not np.isin(used, self.data.columns).all():
                self.data = self.data.again(self.data.weights, used)
            centers = (
                centers if self.data.columns is None else centers[:, self.data.columns]
            )
        return self.data.unscale(centers, -1)

    def relabelled(self, codes: Array) -> "Partition":
        """Return the same rows and given centres under other codes."""
        other = Partition(self.data, np.where(codes < self.k, codes, -1), "ignore")
        other.noise = "cluster"  # what was noise is gone, and not ignored
        other.given_centers = (
            None
            if self.given_centers is None
            else other.data.unscale(self.data.unscale(self.given_centers), -1)
        )
        return other

    def adopting(self, adopt: Callable[["Partition", Array], Array]) -> "Partition":
        """Return the partition in which `adopt` has found a code for each noise row."""
        strays, codes = np.flatnonzero(self.is_noise), self.codes.copy()
        codes[strays] = adopt(self, strays)
        return self.relabelled(codes)

    def _rows(self, drawn: Drawn) -> Dataset:
        return self.data.subset(drawn.rows, drawn.weights)

    def sample(self, size: int | None, random_state: Seed) -> "Partition":
        """Return about `size` rows that stand for all, drawn cluster by cluster."""
        if size is None:
            return self
        check_scalar(size, "sample_size", Integral, min_val=2)
        if size >= self.n_members.sum() and not self.lazy:
            return self
        return self.drawn_sample(size, random_state)

    def drawn_sample(self, size: int, random_state: Seed) -> "Partition":
        """Return `sample` sorted by cluster, even if it holds all rows."""
        # A sample that missed an outlier would misjudge every mean distance.
        importance = partial(_remoteness, _remoteness_sums(self) / self.sizes)
        drawn = self.draw(size, check_random_state(random_state), importance)
        data = self._rows(drawn)
        # The added weight stands for other rows, not for copies at distance zero.
        own = np.minimum(drawn.given, 1) if self.lazy else self.own_weights[drawn.rows]
        data.own_weights = own * (drawn.weights / drawn.given)
        return Partition(data, drawn.codes)

    @cached_property
    def counts(self) -> Array:
        """Each cluster's number of observations; a light row is still one."""
        if not self.data.weighted:
            return self.sizes
        copies = self.weights / np.where(self.own_weights > 0, self.own_weights, 1)
        return np.bincount(self.codes, copies, self.k + 1)[: self.k]

    @cached_property
    def anchors(self) -> Array:
        """The position of one row in each cluster."""
        anchors = np.full(self.k + 1, -1)
        for step in (max(len(self.codes) // TILE, 1), 1):
            anchors[self.codes[::step]] = np.arange(0, len(self.codes), step)
            if anchors[: self.k].min() >= 0:
                break
        return anchors[: self.k]

    def check_defined(self, *, compares: bool = True) -> None:
        """Raise `Undefined` unless there are clusters, and some to compare."""
        if self.k == 0:
            raise Undefined("all rows are noise")
        if not compares:
            return
        if self.k == 1:
            raise Undefined("there is only one cluster")
        if self.counts.max() <= 1:
            raise Undefined("all clusters are singletons")
        if self._all_equal():
            raise Undefined("all rows are identical")

    def _all_equal(self) -> bool:
        first = dense(self.data[self.anchors[:1]])
        if self.data.precomputed:
            differ = first[0, self.kept].any()
        else:
            differ = (dense(self.data[self.anchors[1:2]]) != first).any() or any(
                (dense(self.data[rows]) != first)[self.codes[rows] < self.k].any()
                for rows in blocks(*self.data.X.shape)
            )
        return not differ

    def check_pairable(self) -> None:
        """Refuse a matrix over all pairs of clusters that would be huge."""
        if self.k > MAX_PAIRED_CLUSTERS:
            raise ValueError(
                f"This index compares all pairs of clusters and takes at most "
                f"{MAX_PAIRED_CLUSTERS:,} clusters; got {self.k:,}. Use silhouette "
                "or Davies-Bouldin instead."
            )

    def accumulate(
        self,
        func: Callable[[slice], Matrix],
        width: int = 0,
        factors: Array | None = None,
    ) -> Array:
        """Return the clusters' weighted sums of what `func` gives for each block."""
        total: Any = 0.0

        def block_sums(rows: slice) -> Array:
            scaling = None if factors is None else factors[rows]
            indicator, values = self.indicator(rows, scaling), func(rows)
            if sparse.issparse(values):
                return (indicator.tocsr() @ values).toarray()
            return indicator @ values

        def collect(sums: Array) -> None:
            nonlocal total
            total += sums

        # A block is never smaller than its result.
        at_least = self.k * self.data.n_features if self.data.sparse else self.k
        run_tasks(
            block_sums, self.data.blocks(width, self.k if width else at_least), collect
        )
        return total

    @cached_property
    def means(self) -> Array:
        """Each cluster's mean."""
        if self.data.sparse and self.k * self.data.n_features > MAX_CENTER_VALUES:
            raise ValueError(
                f"{self.k:,} centres of {self.data.n_features:,} columns are more than "
                f"the limit of {MAX_CENTER_VALUES:,} values. Use silhouette instead."
            )
        means = self.accumulate(self.data.__getitem__) / self.sizes[:, None]
        # Where a cluster is tiny beside its distance from the origin, the rounding of
        # that sum shows. The mean of the residuals takes it out.
        offsets = dense(self.data[self.anchors]) - means
        tight = squared_norms(offsets) < 1e-8 * squared_norms(means)
        for c in np.flatnonzero(
            tight & (self.counts > 1) | tight & offsets.any(axis=1)
        ):
            members = self.members[c]
            means[c] += (
                sum(
                    self.weights[members[part]]
                    @ (dense(self.data[members[part]]) - means[c])
                    for part in blocks(len(members), self.data.n_features)
                )
                / self.sizes[c]
            )
        return means

    @cached_property
    def grand_mean(self) -> Array:
        """The mean of all clustered rows."""
        return self.means[0] + self.sizes @ (self.means - self.means[0]) / self.total

    @property
    def centers(self) -> Array:
        """The given centres, or else the means."""
        if self.given_centers is None and self.data.metric == "haversine":
            return from_sphere(self.accumulate(lambda rows: to_sphere(self.data[rows])))
        return self.means if self.given_centers is None else self.given_centers

    def _mean_squares(self, c: int, index: Array) -> Array:
        """Return some rows' mean squared distances to the rows of a cluster."""
        members = self.members[c]
        reference, shares = (
            ReferenceSet(self.data.kernel, members),
            self.weights[members] / self.sizes[c],
        )

        def means(band: slice) -> Array:
            tile = reference.distances(index[band])
            return (tile * tile * (index[band, None] != members)) @ shares

        return np.hstack(map_tasks(means, reference.bands(len(index))))

    @cached_property
    def _implicit(self) -> tuple[Array, Array]:
        """The `residuals` from distances alone, and each cluster's mean of them."""
        squares = np.zeros(len(self.codes))
        for c, members in enumerate(self.members):
            squares[members] = self._mean_squares(c, members)
        variances = self.sum_by_cluster(squares) / self.sizes / 2
        return np.maximum(squares - np.append(variances, 0)[self.codes], 0), variances

    def to_centers(self, euclidean: bool = False) -> Callable[[Selection], Array]:
        """Return a function from rows to their distances to the centres."""
        if self.data.has_coordinates:
            kernel = self.data.euclidean if euclidean else self.data.kernel
            return kernel.to_points(self.centers)
        variances = self._implicit[1]

        def distances(rows: Selection) -> Array:
            index = positions(rows, self.data.X)
            squares = np.column_stack(
                [self._mean_squares(c, index) for c in range(self.k)]
            )
            return np.sqrt(np.maximum(squares - variances, 0))

        return distances

    def offsets(self, rows: slice, centers: Array) -> Array:
        """Return a block's differences from its rows' centres."""
        offsets = centers.take(self.codes[rows], axis=0, mode="clip")
        return np.subtract(dense(self.data.X[rows]), offsets, out=offsets)

    def squared_distances(self, centers: Array) -> Array:
        """Return each row's squared Euclidean distance to its cluster's centre."""
        result = np.empty(self.data.n_rows)
        norms = squared_norms(centers)

        def fill_dense(rows: slice) -> None:
            result[rows] = squared_norms(self.offsets(rows, centers))

        def fill_sparse(rows: slice) -> None:
            block, codes = self.data[rows], np.minimum(self.codes[rows], self.k - 1)
            owner = np.repeat(np.arange(len(codes)), np.diff(block.indptr))
            terms = block.data * (block.data - 2 * centers[codes[owner], block.indices])
            result[rows] = norms[codes] + np.bincount(owner, terms, len(codes))
            limit = CANCELLATION[result.dtype] * norms[codes]
            suspects = np.flatnonzero(result[rows] < limit)
            for part in blocks(len(suspects), self.data.n_features):
                some = suspects[part]
                exact = squared_norms(block[some].toarray() - centers[codes[some]])
                result[rows.start + some] = exact

        run_tasks(fill_sparse if self.data.sparse else fill_dense, self.data.blocks())
        return result

    @cached_property
    def residuals(self) -> Array:
        """Each row's squared Euclidean distance to its cluster's mean."""
        if not self.data.has_coordinates:
            return self._implicit[0]
        return self.squared_distances(self.means)

    @cached_property
    def inertias(self) -> Array:
        """Each cluster's sum of `residuals`."""
        return _residual_sums(self, 1)

    @property
    def log_inertia(self) -> float:
        """The logarithm of their total, in the caller's units."""
        with np.errstate(divide="ignore"):
            return np.log(self.inertias.sum()) + 2 * np.log(self.data.unscale(1.0))

    @cached_property
    def radii(self) -> Array:
        """Each cluster's mean Euclidean distance to its mean."""
        return _residual_sums(self, 0.5) / self.sizes

    @property
    def center_residuals(self) -> Array:
        """Like `residuals`, for `centers`."""
        given = self.given_centers
        return self.residuals if given is None else self.squared_distances(given)

    def mean_gaps(self) -> Iterator[tuple[slice, Array]]:
        """Yield bands of the distances between means, with NaN on the diagonal."""
        kernel = self.data.euclidean
        every = kernel.take(slice(None), self.means)
        spread = self.radii
        bands = blocks(self.k, self.k)
        for band in bands:
            some = every if len(bands) == 1 else kernel.take(band, self.means)
            gaps = kernel.between(some, every)
            gaps[gaps <= 1e-13 * (spread[band, None] + spread)] = 0  # only rounding
            np.fill_diagonal(gaps[:, band], np.nan)
            yield band, gaps


@summed
def _residual_sums(part: Partition, power: float) -> Array:
    return part.sum_by_cluster(part.residuals if power == 1 else part.residuals**power)


def _rough_residuals(part: Partition) -> Array:
    """Return `residuals`, or without coordinates a stand-in of linear cost."""
    if part.data.has_coordinates:
        return part.residuals
    squares = np.zeros(len(part.codes))
    for members in part.members:
        probes = ReferenceSet(part.data.kernel, members[:: len(members) // 3 + 1])
        squares[members] = np.median(probes.distances(members), axis=1) ** 2
    return squares


@summed
def _remoteness_sums(part: Partition) -> Array:
    return part.sum_by_cluster(_rough_residuals(part))


def _remoteness(mean_squares: Array, part: Partition) -> Array:
    """Return 1 plus each row's squared distance to its centre, over the mean one."""
    units = np.append(np.where(mean_squares > 0, mean_squares, np.inf), np.inf)
    return 1 + _rough_residuals(part) / units[part.codes]


def scan(parts: Iterable[Partition], needs: set[str]) -> None:
    """Fill the memos of partitions of one data set, by one pass over the pairs."""
    if parts := [part for part in parts if not part.memo.keys() >= needs]:
        found = scan_pairs(parts[0].data.kernel, parts, needs)
        for part, statistics in zip(parts, found, strict=True):
            part.memo.update(statistics)
