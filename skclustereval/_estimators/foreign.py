"""What the clusterers of kmodes and tslearn do not say in scikit-learn's terms."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._data.kinds import non_numeric
from .._utils.typing import Array, Data, Estimator, Metric, Params

# tslearn pads short series with NaN. In rows, that is this number, which is all but 0.
PADDING = 2.0**-1000


def _is(clusterer: Estimator, package: str, name: str | None = None) -> bool:
    return any(
        base.__module__.partition(".")[0] == package and name in (None, base.__name__)
        for base in type(clusterer).__mro__
    )


def column_params(clusterer: Estimator, X: Data, given: Params) -> Params:
    """Return which columns k-prototypes must be told are categories, in every call."""
    if not _is(clusterer, "kmodes", "KPrototypes"):
        return {}
    known = given.get("categorical", getattr(clusterer, "categorical_", None))
    if known is None and hasattr(clusterer, "_enc_map"):
        known = _fitted_categories(clusterer._enc_map, X)
    if known is None and not (known := non_numeric(X)):
        raise ValueError(
            "KPrototypes needs to know its categorical columns. Pass X as a frame in "
            "which they hold strings or have the type 'category'."
        )
    return {"categorical": known}


def _fitted_categories(encodings: list[dict], X: Data) -> list[int]:
    """Return the columns of `X` that a fitted k-prototypes took for categories.

    kmodes does not keep their positions, only the values that it found in each.
    """
    columns = np.asarray(X, dtype=object).T
    shares = np.array(
        [
            [np.mean([v in known for v in column[:1000]]) for column in columns]
            for known in encodings
        ]
    )
    is_candidate = shares.max(axis=0) > 0.9
    if np.count_nonzero(is_candidate) != len(encodings):
        strings = non_numeric(X)
        if len(strings) != len(encodings):
            raise ValueError(
                "The categorical columns of this KPrototypes cannot be told from its "
                "fit. Pass X as a frame in which they have the type 'category'."
            )
        is_candidate = np.isin(np.arange(len(columns)), strings)
    candidates = np.flatnonzero(is_candidate)
    # One column's values may include another's, so the numbers of values count too.
    n_values = np.array([len(set(columns[j])) for j in candidates])
    surplus = np.abs(np.array([[len(known)] for known in encodings]) - n_values)
    costs = 1 - shares[:, candidates] + 1e-6 * surplus
    return candidates[linear_sum_assignment(costs)[1]].tolist()


def foreign_metric(
    clusterer: Estimator, X: Data, fit_params: Params
) -> tuple[Metric, Params] | None:
    """Return the distance of a clusterer that does not name it, or None for others."""
    name, metric = type(clusterer).__name__, getattr(clusterer, "metric", None)
    if _is(clusterer, "tslearn") and metric not in ("euclidean", "precomputed"):
        raise ValueError(
            f"{name} compares series by {metric or 'a distance of its own'}, and must "
            "be judged by that. Pass metric= a function of two series, such as "
            "tslearn.metrics.dtw. Or, much faster, give rank_clusterings the labels "
            "and a matrix such as tslearn.metrics.cdist_dtw(X), with "
            "metric='precomputed'."
        )
    if not _is(clusterer, "kmodes"):
        return None
    used = (getattr(clusterer, key, None) for key in ("cat_dissim", "num_dissim"))
    usual = (None, "matching_dissim", "euclidean_dissim")
    if any(getattr(func, "__name__", func) not in usual for func in used):
        raise ValueError(
            f"This {name} has a dissimilarity of its own. Pass the metric to judge by."
        )
    if columns := column_params(clusterer, X, fit_params):
        return "k-prototypes", columns | {"gamma": clusterer.gamma}
    return "gower", {"categorical": "all"}


def flat(X: Data) -> Data:
    """Return series of shape (rows, times, channels) as rows; other data as it is."""
    if not (isinstance(X, np.ndarray) and X.ndim == 3):
        return X
    rows = X.reshape(len(X), -1)
    if rows.dtype.kind == "f" and np.isnan(rows).any():
        return np.where(np.isnan(rows), PADDING, rows.astype(float))
    return rows


def for_flat(metric: Metric, X: Data) -> Metric:
    """Return a metric that gives a user's function the series back from `flat` rows."""
    if not (isinstance(X, np.ndarray) and X.ndim == 3):
        return metric
    if callable(metric):
        return partial(_of_series, metric, X.shape[1:])
    if X.dtype.kind == "f" and np.isnan(X).any():
        raise ValueError(
            f"The series are padded with NaN, which metric={metric!r} cannot compare. "
            "Pass metric= a function of two series, such as tslearn.metrics.dtw."
        )
    return metric


def _of_series(
    metric: Callable, shape: tuple, a: Array, b: Array, /, **params: Any
) -> float:
    pair = (np.where(row == PADDING, np.nan, row).reshape(shape) for row in (a, b))
    return metric(*pair, **params)
