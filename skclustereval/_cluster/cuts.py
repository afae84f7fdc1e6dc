"""The methods of the portfolio, each of which partitions a sample."""

from abc import ABC, abstractmethod
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet, fcluster, ward
from scipy.linalg import qr
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.sparse.linalg import eigsh

from .._data.centers import Centers
from .._data.sample import N_LINKS, PointSample, edges
from .._data.sampling import draw_rows
from .._distance.embedding import as_points
from .._distance.kernels import EuclideanKernel, dense, unit_rows
from .._utils.typing import Array
from .._utils.validation import plain_sparse
from .communities import communities, connected_parts
from .kmeans_path import KMeansPath
from .lloyd import Lloyd

# Ward's tree is built on at most this many points, and methods use this many columns.
LANDMARKS, N_COLUMNS = 4_000, 50

# The spanning tree takes the scale of density from this neighbour,
CORE_RANK = 3
# and cuts off no branch below this many rows, or this share of them.
LEAST_BRANCH, LEAST_SHARE = 10, 0.01
# It cuts only edges this many times the mean on both sides. Chance gaps are less.
GAP = 1.6


def leading_columns(sample: PointSample) -> Array:
    """Return the points of a sample in their first principal coordinates."""
    points = dense(sample.coordinates)
    every = np.arange(len(points))
    return as_points(
        EuclideanKernel(points), every, N_COLUMNS, np.random.default_rng(0)
    )


def landmarks(sample: PointSample) -> Array:
    """Return the positions of the points that stand for a large sample."""
    return draw_rows(sample.weights, LANDMARKS, np.random.default_rng(0))[0]


class Cut(ABC):
    """Partitions a sample into any number of clusters, after one costly step."""

    @abstractmethod
    def __init__(self, sample: PointSample) -> None: ...

    @abstractmethod
    def labels(self, k: int) -> Array:
        """Return a label for each point."""

    def nearest_count(self, k: int) -> int:
        """Return the number of clusters that a request for `k` gives."""
        return k


class KMeansCut(Cut):
    """k-means."""

    def __init__(self, sample: PointSample) -> None:
        self.path = KMeansPath(leading_columns(sample), sample.weights, 0)

    def labels(self, k: int) -> Array:
        return self.path.solve(k).labels


class WardCut(Cut):
    """Ward's tree of the points, after averaging each with its neighbours."""

    def __init__(self, sample: PointSample) -> None:
        points = sample.averaged(leading_columns(sample))
        chosen = landmarks(sample)
        self.tree = ward(points[chosen])
        self.places = np.arange(len(points))
        if len(chosen) < len(points):
            self.places = Centers(points[chosen], float).nearest(points)

    def labels(self, k: int) -> Array:
        return fcluster(self.tree, k, "maxclust")[self.places]


class SpectralCut(Cut):
    """k-means on the directions of the graph's leading eigenvectors."""

    def __init__(self, sample: PointSample) -> None:
        scaling = sparse.diags_array(sample.graph.sum(axis=1) ** -0.5)
        self.graph = scaling @ sample.graph @ scaling
        self.leading = lru_cache(1)(self._leading)

    def _leading(self, count: int) -> Array:
        n = self.graph.shape[0]
        if n <= 8 * count:
            return np.linalg.eigh(self.graph.toarray())[1][:, ::-1]
        start = np.random.default_rng(0).random(n)
        values, vectors = eigsh(
            self.graph.tocsc(), count, sigma=1.0001, v0=start, tol=1e-6
        )
        return vectors[:, np.argsort(-values)]

    def labels(self, k: int) -> Array:
        vectors = self.leading(int(max(32, 2 ** np.ceil(np.log2(k)))))[:, :k]
        # Pivoting finds one row of each cluster (Damle, Minden and Ying).
        pivots = qr(vectors.T, pivoting=True, mode="r")[1][:k]
        rows = unit_rows(vectors)
        return Lloyd(rows, np.ones(len(rows))).run(rows[pivots]).labels


class SpanningTreeCut(Cut):
    """The longest edges of the mutual reachability tree that join large parts."""

    def __init__(self, sample: PointSample) -> None:
        self.n = n = len(sample.index)
        distances = sample.distances[:, : min(N_LINKS, n // 3 + 1)]
        cores = distances[:, :CORE_RANK][:, -1]
        theirs = cores[sample.neighbors[:, : distances.shape[1]]]
        reach = np.maximum(distances, np.maximum(cores[:, None], theirs))
        # The plain distance breaks ties, and SciPy takes a length of 0 for no edge.
        lengths = reach + 1e-6 * distances + 1e-300
        tree = minimum_spanning_tree(
            plain_sparse(edges(sample.neighbors, lengths))
        ).tocoo()
        order = np.argsort(tree.data, kind="stable")
        ends = np.c_[tree.row, tree.col][order]
        is_gap = self._find_gaps(ends, tree.data[order])
        self.ends = ends[np.argsort(is_gap, kind="stable")]
        self.fewest = n - len(ends)
        self.most = self.fewest + int(is_gap.sum())

    def _find_gaps(self, ends: Array, lengths: Array) -> Array:
        """Flag the edges, in order of length, that are long for the parts they join."""
        parts = DisjointSet(range(self.n))
        least = max(LEAST_BRANCH, LEAST_SHARE * self.n)
        totals = [0.0] * self.n  # of the edges in each part
        is_gap = []
        for (a, b), length in zip(ends.tolist(), lengths.tolist(), strict=True):
            sides = [(parts.subset_size(end), totals[parts[end]]) for end in (a, b)]
            is_gap.append(
                all(
                    size >= least and length * size > GAP * total
                    for size, total in sides
                )
            )
            parts.merge(a, b)
            totals[parts[a]] = sides[0][1] + sides[1][1] + length
        return np.array(is_gap, bool)

    def nearest_count(self, k: int) -> int:
        return min(max(k, self.fewest), self.most)

    def labels(self, k: int) -> Array:
        a, b = self.ends[: self.n - self.nearest_count(k)].T
        graph = sparse.csr_array((np.ones(len(a)), (a, b)), (self.n, self.n))
        return connected_components(plain_sparse(graph), directed=False)[1]


class Communities:
    """Communities of the neighbour graph, at any resolution."""

    def __init__(self, sample: PointSample) -> None:
        self.graph = sample.graph
        self.fewest = connected_components(plain_sparse(self.graph), directed=False)[0]
        self.found: dict[float, Array] = {}

    def labels(self, resolution: float) -> Array:
        """Return a label for each point."""
        if resolution not in self.found:
            labels = communities(self.graph, resolution, np.random.default_rng(0))
            self.found[resolution] = connected_parts(self.graph, labels)
        return self.found[resolution]

    def resolution_near(self, k: int) -> float:
        """Return a resolution that gives about `k` clusters, after trying one more."""
        self.labels(1.0)
        if k not in self._counts().values() and k >= self.fewest:
            self.labels(self._guess(k))
        counts = self._counts()
        return min(counts, key=lambda resolution: abs(counts[resolution] - k))

    def _counts(self) -> dict[float, int]:
        return {
            resolution: labels.max() + 1 for resolution, labels in self.found.items()
        }

    def _guess(self, k: int) -> float:
        """Interpolate between the resolutions so far, on logarithmic axes."""
        counts = self._counts()
        below = max((r for r in counts if counts[r] < k), default=None)
        above = min((r for r in counts if counts[r] > k), default=None)
        if below is None or above is None:
            # The number of communities grows about as the root of the resolution.
            known = above or below or 1.0
            guess = known * (k / counts[known]) ** 2 * (1.1 if below else 0.7)
        else:
            share = np.log(k / counts[below]) / np.log(counts[above] / counts[below])
            guess = below * (above / below) ** share
        return float(f"{guess:.3g}")


# From the simplest model to the most flexible.
METHODS: dict[str, type[Cut]] = {
    "kmeans": KMeansCut,
    "ward": WardCut,
    "spectral": SpectralCut,
    "spanning_tree": SpanningTreeCut,
}
