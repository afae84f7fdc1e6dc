"""One estimator and one data set: the fits and the data that criteria share."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from .._clusterer import Clustering, own_centers, own_metric, unwrap
from .._partition import Partition
from .._rows import Rows
from .._typing import Array, Data, Estimator, Noise, Params, Seed
from .fitting import Candidate, Fitter
from .progress import Progress

MAX_RETRIES = 3


def draw_seed(random_state: Seed) -> int | None:
    """Return one number that seeds every candidate alike, whatever the range."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    check_random_state(random_state)
    return random_state


def _fit_one(fitter: Fitter, X: Data, value: Any, **params: Any) -> Candidate:
    return fitter.path(X, params)(value)


class Sweep:
    """The context of a search.

    `whole` is the estimator with its transformers fitted, `raw` its input, and `X` what
    the clusterer sees.
    """

    def __init__(
        self,
        fitter: Fitter,
        X: Data,
        params: Params,
        *,
        whole: Estimator = None,
        raw: Data = None,
        y: Data = None,
        weights: Data = None,
        seed: int | None = None,
        n_jobs: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.fitter, self.X, self.params, self.weights = fitter, X, params, weights
        self.whole, self.raw, self.y = whole, raw, y
        self.n_rows = np.shape(X)[0]
        self.seed = np.random.default_rng().integers(2**31) if seed is None else seed
        self.n_jobs, self.progress = n_jobs, progress or Progress()
        # Why candidates had no score.
        self.causes: set[str] = set()
        self._squares: dict[str, Array] = {}
        self._rows: dict[str, Rows] = {}
        self._partitions: dict[tuple, Partition] = {}

    def rng(self, task: int) -> np.random.Generator:
        """Return the generator of one resample, whatever the batch and `n_jobs`."""
        return np.random.default_rng([int(self.seed), task])

    def run(
        self, name: str, func: Callable, tasks: Sequence[tuple], **shared: Any
    ) -> Iterator:
        """Yield ``func(*task, **shared)`` in order, computed through joblib.

        Large arrays must be arguments in their own right: only then does joblib map
        them into worker processes, or send them to a cluster, once for all tasks.
        """
        return self.progress.track(name, self._results(func, tasks, shared), len(tasks))

    def _results(
        self, func: Callable, tasks: Sequence[tuple], shared: Params
    ) -> Iterator:
        # A cluster reruns the tasks of a worker that dies, but cancels those whose data
        # only that worker held. Submitting the rest again sends the data again.
        done = 0
        for retries_left in reversed(range(MAX_RETRIES + 1)):
            parallel = Parallel(n_jobs=self.n_jobs, return_as="generator")
            try:
                for result in parallel(
                    delayed(func)(*t, **shared) for t in tasks[done:]
                ):
                    done += 1
                    yield result
                return
            except CancelledError:
                if not retries_left:
                    raise

    @cached_property
    def _path(self) -> Callable[[Any], Candidate]:
        return self.fitter.path(self.X, self.params)

    def fit(self, values: Sequence) -> list[Candidate]:
        """Fit a new batch of candidates."""
        self._partitions.clear()
        if self.fitter.shares_work:
            fits = self.progress.track(
                "candidates", map(self._path, values), len(values)
            )
        else:
            tasks = [(self.fitter, self.X, value) for value in values]
            fits = self.run("candidates", _fit_one, tasks, **self.params)
        return [self._share_squares(candidate) for candidate in fits]

    def _share_squares(self, candidate: Candidate) -> Candidate:
        """Keep one copy of an n x n matrix, such as an affinity, that all fits hold."""
        for name, value in getattr(candidate.estimator, "__dict__", {}).items():
            if isinstance(value, np.ndarray) and value.shape == (self.n_rows,) * 2:
                first = self._squares.setdefault(name, value)
                if np.array_equal(first, value):
                    setattr(candidate.estimator, name, first)
        return candidate

    def rows(self, options: Params | None = None) -> Rows:
        """Return the validated data, under the given metric or the clusterer's."""
        if options and options.get("metric"):
            metric, params = options["metric"], options.get("metric_params")
        else:
            metric, params = own_metric(self.fitter.clusterer)
            params = (options or {}).get("metric_params") or params
        key = repr((metric, params or {}))
        if key not in self._rows:
            self._rows[key] = Rows(self.X, self.weights, metric, params)
        return self._rows[key]

    def partition(
        self,
        candidate: Candidate,
        rows: Rows,
        noise: Noise = "penalize",
        centered: bool = False,
    ) -> Partition:
        """Return a candidate's partition, with its own centres if `centered`."""
        key = (id(candidate), id(rows), noise, centered)
        if key not in self._partitions:
            centers = own_centers(candidate.estimator) if centered else None
            self._partitions[key] = Partition(rows, candidate.labels, noise, centers)
        return self._partitions[key]

    def clustering(self, candidate: Candidate) -> Clustering:
        """Return a candidate as a scorer sees it."""
        clustering = Clustering(unwrap(self.whole)[0], candidate.estimator, self.raw)
        clustering.transformed = self.X
        return clustering

    def most_clusters(self, limit: int) -> int:
        """Return how many clusters, up to `limit`, the rows could sensibly fill."""
        limit = max(min(limit, self.n_rows - 1), 1)
        if self._rows:
            rows = next(iter(self._rows.values()))
            present: Array = np.flatnonzero(rows.weights)
            for step in (max(len(present) // (2 * limit), 1), 1):
                if (
                    distinct := len(np.unique(rows.subset(present[::step]).groups))
                ) >= limit:
                    break
            limit = min(limit, distinct)
        return limit
