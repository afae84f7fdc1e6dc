"""What scorers, the selector and displays need to know about any clusterer."""

import copy
import inspect
from contextlib import nullcontext
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.cluster import KMeans

from .._distance.kernels import canonical_metric
from .._utils.threads import single_blas_thread
from .._utils.typing import Array, Data, Distance, Estimator, Metric, Params
from .foreign import column_params, flat, foreign_metric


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
        estimator.set_params(**params)
    else:
        for name, value in params.items():
            setattr(estimator, name, value)
    return estimator


def seeded(estimator: Estimator, seed: int | None) -> Estimator:
    """Return a copy in which every ``random_state`` left at None is `seed`."""
    unset = [
        name
        for name, value in settings(estimator).items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return configured(estimator, **dict.fromkeys(unset, seed))


def own_metric(
    clusterer: Estimator,
    X: Data,
    fit_params: Params | None = None,
    otherwise: Distance | None = None,
) -> Distance:
    """Return the distance that a clusterer uses on `X`, and its settings.

    If we cannot compute that distance, the result is `otherwise`, or an error.
    """
    try:
        return _own_metric(clusterer, X, fit_params)
    except ValueError:
        if otherwise is None or is_pairwise(clusterer):
            raise
        return otherwise


def _own_metric(clusterer: Estimator, X: Data, fit_params: Params | None) -> Distance:
    if foreign := foreign_metric(clusterer, X, fit_params or {}):
        return foreign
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
    return judging_metric(metric, params)


def judging_metric(metric: Metric, params: Params | None) -> tuple[Metric, Params]:
    """Return the distance that a search judges by, in its one spelling."""
    metric, params = canonical_metric(metric, params)
    # Squaring changes no neighbour, but would flatter every ratio of distances.
    return "euclidean" if metric == "sqeuclidean" else metric, params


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
    if not takes:
        return {}
    # kmodes refuses NumPy's integers.
    is_integer = (
        not np.isscalar(sample_weight) and np.asarray(sample_weight).dtype.kind in "biu"
    )
    return {
        "sample_weight": np.asarray(sample_weight, float)
        if is_integer
        else sample_weight
    }


def fit_labels(clusterer: Estimator, X: Data, params: Params) -> Array:
    """Fit a clusterer and return the labels of its training rows."""
    X = protected(clusterer, X)
    if columns := column_params(clusterer, X, params):
        params, clusterer.categorical_ = params | columns, columns["categorical"]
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
    return getattr(clusterer, "means_", None) if centers is None else flat(centers)


def without_labels(clusterer: Estimator) -> Estimator:
    """Return a fitted clusterer less its labels, which ``predict`` has no use for."""
    light = copy.copy(clusterer)
    for name in ("labels_", "candidate_labels_"):
        vars(light).pop(name, None)
    return light
