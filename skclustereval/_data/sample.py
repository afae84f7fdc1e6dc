"""The one sample of a search, as Euclidean points with a graph of neighbours.

Our own clusterers and the default criterion both work on it, so that one method serves
every metric and every kind of input.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._distance.embedding import as_points
from .._distance.kernels import EuclideanKernel, Kernel
from .._distance.neighbors import ReferenceSet, nearest, nearest_others
from .._utils.typing import Array, Matrix
from .._utils.validation import plain_sparse
from .dataset import Dataset, first_equal_rows
from .recording import ANGULAR, BY_COLUMN, FEW, are_few, make_continuous
from .sampling import draw_rows

MAX_ROWS = 10_000
MAX_COLUMNS = 100
# The neighbours that are found for each point, and those that the graph joins it to.
N_NEIGHBORS, N_LINKS = 32, 10
# Smaller clusters are outliers: too few rows to show a valley, or to bridge one.
MIN_COUNT = 5
# The most observations that one row among others is worth.
MOST_COUNT = 3
# A row's neighbourhood ends where the next row is this many times further away.
JUMP = 3
# Rows are near copies if all others are this many times further away.
NEAR_COPY = 10

# The rows along each dimension that show a shape; fewer do in three columns or less.
RESOLVED, RESOLVED_IN_SPACE = 12, 8


class Rows(NamedTuple):
    """Positions in a data set, with the weights that make them stand for all rows."""

    index: Array  # type: ignore[assignment]
    weights: Array

    @classmethod
    def drawn(cls, data: Dataset, size: int = MAX_ROWS, seed: int = 0) -> "Rows":
        """Return all rows that have weight, or `size` of them."""
        return cls(*draw_rows(data.weights, size, np.random.default_rng(seed)))


class Points(NamedTuple):
    """Euclidean points, with the distances to their nearest others, and those."""

    points: Array
    distances: Array
    neighbors: Array


class PointSample:
    """The distinct ones among some rows, without far outliers.

    Attributes
    ----------
    index : ndarray of shape (n_points,)
        The row of the data behind each point.
    weights : ndarray of shape (n_points,)
        The weight of the rows that each point stands for.
    counts : ndarray of shape (n_points,)
        How many independent observations each point is worth.
    original : Dataset
        The points in the data's own columns and metric, with discrete values spread
        over their steps.
    data : Dataset
        The same as centred Euclidean `points`, in at most 100 dimensions.
    distances, neighbors : ndarray of shape (n_points, n_neighbors)
        The nearest other points, in order.
    clumps : ndarray of shape (n_points,)
        Which points are many copies of one row, far from all others.
    n_outliers : int
        How many rows were left out for lying far outside all others.
    few : bool
        Whether the distinct rows are so few that their repeats are all the evidence.
    is_dependent : bool or None
        For a mostly categorical table, whether its variables depend on each other.
    """

    def __init__(self, data: Dataset, rows: Rows) -> None:
        rng = np.random.default_rng(0)
        self.source = data
        index, weights = rows
        is_outlier = find_outliers(data.kernel, index, weights / _unit(weights), rng)
        self.n_outliers = int(is_outlier.sum())
        index = index[~is_outlier]
        weights = weights[~is_outlier]
        self._continuous = found = make_continuous(data, index, weights, MAX_ROWS, rng)
        if found is None:
            groups = (
                data.groups[index]
                if data.precomputed
                else first_equal_rows(data.X[index])
            )
            self.few = are_few(len(np.unique(groups)), weights, data.n_features)
            self.is_dependent = None
            self.original = data
            self._rows = index
        else:
            index, weights, groups = found.rows, found.weights, found.groups
            self.few = False
            self.is_dependent = found.is_dependent
            self.original = Dataset(found.values, None, *found.distance)
            self._rows = np.arange(len(index))
        self.index = index
        self.weights = weights
        self._merge(groups, rng)
        near_copies = self._near_copies()
        if near_copies is not None:
            self._merge(near_copies, rng)
        self._count()

    def _merge(self, groups: Array, rng: np.random.Generator) -> None:
        """Make one point of each group of rows, and find the points' neighbours."""
        _, first, merged = np.unique(groups, return_index=True, return_inverse=True)
        self.index = self.index[first]
        self.weights = np.bincount(merged, self.weights)
        self._rows = self._rows[first]
        points = as_points(self.original.kernel, self._rows, MAX_COLUMNS, rng)
        self.data = Dataset(points - np.median(points, axis=0))
        self.points = self.data.X
        self.distances, self.neighbors = nearest_others(self.data.kernel, N_NEIGHBORS)

    def _near_copies(self) -> Array | None:
        """Return groups of points, if most points are repeated measurements."""
        first = self.distances[:, : MIN_COUNT - 1]
        is_jump = first[:, 1:] > NEAR_COPY * first[:, :-1]
        has_copies = is_jump.any(axis=1)
        if has_copies.mean() <= 0.5:
            return None
        is_copy = np.logical_or.accumulate(is_jump[:, ::-1], axis=1)[:, ::-1]
        links = plain_sparse(edges(self.neighbors, is_copy.astype(float)))
        links.eliminate_zeros()
        n_groups, groups = connected_components(links, directed=False)
        return groups if n_groups > FEW else None

    @property
    def is_smoothed(self) -> bool:
        """Whether discrete values were made continuous."""
        return self._continuous is not None

    def _count(self) -> None:
        """Limit the evidence of copies: they may be a cluster, but no peak in one."""
        unit = min(self.weights.min(), 1) if self.few else _unit(self.weights)
        self.counts = self.weights / unit
        self.clumps = self.counts >= MIN_COUNT
        if not self.few:
            self.clumps &= self.radius(1) > JUMP * self.radius(2)[self.neighbors[:, 0]]
            limited = np.minimum(self.counts, MOST_COUNT)
            self.counts = np.where(self.clumps, self.counts, limited)

    def radius(self, rank: int) -> Array:
        """Return each point's distance to its `rank`-th neighbour, or to its last."""
        return self.distances[:, min(rank, self.distances.shape[1]) - 1]

    def draw(self, size: int) -> tuple[Array, Dataset]:
        """Return at most `size` of the points, and those rows of `original`."""
        some, weights = draw_rows(self.counts, size, np.random.default_rng(0))
        return some, self.original.subset(
            self._rows[some], weights / np.median(weights)
        )

    @property
    def has_columns(self) -> bool:
        """Whether distances come from the original columns in the ordinary way."""
        return self.original.metric in (*BY_COLUMN, *ANGULAR)

    @property
    def is_resolved(self) -> bool:
        """Whether enough points lie along each dimension to show a shape."""
        if len(self.index) < 2:
            return False
        # Levina and Bickel's estimate of one over that number of dimensions.
        radii = np.maximum(self.distances[:, :10], 1e-300)
        inverse = np.log(radii[:, -1:] / radii).mean()
        needed = RESOLVED if self.points.shape[1] > 3 else RESOLVED_IN_SPACE
        return len(radii) ** min(inverse, 1) > needed

    @cached_property
    def coordinates(self) -> Array:
        """Like `points`, but with discrete values as they were recorded."""
        if self._continuous is None:
            return self.points
        recorded = Dataset(self._continuous.recorded, None, *self._continuous.distance)
        return as_points(
            recorded.kernel, self._rows, MAX_COLUMNS, np.random.default_rng(0)
        )

    @cached_property
    def recorded(self) -> Points:
        """The points and neighbours for making and rating clusters, not for valleys.

        The noise that spreads discrete values out would hide much of their groups. It
        stays only if most rows are equal to others, and so have no nearest ones.
        """
        if not self.is_smoothed or 2 * len(
            set(first_equal_rows(self.coordinates))
        ) < len(self.index):
            return Points(self.points, self.distances, self.neighbors)
        # A trace of noise makes ties between distances fall at random.
        noise = np.random.default_rng(0).normal(size=self.coordinates.shape)
        points = self.coordinates + 1e-3 * np.median(self.radius(1)) * noise
        distances, neighbors = nearest_others(EuclideanKernel(points), N_NEIGHBORS)
        # Equal rows are near each other, but no group of their own for that.
        return Points(
            points, np.maximum(distances, np.median(distances[:, 0])), neighbors
        )

    @cached_property
    def graph(self) -> Matrix:
        """The undirected graph, in which mutual neighbours have two edges."""
        neighbors = self.recorded.neighbors
        n = len(neighbors)
        graph = edges(neighbors, np.ones((n, min(N_LINKS, n // 3 + 1, n - 1))))
        return graph + graph.T

    def averaged(self, values: Array) -> Array:
        """Return one row for each point, averaged with its neighbours a few times."""
        average = sparse.diags_array(1 / self.graph.sum(axis=1)) @ self.graph
        for _ in range(4):
            values = average @ values
        return values


def edges(neighbors: Array, values: Array) -> Matrix:
    """Return the graph with these values from each point to its first neighbours."""
    n, count = values.shape
    starts = count * np.arange(n + 1)
    return sparse.csr_array(
        (values.ravel(), neighbors[:, :count].flatten(), starts), (n, n)
    )


def find_outliers(
    kernel: Kernel,
    index: Array,
    counts: Array,
    rng: np.random.Generator,
    least: int = MIN_COUNT,
) -> Array:
    """Flag the rows that lie far outside all others, fewer than `least` together.

    One of them would outweigh its whole cluster in every mean.
    """
    probes = ReferenceSet(kernel, rng.permutation(index)[:31])
    reach = np.hstack(
        [
            np.median(probes.distances(index[s]), axis=1)
            for s in probes.bands(len(index))
        ]
    )
    bulk = np.quantile(reach, 0.9)
    far = reach > 3 * bulk
    if far.any():
        distances, places = nearest(kernel, index, index[far], MIN_COUNT)
        far[far] = (counts[places] * (distances <= bulk)).sum(axis=1) < least
    return far


def _unit(weights: Array) -> float:
    """Return the weight of one independent observation (Kish's effective size).

    Copying every row adds no evidence, but a few very heavy rows do count as many.
    """
    usual = np.minimum(weights, np.quantile(weights, 0.99, method="lower"))
    return usual @ usual / usual.sum()
