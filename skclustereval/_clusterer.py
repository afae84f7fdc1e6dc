"""What scorers, the selector and displays need to know about any clusterer."""

import copy
import inspect
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted

from ._spaces import canonical_metric
from ._threads import single_blas_thread
from ._typing import Array, Data, Estimator, Metric, Params


def unwrap(estimator: Estimator) -> tuple[list[Estimator], Estimator]:
    """Return the transformers and the clusterer inside pipelines and searches."""
    if isinstance(estimator, FrozenEstimator):
        return unwrap(estimator.estimator)
    if isinstance(estimator, Pipeline):
        steps, clusterer = unwrap(estimator[-1])
        head = [step for _, step in estimator.steps[:-1]]
        return [s for s in head if s not in (None, "passthrough")] + steps, clusterer
    if hasattr(estimator, "best_estimator_"):
        return unwrap(estimator.best_estimator_)
    return [], estimator


def settings(estimator: Estimator) -> Params:
    """Return an estimator's parameters, or the attributes of a plain object."""
    return (
        estimator.get_params()
        if hasattr(estimator, "get_params")
        else dict(vars(estimator))
    )


def configured(estimator: Estimator, **params: Any) -> Estimator:
    """Return an unfitted copy with some parameters changed."""
    estimator = clone(estimator, safe=False)
    if hasattr(estimator, "set_params"):
        return estimator.set_params(**params)
    for name, value in params.items():
        setattr(estimator, name, value)
    return estimator


def own_metric(clusterer: Estimator) -> tuple[Metric, Params]:
    """Return the distance that a clusterer uses, and its settings."""
    affinity = getattr(clusterer, "affinity", None)
    if affinity == "precomputed":
        raise ValueError(
            f"{type(clusterer).__name__}(affinity='precomputed') takes similarities, "
            "but clusters are rated by features or distances. Pass those, with the "
            "labels, to a metric function."
        )
    by_affinity = {"precomputed_nearest_neighbors": "precomputed", "cosine": "cosine"}
    metric = getattr(clusterer, "metric", None) or by_affinity.get(
        str(affinity), "euclidean"
    )
    params = dict(getattr(clusterer, "metric_params", None) or {})
    if metric == "minkowski" and getattr(clusterer, "p", None) is not None:
        params.setdefault("p", clusterer.p)
    return canonical_metric(metric, params)


def is_pairwise(clusterer: Estimator) -> bool:
    """Tell whether a clusterer takes a square matrix; its tags do not always say."""
    values = (getattr(clusterer, name, None) for name in ("metric", "affinity"))
    return any(str(value).startswith("precomputed") for value in values)


def can_predict(clusterer: Estimator) -> bool:
    """Tell whether ``predict`` exists and labels rows as the fit did."""
    labels = np.asarray(getattr(clusterer, "labels_", [0]))
    finds_noise = (
        labels.dtype.kind == "i" and labels.min(initial=0) < 0
    )  # MeanShift's hides it
    return hasattr(clusterer, "predict") and not (finds_noise or is_pairwise(clusterer))


def check_clusterer(clusterer: Estimator) -> None:
    """Raise unless `clusterer` is an instance that can be fitted."""
    fits = hasattr(clusterer, "fit") or hasattr(clusterer, "fit_predict")
    if isinstance(clusterer, type) or not fits:
        kind = clusterer if isinstance(clusterer, type) else type(clusterer).__name__
        raise ValueError(f"estimator must be a clusterer instance, got {kind}.")


def protected(estimator: Estimator, X: Data) -> Data:
    """Return `X`, or a copy of it if `estimator` may write to its input."""
    in_place = any(
        name.rpartition("__")[2] in ("copy", "copy_x") and value is False
        for name, value in settings(estimator).items()
    )
    overwrites = is_pairwise(estimator) and getattr(estimator, "copy", True) is not True
    return copy.deepcopy(X) if in_place or overwrites else X


def weight_params(clusterer: Estimator, sample_weight: Data) -> Params:
    """Return the fit parameters that give a clusterer weights, if it takes any."""
    if sample_weight is None:
        return {}
    fit = clusterer.fit if hasattr(clusterer, "fit") else clusterer.fit_predict
    parameters = inspect.signature(fit).parameters.values()
    takes = any(
        p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters
    )
    return {"sample_weight": sample_weight} if takes else {}


def fit_labels(clusterer: Estimator, X: Data, params: Params) -> Array:
    """Fit a clusterer and return the labels of its training rows."""
    X = protected(clusterer, X)
    if hasattr(clusterer, "fit_predict"):
        # KMeans runs on OpenMP, and BLAS threads left spinning by its start slow that.
        with single_blas_thread() if isinstance(clusterer, KMeans) else nullcontext():
            return np.asarray(clusterer.fit_predict(X, **params))
    clusterer.fit(X, **params)
    return np.asarray(
        clusterer.labels_ if hasattr(clusterer, "labels_") else clusterer.predict(X)
    )


def own_centers(clusterer: Estimator) -> Array | None:
    """Return a fitted clusterer's centres, if it has any."""
    centers = getattr(clusterer, "cluster_centers_", None)
    return getattr(clusterer, "means_", None) if centers is None else centers


@dataclass
class Clustering:
    """A fitted estimator applied to some data."""

    steps: list[Estimator]
    clusterer: Estimator
    X: Data  # as the estimator takes it

    @classmethod
    def of(cls, estimator: Estimator, X: Data) -> "Clustering":
        """Take a fitted estimator apart."""
        steps, clusterer = unwrap(estimator)
        check_clusterer(clusterer)
        if hasattr(clusterer, "__sklearn_tags__"):
            check_is_fitted(clusterer)
        return cls(steps, clusterer, X)

    @cached_property
    def transformed(self) -> Data:
        """The data as the clusterer sees it."""
        X = self.X
        for step in self.steps:
            X = step.transform(protected(step, X))
        return X

    def labels(self, methods: Sequence[str], sample_weight: Data = None) -> Array:
        """Return the labels by the first of `methods` that the clusterer has.

        After ``"fit_predict"``, `clusterer` is the clone that gave them.
        """
        clusterer, X = self.clusterer, self.transformed
        for method in methods:
            if method == "predict" and can_predict(clusterer):
                return clusterer.predict(X)
            if method == "fit_predict":
                params = weight_params(clusterer, sample_weight)
                if params and get_config()["enable_metadata_routing"]:
                    wanted = get_routing_for_object(clusterer).consumes("fit", params)
                    params = {key: params[key] for key in wanted}
                self.clusterer = configured(clusterer)
                return fit_labels(self.clusterer, X, params)
            if method == "labels_" and hasattr(clusterer, method):
                if len(clusterer.labels_) != np.shape(X)[0]:
                    raise ValueError(
                        f"{type(clusterer).__name__} has labels_ for "
                        f"{len(clusterer.labels_)} rows but X has {np.shape(X)[0]}. "
                        "Pass the data that it was fitted on."
                    )
                return clusterer.labels_
        raise ValueError(f"{type(clusterer).__name__} has none of {list(methods)}.")

    def fitted_labels(self) -> Array:
        """Return the labels of the fit itself, without any refit."""
        return self.labels(("predict", "labels_"))

    def options(self, given: Params, transformed: bool = True) -> Params:
        """Complete a metric's keywords with the clusterer's own metric and centres.

        With ``transformed=False`` they are for another space than the clusterer's.
        """
        options = {key: value for key, value in given.items() if value is not None}
        if "metric" not in options and (transformed or not is_pairwise(self.clusterer)):
            options["metric"], params = own_metric(self.clusterer)
            options.setdefault("metric_params", params)
        if transformed and not is_pairwise(self.clusterer):
            options.setdefault("centers", own_centers(self.clusterer))
        return options
