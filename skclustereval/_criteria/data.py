"""The data that a search provides to its criteria."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import attrgetter
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from .._data.columns import as_array
from .._data.dataset import Dataset
from .._data.partition import Partition
from .._data.sample import MAX_ROWS, PointSample, Rows
from .._distance.neighbors import nearest_others
from .._estimators.clusterer import own_centers
from .._estimators.clustering import Clustering
from .._estimators.fitting import Candidate, Fitter, UsedColumns
from .._estimators.foreign import flat, for_flat
from .._utils.parallel import map_jobs
from .._utils.progress import Progress
from .._utils.typing import (
    Array,
    Data,
    Distance,
    Estimator,
    Matrix,
    Metric,
    Noise,
    Params,
)
from .._utils.validation import frame_names


def read_only(X: Data) -> Matrix:
    """Return `X` as an array that cannot be written to, without a copy if possible."""
    if sparse.issparse(X):
        X = sparse.csr_array(X)
        X = X if X.has_canonical_format else X.tocoo().tocsr()
        return sparse.csr_array(
            tuple(map(read_only, (X.data, X.indices, X.indptr))), X.shape
        )
    view = as_array(X).view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True)
class Layout:
    """Where the candidates of a search stand in relation to its input."""

    steps: list[Estimator] = field(default_factory=list)  # the fitted, shared ones
    # The fitted steps from the input to the judged space, if they are not `steps`.
    space_steps: list[Estimator] | None = None
    distance: Distance | None = None  # if the user has named one
    columns: UsedColumns | None = None
    # Puts the estimator of a candidate behind `steps`, in the user's own Pipelines.
    assemble: Callable[[Candidate], Estimator] = attrgetter("estimator")

    def restore(self, estimator: Estimator) -> Estimator:
        """Return an estimator that takes all columns of its input."""
        return estimator if self.columns is None else self.columns.restore(estimator)


@dataclass(frozen=True, eq=False, repr=False)
class SearchData:
    """The data of a search, as a :class:`Criterion` gets it. Nothing in it can change.

    Attributes
    ----------
    X : ndarray or CSR array of shape (n_samples, n_features)
        The space to judge in: by default what the clusterer sees, after the other steps
        of a Pipeline. For k-means, wide sparse data has lost its empty columns.
    space : array-like
        The same in its own container, such as a frame.
    clusterer_input : array-like
        What the candidates were fitted on, in its own container.
    metric, metric_params
        The distance to judge by, and its settings.
    sample_weight : ndarray of shape (n_samples,) or None
        The rows' weights.
    is_sample : bool
        Whether the rows are a sample of those that ``fit`` was given. They can be one
        only if :meth:`Criterion.accepts_sample` says so.
    count_name : str or None
        The varied parameter that is the number of clusters, if one is.
    seed : int
        The search's seed.
    input, y
        What ``fit`` was given.
    """

    space: Data
    # The distance, or a function that finds it: not every criterion needs one.
    _distance: Distance | Callable[[], Distance]
    sample_weight: Array | None = None
    seed: int = 0
    clusterer_input: Data = None
    count_name: str | None = None
    is_sample: bool = False
    input: Data = None
    y: Data = None
    _fitter: Fitter | None = None  # None for labels that were made elsewhere
    _fit_params: Params = field(default_factory=dict)
    _layout: Layout = field(default_factory=Layout)
    _n_jobs: int | None = None
    _progress: Progress = field(default_factory=Progress)
    _cache: WeakKeyDictionary = field(default_factory=WeakKeyDictionary, init=False)

    @cached_property
    def X(self) -> Matrix:
        return read_only(flat(self.space))

    @cached_property
    def _found_distance(self) -> Distance:
        metric, params = (
            self._distance() if callable(self._distance) else self._distance
        )
        return for_flat(metric, self.space), params

    @property
    def metric(self) -> Metric:
        return self._found_distance[0]

    @property
    def metric_params(self) -> Params:
        return self._found_distance[1]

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
        if self._fitter is None:
            raise ValueError(
                "This criterion fits the clusterer again, so it needs KSelector."
            )
        if X is not None and self.space is not self.clusterer_input:
            raise ValueError("This criterion needs the space that the clusterers see.")
        is_resample = rows is not None or X is not None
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
            if candidate.error and is_resample:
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
        # Large arrays are arguments in their own right, so that they are sent once.
        space = None if self.space is self.clusterer_input else self.space
        arrays = self.clusterer_input, space, self.sample_weight
        settings = {
            "_distance": self._distance_or_error(),
            "_fitter": self._fitter,
            "seed": self.seed,
            "count_name": self.count_name,
            "is_sample": self.is_sample,
        }
        jobs = [(func, settings, *arrays, task, *shared) for task in tasks]
        results = map_jobs(_call, jobs, self._n_jobs, **self._fit_params)
        for result, failures in self._progress.track(name, results, len(jobs)):
            self._progress.failures += failures
            yield result

    def _distance_or_error(self) -> Distance | Callable[[], Distance]:
        """Return the distance for workers, which are not to get its function's data."""
        try:
            return self._distance() if callable(self._distance) else self._distance
        except ValueError as error:
            return partial(_raise, error)

    def clustering(self, candidate: Candidate) -> Clustering:
        """Return a candidate as this package's scorers see it."""
        layout = self._layout
        clustering = Clustering(
            layout.steps,
            candidate.estimator,
            self.input,
            layout.distance,
            layout.space_steps,
        )
        clustering.space = self.space
        return clustering

    def pipeline(self, candidate: Candidate) -> Estimator:
        """Return a candidate's clusterer behind the fitted steps, to take `input`."""
        return self._layout.restore(self._layout.assemble(candidate))


def _raise(error: Exception) -> Distance:
    raise error


def _call(
    func: Callable,
    settings: Params,
    X: Data,
    space: Data,
    weights: Array | None,
    /,
    *args: Any,
    **fit_params: Any,
) -> Any:
    data = SearchData(
        space=X if space is None else space,
        clusterer_input=X,
        sample_weight=weights,
        _fit_params=fit_params,
        **settings,
    )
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
    X = data.space if frame_names(data.space) else data.X
    return Dataset(X, data.sample_weight, metric, params)


def partition(
    data: SearchData,
    candidate: Candidate,
    dataset: Dataset,
    noise: Noise,
    centered: bool,
) -> Partition:
    """Return a candidate's partition, with its own centres if `centered`."""
    centered = (
        centered and data.space is data.clusterer_input and dataset.has_coordinates
    )
    centers = own_centers(candidate.estimator) if centered else None
    return Partition(dataset, candidate.labels, noise, centers)


def sampled_rows(data: SearchData) -> Rows:
    """Return the rows of the search's one sample, for ``data.cached``."""
    dataset = data.cached(validated)
    return Rows.drawn(dataset, dataset.n_rows if data.is_sample else MAX_ROWS)


def point_sample(data: SearchData) -> PointSample:
    """Return those rows as points with their neighbours, for ``data.cached``."""
    return PointSample(data.cached(validated), data.cached(sampled_rows))
