"""Our own clusterers, which share one sample and one graph of neighbours."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import validate_data

from .._data.dataset import Dataset
from .._data.labelling import ranks_by_size
from .._data.sample import PointSample, Rows
from .._distance.neighbors import nearest
from .._estimators.clusterer import is_pairwise
from .._estimators.fitting import Candidate, attempt
from .._utils.threads import single_blas_thread
from .._utils.typing import Array, Data, Distance, Estimator, Metric, Params, Seed
from .._utils.validation import check_option, draw_seed
from .cuts import METHODS, Communities, Cut
from .kmeans import KMeansSearch


class SampleCut(ClusterMixin, BaseEstimator):
    """A clusterer of the portfolio of :class:`ClusterSearch`.

    It clusters a sample of at most 10,000 distinct rows. Every other row takes the
    label of the nearest of those. Clusters are numbered from largest to smallest.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of clusters. The spanning tree gives as near to it as its gaps allow.
        ``"louvain"`` ignores it.
    method : {"kmeans", "ward", "spectral", "louvain", "spanning_tree"}, default="ward"
        The algorithm: see :ref:`portfolio`.
    resolution : float, default=1.0
        For ``"louvain"``, the resolution of the modularity. A higher one gives more
        clusters. :class:`KSelector` varies this in place of `n_clusters`.
    metric : str or callable, default="euclidean"
        The distance between rows.
    metric_params : dict, default=None
        Its settings.
    random_state : int, RandomState instance or None, default=None
        Seeds the sample.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skclustereval import SampleCut
    >>> X, y = make_moons(300, noise=0.05, random_state=0)
    >>> len(set(zip(SampleCut(2, method="spanning_tree").fit_predict(X), y)))
    2
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        method: str = "ward",
        resolution: float = 1.0,
        metric: Metric = "euclidean",
        metric_params: Params | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.resolution = resolution
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state

    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Find the clusters of `X`. Weights bear on the sample, and on k-means."""
        check_scalar(self.n_clusters, "n_clusters", Integral, min_val=1)
        check_scalar(self.resolution, "resolution", Real, min_val=0)
        check_option("method", self.method, [*METHODS, "louvain"])
        data = Dataset(X, sample_weight, self.metric, self.metric_params)
        rows = Rows.drawn(data, seed=draw_seed(self.random_state))
        cuts = Cuts(PointSample(data, rows))
        self.labels_ = cuts.labels(self.method, self.n_clusters, self.resolution)
        validate_data(self, X, skip_check_array=True)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = is_pairwise(self)
        tags.input_tags.sparse = self.metric not in ("precomputed", "gower")
        return tags


class Cuts:
    """Labels for all rows of a data set, from any method's partition of its sample."""

    def __init__(self, sample: PointSample) -> None:
        self.sample = sample
        self._cuts: dict[str, Cut] = {}

    def __getitem__(self, method: str) -> Cut:
        if method not in self._cuts:
            with single_blas_thread():
                self._cuts[method] = METHODS[method](self.sample)
        return self._cuts[method]

    @cached_property
    def places(self) -> Array:
        """For each row, the nearest point of the sample."""
        data = self.sample.source
        index = self.sample.index
        places = np.full(data.n_rows, -1)
        places[index] = np.arange(len(index))
        rest = np.flatnonzero(places < 0)
        if len(rest):
            places[rest] = nearest(data.kernel, index, rest, 1)[1][:, 0]
        # Equal rows can be several points of the sample, but must get one label.
        return places[data.groups] if self.sample.is_smoothed else places

    @cached_property
    def communities(self) -> Communities:
        """The method that takes a resolution."""
        return Communities(self.sample)

    def labels(self, method: str, k: int, resolution: float) -> Array:
        """Return the labels of all rows, with the largest cluster first."""
        n_points = len(self.sample.index)
        if method == "louvain":
            labels = (
                self.communities.labels(resolution)
                if n_points > 1
                else np.zeros(1, int)
            )
        elif k > n_points:
            raise ValueError(
                f"n_clusters={k} is more than the n_samples={n_points} distinct rows "
                "that are clustered."
            )
        elif 1 < k < n_points:
            with single_blas_thread():
                labels = self[method].labels(k)
        else:
            labels = np.arange(n_points) % k
        labels = labels[self.places]
        return ranks_by_size(np.bincount(labels, self.sample.source.weights))[labels]


@dataclass(frozen=True)
class OwnFitter:
    """The settings of our own clusterers, with which they are fitted on any rows."""

    distance: Distance
    min_size: float | None
    follows_density: bool  # whether k-means may give up a little inertia for that
    seed: int

    @property
    def takes_distances(self) -> bool:
        """Whether the data is a square matrix."""
        return self.distance[0] == "precomputed"

    def on(self, X: Data, fit_params: Params) -> Callable[[Params], Candidate]:
        """Return the function that fits one candidate on `X`."""
        data = Dataset(X, fit_params.get("sample_weight"), *self.distance)
        rows = Rows.drawn(data)
        sample = cache(partial(PointSample, data, rows))
        return Portfolio(self, X, fit_params.get("sample_weight"), rows, sample).fit


@dataclass
class Portfolio:
    """Fits any of the methods for any number of clusters, on one data set."""

    settings: OwnFitter
    X: Data
    sample_weight: Array | None
    rows: Rows
    sample: Callable[[], PointSample]

    @cached_property
    def cuts(self) -> Cuts:
        """The methods that work on the sample."""
        return Cuts(self.sample())

    @cached_property
    def kmeans(self) -> KMeansSearch:
        """k-means in the data's own columns, for the Euclidean distance."""
        settings = self.settings
        sample = self.sample if settings.follows_density else None
        return KMeansSearch(
            self.X,
            self.sample_weight,
            self.rows,
            sample,
            settings.min_size,
            settings.seed,
        )

    def fit(self, params: Params) -> Candidate:
        """Fit the candidate of a number of clusters and a method."""
        return attempt(lambda: self._fit(**params), params)

    def _fit(
        self, n_clusters: int = 2, method: str = "kmeans", resolution: float = 1.0
    ) -> tuple[Estimator, Array]:
        metric, metric_params = self.settings.distance
        model: Estimator
        if method == "kmeans" and metric == "euclidean":
            model = self.kmeans.fit(n_clusters)
            return model, model.labels_
        model = SampleCut(
            n_clusters,
            method=method,
            resolution=resolution,
            metric=metric,
            metric_params=metric_params or None,
            random_state=0,
        )
        model.labels_ = self.cuts.labels(method, n_clusters, resolution)
        validate_data(model, self.X, skip_check_array=True)
        return model, model.labels_
