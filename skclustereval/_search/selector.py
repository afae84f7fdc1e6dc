"""The meta-estimator that chooses the number of clusters."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._criteria.base import USUAL_LIMIT
from .._criteria.names import resolve_criteria
from .._estimators.clusterer import check_clusterer, configured
from .._estimators.parts import COUNT_NAMES, take_apart
from .._estimators.routes import Route
from .._utils.docs import documented
from .._utils.typing import Array, Data, Estimator, Metric, Params, Seed
from .._utils.validation import is_lazy
from .._utils.warn import warn
from .base import BaseSearch
from .decision import Decision
from .estimator_source import EstimatorSource
from .own_source import OwnSource
from .source import Settings


@documented
class KSelector(BaseSearch):
    """Clustering with automatic selection of the number of clusters.

    Read more in :ref:`choosing-k`.

    Parameters
    ----------
    estimator : estimator, default=None
        Anything with ``fit_predict``, or with ``fit`` and ``labels_``, or a Pipeline
        that ends in one; the Pipeline's other steps are fitted once. It is cloned and
        fitted as configured. None is a k-means search in which neighbouring k seed one
        another.
    param_name : str, default="auto"
        The clusterer's parameter to vary: by default ``n_clusters``, or else
        ``n_components`` or ``k``, or else the one that sets its granularity, such as
        ``eps``: see :ref:`default-ranges`. Any other needs a `param_range`.
    param_range : iterable, default=None
        The values to try. By default the search widens until more clusters stop
        helping, from coarse to fine, or takes a range from the distances in the data.
        Numbers of clusters above the number of rows are dropped.
    %(criterion)s
    metric : str or callable, default=None
        The distance to judge by; None follows the clusterer. Without an `estimator`,
        k-means runs on coordinates that reproduce this distance, such as ``"gower"``.
    metric_params : dict, default=None
        Its settings.
    %(search_settings)s

    Attributes
    ----------
    %(winner)s
    choices_ : dict
        The parameter value that each criterion chose.
    runner_up_ : object
        The parameter value of a candidate that is nearly as good, under ``"auto"``
        or a vote; otherwise None.
    results_ : dict of ndarray
        One entry for each candidate, ready for ``pandas.DataFrame``: ``params``,
        ``param_value``, ``n_clusters``, ``smallest_cluster`` (in rows),
        ``noise_fraction``, ``fit_time``, ``score``
        (greater is better; for a list, the votes), ``rank`` (1 is the choice, and the
        rest follow by score) and each criterion's own columns. A failed fit has no
        clusters and a NaN score.
    %(candidates)s

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustereval import KSelector
    >>> X, _ = make_blobs(600, n_features=6, centers=7, random_state=0)
    >>> KSelector(random_state=0).fit(X).n_clusters_
    7
    """

    def __init__(
        self,
        estimator: Estimator = None,
        *,
        param_name: str = "auto",
        param_range: Iterable | None = None,
        criterion: Any = "auto",
        rule: Callable[[dict[str, Array]], int] | None = None,
        metric: Metric | None = None,
        metric_params: Params | None = None,
        cluster_range: tuple[int, int] | None = None,
        min_cluster_size: float | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.param_name = param_name
        self.param_range = param_range
        self.criterion = criterion
        self.rule = rule
        self.metric = metric
        self.metric_params = metric_params
        self.cluster_range = cluster_range
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _estimators(self) -> list[Estimator]:
        return [] if self.estimator is None else [self.estimator]

    def _routing_names(self) -> list[str]:
        return ["estimator"] * len(self._estimators())

    def _source(
        self, X: Data, y: Data, params: Params, settings: Settings
    ) -> EstimatorSource | OwnSource:
        if not isinstance(self.param_name, str):
            raise ValueError(f"param_name must be a string, got {self.param_name!r}.")
        if self.estimator is None:
            if self.param_name not in ("auto", "n_clusters"):
                raise ValueError(f"To vary {self.param_name!r}, pass an estimator.")
            counts = self._values("n_clusters")
            return OwnSource(X, y, params, settings, portfolio=False, counts=counts)

        check_clusterer(take_apart(self.estimator).clusterer)
        parts = take_apart(configured(self.estimator)).unfitted(settings.seed)
        name = parts.parameter(self.param_name)
        values = self._values(name)
        grid = None if values is None else [{name: value} for value in values]
        route = Route(type(parts.clusterer).__name__, parts, (name,), grid)
        weights = params.get("sample_weight")
        return EstimatorSource(
            [route], X, y, self._routed(params), weights, "auto", settings
        )

    def _values(self, name: str) -> list | None:
        """Return `param_range` as a list, for the parameter `name`."""
        given = self.param_range
        if given is None:
            return None
        if not isinstance(given, Iterable) or isinstance(given, str):
            raise ValueError(
                f"param_range must list values, such as range(2, 11); got {given!r}."
            )
        values = [v.item() if isinstance(v, np.generic) else v for v in given]
        is_count = name.rpartition("__")[2] in COUNT_NAMES
        is_pair = isinstance(given, tuple) and len(values) == 2
        if is_count and is_pair and values[1] - values[0] > 1:
            raise ValueError(
                f"param_range={given} could mean two values or all between them. Pass "
                "a list or a range, or pass it as cluster_range."
            )
        return values

    def _name(self, position: int) -> Any:
        return next(iter(self.results_["params"][position].values()))

    def _describe(self, decision: Decision, is_counted: bool) -> None:
        del self.results_["estimator"]
        self._runner_up = decision.runner_up
        if self._is_at_edge(decision, is_counted):
            name, value = next(iter(self.results_["params"][self.best_index_].items()))
            warn(
                f"The choice {name.rpartition('__')[2]}={value!r} is at the edge of "
                "the range searched, so a better value may lie beyond it. Widen "
                "param_range."
            )

    def _set_winner(self, best: int) -> None:
        super()._set_winner(best)
        has_other = self._runner_up not in (None, best)
        self.runner_up_ = self._name(self._runner_up or 0) if has_other else None

    def _is_at_edge(self, decision: Decision, is_counted: bool) -> bool:
        """Tell whether a value beyond those that were tried might have won."""
        results = self.results_
        values = results["param_value"]
        best = self.best_index_
        if values.dtype == object or len(values) < 2:
            return False
        if self.cluster_range and results["n_clusters"][best] in self.cluster_range:
            return False
        if self.param_range is None:
            # Very many separated clusters are found at once, and not by widening.
            has_widened = is_counted and len(values) > 3 and not self.cluster_range
            return has_widened and values[best] == values.max() >= USUAL_LIMIT
        if decision.structure(best) == "none" or self._has_tie():
            return False
        if values[best] != values.min():
            return values[best] == values.max()
        # One cluster need not be tried if its score is known, and lower.
        criteria = resolve_criteria(self.criterion)
        fewest = min(
            2
            if _beats_one_cluster(choice.results, best)
            else criteria[name].min_clusters
            for name, choice in decision.choices.items()
        )
        return not is_counted or values[best] > fewest

    def _has_tie(self) -> bool:
        """Tell whether another value is as good, so that the curve has gone flat."""
        scores = self.results_["score"]
        labels = self.candidate_labels_
        best = self.best_index_
        return any(
            scores[i] == scores[best]
            or (not is_lazy(labels[i]) and np.array_equal(labels[i], labels[best]))
            for i in range(len(scores))
            if i != best
        )


def _beats_one_cluster(results: dict[str, Array], best: int) -> bool:
    return (
        "one_cluster_score" in results
        and results["score"][best] > results["one_cluster_score"][best]
    )
