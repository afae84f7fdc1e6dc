"""Fitting candidates."""

import copy
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.exceptions import ConvergenceWarning

from .._data.dataset import used_columns
from .._utils.typing import Array, Data, Estimator, Params
from .clusterer import configured, fit_labels, is_pairwise
from .parts import COUNT_NAMES, take_apart


@dataclass(frozen=True, eq=False)
class Candidate:
    """A set of parameters with its fit and labels, as a :class:`Criterion` gets it.

    Attributes
    ----------
    params : dict
        The parameters that the search varies.
    estimator : estimator
        The fitted clusterer, behind only those steps that not all candidates share.
    labels : ndarray of shape (n_samples,)
        Its labels, one for each row of ``data.X``.
    fit_time : float
        In seconds.
    error : Exception or None
        Why the fit failed, in which case there is no estimator and there are no labels.
    """

    params: Params
    estimator: Estimator
    labels: Array
    fit_time: float = 0.0
    error: Exception | None = None


class Fitter(Protocol):
    """What can fit the candidates of a search again, on other rows or processes."""

    @property
    def takes_distances(self) -> bool:
        """Whether the data is a square matrix."""

    def on(self, X: Data, fit_params: Params) -> Callable[[Params], Candidate]:
        """Return the function that fits one candidate on `X`."""


def attempt(fit: Callable[[], tuple[Estimator, Array]], params: Params) -> Candidate:
    """Return the candidate that `fit` makes, or one that holds its error."""
    started = time.perf_counter()
    try:
        with warnings.catch_warnings():
            # The results report how many clusters were found.
            warnings.filterwarnings("ignore", "Number of distinct", ConvergenceWarning)
            model, labels = fit()
    except Exception as error:
        return Candidate(
            params, None, np.empty(0), time.perf_counter() - started, error
        )
    return Candidate(params, model, labels, time.perf_counter() - started)


class _OneTree:
    """An agglomerative clusterer's `memory`, which keeps the tree of one data set."""

    def __init__(self) -> None:
        self.trees: dict[bool, Any] = {}

    def cache(self, build: Callable) -> Callable:
        def cached(*args: Any, **kwargs: Any) -> Any:
            # A distance threshold needs the heights of the tree too.
            key = bool(kwargs.get("return_distance"))
            if key not in self.trees:
                self.trees[key] = build(*args, **kwargs)
            return self.trees[key]

        return cached


@dataclass(frozen=True)
class ClustererFitter:
    """Fits copies of a clusterer under other values of the parameters `names`."""

    clusterer: Estimator
    names: tuple[str, ...] = ()
    prefix: str = ""  # of the names, for a clusterer in a Pipeline

    @property
    def count_name(self) -> str | None:
        """The parameter that is the number of clusters, if one is."""
        counts = (n for n in self.names if n.rpartition("__")[2] in COUNT_NAMES)
        return next(counts, None)

    @property
    def takes_distances(self) -> bool:
        """Whether the data is a square matrix."""
        return is_pairwise(self.clusterer)

    @property
    def shares_tree(self) -> bool:
        """Whether all candidates are cuts of one agglomerative tree."""
        cuts = {f"{self.prefix}n_clusters", f"{self.prefix}distance_threshold"}
        return (
            type(self.clusterer) is AgglomerativeClustering
            and cuts.issuperset(self.names)
            and self.clusterer.connectivity is None  # else the tree may stop early
        )

    def on(self, X: Data, fit_params: Params) -> Callable[[Params], Candidate]:
        """Return the function that fits one candidate on `X`."""
        memory = _OneTree() if self.shares_tree else None

        def fit(params: Params) -> tuple[Estimator, Array]:
            own = {name.removeprefix(self.prefix): v for name, v in params.items()}
            model = configured(self.clusterer, **own)
            if memory is None:
                return model, fit_labels(model, X, fit_params)
            model.memory = memory
            labels = fit_labels(model, X, fit_params)
            model.memory = self.clusterer.memory
            return model, labels

        return lambda params: attempt(partial(fit, params), params)


class UsedColumns(NamedTuple):
    """The columns of wide sparse data that are not empty.

    k-means is fitted on these alone, or each candidate would hold dense centres as wide
    as a hashed vocabulary.
    """

    positions: Array
    width: int

    @classmethod
    def of(cls, X: Data) -> "UsedColumns | None":
        """Return None unless most columns are empty."""
        positions = used_columns(X)
        return None if positions is None else cls(positions, X.shape[1])

    def restore(self, estimator: Estimator) -> Estimator:
        """Return a copy of a fitted estimator that takes all columns."""
        parts = take_apart(estimator)
        model = copy.copy(parts.clusterer)
        model.n_features_in_ = self.width
        if hasattr(model, "cluster_centers_"):
            narrow = model.cluster_centers_
            model.cluster_centers_ = np.zeros((len(narrow), self.width), narrow.dtype)
            model.cluster_centers_[:, self.positions] = narrow
        return parts.around(model)
