"""What a search lends its criteria."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from .._data.dataset import Dataset
from .._data.partition import Partition
from .._distance.neighbors import nearest_others
from .._estimators.clusterer import own_centers, own_metric
from .._estimators.clustering import Clustering
from .._estimators.fitting import Candidate, Fitter
from .._estimators.foreign import flat, for_flat
from .._estimators.parts import Parts
from .._utils.parallel import map_jobs
from .._utils.progress import Progress
from .._utils.typing import Array, Data, Estimator, Matrix, Metric, Noise, Params


def read_only(X: Data) -> Matrix:
    """Return `X` as an array that cannot be written to, without a copy if possible."""
    if sparse.issparse(X):
        X = sparse.csr_array(X)
        X = X if X.has_canonical_format else X.tocoo().tocsr()
        return sparse.csr_array(
            tuple(map(read_only, (X.data, X.indices, X.indptr))), X.shape
        )
    view = np.asarray(X).view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False, repr=False)
class SearchData:
    """The data of a search, as a :class:`Criterion` gets it. Nothing in it can change.

    Attributes
    ----------
    X : ndarray or CSR array of shape (n_samples, n_features)
        The space to judge in: by default what the clusterer sees, after the other steps
        of a Pipeline. For k-means, wide sparse data has lost its empty columns. Under
        our own clusterers and the default criterion it may be a sample.
    clusterer_input : array-like
        What the candidates were fitted on, in its own container, such as a frame.
    metric, metric_params
        The distance to judge by, and its settings.
    sample_weight : ndarray of shape (n_samples,) or None
        The rows' weights.
    count_name : str or None
        The varied parameter that is the number of clusters, if one is.
    seed : int
        The search's seed.
    input, y
        What ``fit`` was given.
    """

    _fitter: Fitter
    clusterer_input: Data
    _fit_params: Params
    sample_weight: Array | None
    seed: int
    input: Data = None
    y: Data = None
    _space: Data = None  # if it is not the clusterer's input
    _metric: tuple[Metric, Params] | None = None  # if it is not the clusterer's
    _judged_rows: int | None = None  # if the default criterion needs more than usual
    _parts: Parts = field(default_factory=lambda: Parts([]))
    _n_jobs: int | None = None
    _progress: Progress = field(default_factory=Progress)
    _space_steps: list[Estimator] | None = None  # those that make `_space`
    _cache: WeakKeyDictionary = field(default_factory=WeakKeyDictionary, init=False)

    @property
    def _table(self) -> Data:
        return self.clusterer_input if self._space is None else self._space

    @cached_property
    def X(self) -> Matrix:
        return read_only(flat(self._table))

    @cached_property
    def _distance(self) -> tuple[Metric, Params]:
        return self._metric or own_metric(
            self._fitter.clusterer, self.clusterer_input, self._fit_params
        )

    @property
    def metric(self) -> Metric:
        return for_flat(self._distance[0], self._table)

    @property
    def metric_params(self) -> Params:
        return self._distance[1]

    @property
    def count_name(self) -> str | None:
        return self._fitter.count_name

    def rng(self, task: int = 0) -> np.random.Generator:
        """Return a new generator, which is the same for the same `task`."""
        return np.random.default_rng([self.seed, task])

    def cached(self, func: Callable, *args: Any) -> Any:
        """Return ``func(data, *args)``, computed once for the search.

        If the first of `args` is a candidate, the result is dropped with its batch.
        """
        own = bool(args) and isinstance(args[0], Candidate)
        store = self._cache.setdefault(args[0] if own else self, {})
        key = (
            func,
            *(arg if isinstance(arg, Hashable) else repr(arg) for arg in args[own:]),
        )
        if key not in store:
            store[key] = func(self, *args)
        return store[key]

    def neighbors(self, n_neighbors: int) -> tuple[Array, Array]:
        """Return the distances to each row's nearest other rows, and those rows."""
        return self.cached(_neighbors, n_neighbors)

    def refit(
        self, params: Iterable[Params], rows: Array | None = None, X: Data = None
    ) -> Iterator[Candidate]:
        """Fit each of `params` anew, on some `rows` or on another `X` as long."""
        if X is not None and self._space is not None:
            raise ValueError("This criterion needs the space that the clusterers see.")
        X, fit_params = self.clusterer_input if X is None else X, self._fit_params
        if rows is not None:
            X = _safe_indexing(X, rows)
            if self._fitter.takes_distances:
                X = _safe_indexing(X, rows, axis=1)
            fit_params = {
                key: _safe_indexing(v, rows)
                if np.shape(v)[:1] == self.X.shape[:1]
                else v
                for key, v in fit_params.items()
            }
        for candidate in map(self._fitter.on(X, fit_params), params):
            if candidate.error:
                self._progress.failures.append(
                    (candidate.params, repr(candidate.error))
                )
            yield candidate

    def map(
        self, func: Callable, tasks: Iterable, *shared: Any, name: str = "tasks"
    ) -> Iterator:
        """Yield ``func(data, task, *shared)`` for each task, using ``n_jobs``.

        There, `data` has no `input` and no `y`. Progress is reported under `name`.
        """
        parts = (
            self._fitter,
            self.clusterer_input,
            self.sample_weight,
            self.seed,
            self._space,
            self._metric,
        )
        jobs = [(func, *parts, task, *shared) for task in tasks]
        results = map_jobs(_call, jobs, self._n_jobs, **self._fit_params)
        for result, failures in self._progress.track(name, results, len(jobs)):
            self._progress.failures += failures
            yield result

    def clustering(self, candidate: Candidate) -> Clustering:
        """Return a candidate as this package's scorers see it."""
        clustering = Clustering(
            self._parts.steps,
            candidate.estimator,
            self.input,
            self._metric,
            self._space_steps,
        )
        clustering.space = self._table
        return clustering

    def pipeline(self, candidate: Candidate) -> Estimator:
        """Return a candidate's clusterer behind the fitted steps, to take `input`."""
        return self._fitter.restore(self._fitter.assemble(self._parts, candidate))


def _call(
    func: Callable,
    fitter: Fitter,
    X: Data,
    weights: Array | None,
    seed: int,
    space: Data,
    metric: tuple | None,
    /,
    *args: Any,
    **fit_params: Any,
) -> Any:
    data = SearchData(fitter, X, fit_params, weights, seed, None, None, space, metric)
    return func(data, *args), data._progress.failures


def _neighbors(data: SearchData, count: int) -> tuple[Array, Array]:
    dataset = data.cached(validated)
    distances, places = nearest_others(dataset.kernel, count)
    return read_only(dataset.unscale(distances, None)), read_only(places)


def validated(
    data: SearchData, metric: Metric | None = None, params: Params | None = None
) -> Dataset:
    """Return the validated data, under the given metric or the search's."""
    params = params or (None if metric else data.metric_params)
    metric = metric or data.metric
    # Only a frame knows the names and kinds of its columns.
    mixed = metric in ("gower", "k-prototypes") or data.X.dtype == object
    X = data._table if mixed else data.X
    return Dataset(X, data.sample_weight, metric, params)


def partition(
    data: SearchData,
    candidate: Candidate,
    dataset: Dataset,
    noise: Noise,
    centered: bool,
) -> Partition:
    """Return a candidate's partition, with its own centres if `centered`."""
    centered = centered and data._space is None and dataset.has_coordinates
    centers = own_centers(candidate.estimator) if centered else None
    return Partition(dataset, candidate.labels, noise, centers)
