"""The default k-means search."""

import warnings
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array
from sklearn.utils.extmath import randomized_svd

from .._data.labelling import ranks_by_size
from .._data.sample import MIN_COUNT, N_LINKS, PointSample, Rows
from .._distance.kernels import dense, float_rows
from .._distance.neighbors import nearest
from .._estimators.clusterer import fit_labels
from .._utils.threads import single_blas_thread
from .._utils.typing import Array, Data, Matrix
from .._utils.validation import frame_names, plain_sparse
from .cuts import N_COLUMNS
from .kmeans_path import KMeansPath
from .lloyd import Solution
from .small_clusters import without_small_clusters

# The solution for averaged rows is preferred unless it has this much more inertia.
TOLERANCE = 0.02
# It is tried up to this many clusters.
MOST_AVERAGED = 400
# A group is isolated if it has less than this share of the rows, and is this many times
# as far from the rest as its rows are from their neighbours.
SMALL, FAR = 0.05, 1.5


def default_estimator(seed: int | None = None) -> KMeans:
    """Return what stands for this search in settings and in clones."""
    return KMeans(n_init=10, random_state=seed)


def with_centers(centers: Array, seed: int | None, X: Data = None) -> KMeans:
    """Return a KMeans that is fitted as if it had found these centres in `X`."""
    model = KMeans(len(centers), init=centers, n_init=1, max_iter=1, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(centers)
    model.cluster_centers_ = centers
    names = frame_names(X) or []
    if len(names) == centers.shape[1] and all(isinstance(name, str) for name in names):
        model.feature_names_in_ = np.array(names, dtype=object)
    return _with_default_settings(model)


def _with_default_settings(model: KMeans) -> KMeans:
    """Give clones a general start, since ours suits only this data and this k."""
    default = default_estimator()
    for name in ("init", "n_init", "max_iter", "tol"):
        setattr(model, name, getattr(default, name))
    return model


class KMeansSearch:
    """Fit k-means for any k, each from a start that a `KMeansPath` found on `rows`.

    If `sample` is given, a second path runs on its points averaged with their
    neighbours. Of the many optima of nearly equal inertia, that finds those which
    follow the density. `sample` is a function, so that it is made only when needed.
    """

    def __init__(
        self,
        X: Data,
        sample_weight: Array | None,
        rows: Rows,
        sample: Callable[[], PointSample] | None,
        min_size: float | None,
        seed: int,
    ) -> None:
        self.X = X
        self.sample_weight = sample_weight
        self.rows = rows
        self.sample = sample
        self.min_size = min_size
        self.seed = seed
        matrix = check_array(X, accept_sparse="csr", ensure_all_finite=False)
        if sparse.issparse(matrix):
            self.origin = 0.0
            self.values = float_rows(sparse.csr_array(matrix), rows.index)
        else:
            self.values = float_rows(matrix, rows.index)
            self.origin = self.values.mean(axis=0)
            self.values -= self.origin

    @cached_property
    def path(self) -> KMeansPath:
        """The search on the rows, or beside a second one on their first components."""
        points = self.values
        if self.sample and min(points.shape) > N_COLUMNS:
            axes = randomized_svd(points, N_COLUMNS, n_iter=3, random_state=0)[2]
            points = points @ axes.T
        return KMeansPath(points, self.rows.weights, self.seed % 2**31)

    @cached_property
    def _averaged(self) -> tuple[Array, KMeansPath]:
        """The sample's points as `path` sees them, and the search on their averages."""
        assert self.sample
        sample = self.sample()
        points = dense(self.path.sample[self.rows.index.searchsorted(sample.index)])
        averages = sample.averaged(points) if len(points) > 1 else points
        return points, KMeansPath(averages, sample.weights, self.seed % 2**31)

    @cached_property
    def _isolated(self) -> list[Array]:
        """The points of each small group that lies far from all other rows."""
        return isolated_groups(self.sample()) if self.sample else []

    def _start(self, k: int) -> Array:
        best = self._solve(k)
        groups = self._isolated
        if 0 < len(groups) < k and not self._keeps_apart(best, groups):
            # A small group saves too little inertia to get a centre for that alone.
            points = self._averaged[0]
            own = [points[group].mean(axis=0) for group in groups]
            others = self._solve(k - len(groups)).centers
            best = self.path.run(k, np.vstack([others, own]))
        return (
            cluster_means(self.values, self.rows.weights, best.labels, k) + self.origin
        )

    def _keeps_apart(self, solution: Solution, groups: list[Array]) -> bool:
        assert self.sample
        labels = solution.labels[self.rows.index.searchsorted(self.sample().index)]
        sizes = np.bincount(labels)
        return all(sizes[labels[group[0]]] <= len(group) for group in groups)

    def _solve(self, k: int) -> Solution:
        best = self.path.solve(k)
        if self.sample and 1 < k <= min(len(self._averaged[0]) // 2, MOST_AVERAGED):
            points, averaged = self._averaged
            start = cluster_means(points, averaged.weights, averaged.solve(k).labels, k)
            other = self.path.run(k, start)
            if other.inertia < best.inertia * (1 + TOLERANCE):
                best = other
        return best

    def fit(self, n_clusters: int) -> KMeans:
        """Return a KMeans fitted on all rows, with its largest cluster first."""
        model = KMeans(n_clusters, n_init=1, random_state=self.seed)
        # Starts are drawn from a sample, so very many clusters need an ordinary one.
        if 0 < n_clusters <= len(self.rows.index) // 2:
            with config_context(skip_parameter_validation=True), single_blas_thread():
                model.set_params(init=self._start(n_clusters))
        fit_labels(model, self.X, {"sample_weight": self.sample_weight})
        if self.min_size is not None:
            model = without_small_clusters(
                model, self.X, self.sample_weight, self.min_size
            )
        sizes = np.bincount(model.labels_, self.sample_weight, n_clusters)
        ranks = ranks_by_size(sizes, model.cluster_centers_)
        model.cluster_centers_ = model.cluster_centers_[np.argsort(ranks)]
        model.labels_ = ranks[model.labels_]
        return _with_default_settings(model)


def cluster_means(X: Matrix, weights: Array, labels: Array, k: int) -> Array:
    """Return the weighted means of `k` clusters."""
    n = len(weights)
    members = sparse.csc_array((weights, labels, np.arange(n + 1)), (k, n))
    return dense(members @ X) / np.maximum(members.sum(axis=1), 1e-300)[:, None]


def isolated_groups(sample: PointSample) -> list[Array]:
    """Return the parts of the neighbour graph that are small, and far from the rest."""
    n_points = len(sample.index)
    if n_points < MIN_COUNT / SMALL:
        return []
    parts = connected_components(plain_sparse(sample.graph), directed=False)[1]
    sizes = np.bincount(parts)
    is_small = sizes < SMALL * n_points
    # Where small parts are the rule, k-means has its usual reasons to find them.
    if sizes[is_small].sum() > 2 * SMALL * n_points:
        return []
    rest = np.flatnonzero(~is_small[parts])
    groups = []
    for part in np.flatnonzero(is_small):
        own = np.flatnonzero(parts == part)
        gap = nearest(sample.data.kernel, rest, own, 1)[0].min()
        if gap > FAR * np.median(sample.radius(N_LINKS)[own]):
            groups.append(own)
    return groups
