"""The only place that clones, seeds and fits the user's estimators."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing

from .._clusterer import configured, fit_labels, is_pairwise, protected, settings
from .._typing import Array, Data, Estimator, Params
from .kmeans import KMeansPath

# The parameters that are a number of clusters, in order of preference.
COUNT_NAMES = ("n_clusters", "n_components", "k", "n_groups", "num_clusters")


def default_estimator() -> KMeans:
    """Return what stands for the default search in settings and in clones."""
    return KMeans(n_init=10)


def seeded(estimator: Estimator, seed: int | None) -> Estimator:
    """Return a copy in which every ``random_state`` left at None is `seed`."""
    unset = [
        name
        for name, value in settings(estimator).items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return configured(estimator, **dict.fromkeys(unset, seed))


def find_parameter(estimator: Estimator, param_name: str) -> tuple[str, str]:
    """Return the parameter's name on the whole estimator and on its clusterer."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        prefix, estimator = f"{prefix}{estimator.steps[-1][0]}__", estimator[-1]
    known = settings(estimator)
    if not hasattr(estimator, "get_params"):
        known = {*known, *dir(estimator)}  # type: ignore[assignment]
    wanted = COUNT_NAMES if param_name == "auto" else [param_name.removeprefix(prefix)]
    for name in wanted:
        if name in known:
            return prefix + name, name
    raise ValueError(
        f"{type(estimator).__name__} has no parameter {wanted[0]!r}. Set param_name to "
        f"one of {sorted(settings(estimator))}, with a param_range. To vary the steps "
        "before the clusterer, use GridSearchCV."
    )


def fit_head(
    estimator: Estimator, X: Data, y: Data, params: Params
) -> tuple[Estimator, Data, Params]:
    """Fit a Pipeline's transformers; return its clusterer, data and parameters."""
    if not isinstance(estimator, Pipeline):
        return estimator, X, params
    name, last = estimator.steps[-1]
    head = estimator[:-1]
    if get_config()["enable_metadata_routing"]:
        own = dict(process_routing(estimator, "fit", **params)[name]["fit"])
        wanted = (
            get_routing_for_object(head).consumes("fit_transform", params)
            if len(head)
            else ()
        )
        rest = {key: params[key] for key in wanted}
    else:
        rest = {
            k: v
            for k, v in params.items()
            if "__" in k and not k.startswith(f"{name}__")
        }
        own = {
            k.removeprefix(f"{name}__"): v for k, v in params.items() if k not in rest
        }
    if len(head):
        X = head.fit_transform(protected(head, X), y, **rest)
        estimator.steps[:-1] = head.steps
    return fit_head(last, X, y, own)


def with_clusterer(estimator: Estimator, clusterer: Estimator) -> Estimator:
    """Return a Pipeline's fitted transformers followed by `clusterer`."""
    if not isinstance(estimator, Pipeline):
        return clusterer
    name, last = estimator.steps[-1]
    steps = [*estimator.steps[:-1], (name, with_clusterer(last, clusterer))]
    return type(estimator)(**{**estimator.get_params(deep=False), "steps": steps})


@dataclass
class Candidate:
    """One fit. If it failed, `error` says why and there are no labels."""

    value: Any
    estimator: Estimator
    labels: Array
    fit_time: float
    error: Exception | None = None


class _OneTree:
    """An agglomerative clusterer's `memory`, which keeps the tree of one data set."""

    tree: Any = None

    def cache(self, build: Callable) -> Callable:
        def cached(*args: Any, **kwargs: Any) -> Any:
            if self.tree is None:
                self.tree = build(*args, **kwargs)
            return self.tree

        return cached


@dataclass(frozen=True)
class Fitter:
    """Fits copies of a clusterer over the values of one parameter, or of none."""

    clusterer: Estimator
    param_name: str | None
    own_search: bool = False

    @property
    def counts_clusters(self) -> bool:
        """Whether the parameter is the number of clusters."""
        return str(self.param_name).rpartition("__")[2] in COUNT_NAMES

    @property
    def shares_work(self) -> bool:
        """Whether the fits on one data set build on each other."""
        return self.own_search or (
            type(self.clusterer) is AgglomerativeClustering
            and self.param_name in ("n_clusters", "distance_threshold")
            and self.clusterer.connectivity is None  # else the tree may stop early
        )

    def path(self, X: Data, params: Params) -> Callable[[Any], Candidate]:
        """Return the function that fits one value on `X`."""
        if self.own_search:
            return partial(_attempt, KMeansPath(self.clusterer, X, params))
        memory = _OneTree() if self.shares_work else None

        def fit(value: Any) -> tuple[Estimator, Array]:
            model = configured(
                self.clusterer, **({self.param_name: value} if self.param_name else {})
            )
            if memory is None:
                return model, fit_labels(model, X, params)
            own, model.memory = model.memory, memory
            labels = fit_labels(model, X, params)
            model.memory = own
            return model, labels

        return partial(_attempt, fit)

    def fit_subset(
        self, X: Data, params: Params, index: Array, values: Sequence
    ) -> Iterator[Candidate]:
        """Fit all `values` on some of the rows."""
        n_rows, part = np.shape(X)[0], _safe_indexing(X, index)
        if is_pairwise(self.clusterer):
            part = _safe_indexing(part, index, axis=1)
        sliced = {
            key: _safe_indexing(value, index)
            if np.shape(value)[:1] == (n_rows,)
            else value
            for key, value in params.items()
        }
        return map(self.path(part, sliced), values)

    def is_feasible(self, value: Any, n_rows: int) -> bool:
        """Tell whether there are enough rows for `value`."""
        return not (
            self.counts_clusters and isinstance(value, Integral) and int(value) > n_rows
        )


def _attempt(fit: Callable[[Any], tuple[Estimator, Array]], value: Any) -> Candidate:
    started = time.perf_counter()
    try:
        with warnings.catch_warnings():
            # The results report how many clusters were found.
            warnings.filterwarnings("ignore", "Number of distinct", ConvergenceWarning)
            model, labels = fit(value)
    except Exception as error:
        return Candidate(value, None, np.empty(0), time.perf_counter() - started, error)
    return Candidate(value, model, labels, time.perf_counter() - started)
