"""The meta-estimator that chooses the number of clusters."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.cluster import KMeans
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    process_routing,
)

from .._criteria.base import USUAL_LIMIT
from .._criteria.data import SearchData
from .._estimators.clusterer import check_clusterer, configured, is_pairwise
from .._estimators.fitting import Fitter
from .._estimators.kmeans import KMeansSearch, default_estimator
from .._estimators.parts import take_apart
from .._estimators.portfolio import Portfolio, SampleCut
from .._utils.docs import documented
from .._utils.typing import Array, Data, Estimator, Metric, Params, Seed
from .._utils.validation import check_in_memory
from .._utils.warn import warn
from .base import BaseSearch
from .preparation import prepare
from .ranges import default_range
from .search import Outcome, Search


@documented
class KSelector(BaseSearch):
    """Choose the number of clusters, and be the clusterer that has that many.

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
        The parameter value of a close rival, under ``"auto"`` or a vote; otherwise
        None.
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
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _templates(self) -> list[Estimator]:
        if self.estimator is not None:
            return [self.estimator]
        if self.metric in (None, "euclidean"):
            return [default_estimator()]
        return [
            SampleCut(
                method="kmeans", metric=self.metric, metric_params=self.metric_params
            )
        ]

    @property
    def _is_open(self) -> bool:
        return self.param_range is None

    def _prepare(
        self, X: Data, y: Data, params: Params, seed: int | None, smooth: bool
    ) -> SearchData:
        (template,) = self._templates()
        check_clusterer(take_apart(template).clusterer)
        if not isinstance(self.param_name, str):
            raise ValueError(f"param_name must be a string, got {self.param_name!r}.")
        own = None
        if self.estimator is not None:
            check_in_memory(X, "A search with an estimator")
        elif self.param_name not in ("auto", "n_clusters"):
            raise ValueError(f"To vary {self.param_name!r}, pass an estimator.")
        else:
            kind = KMeansSearch if type(template) is KMeans else Portfolio
            own = partial(kind, min_size=self.min_cluster_size, smooth=smooth)
        parts = take_apart(configured(template)).unfitted(seed)
        fitter = Fitter(
            parts.clusterer, (parts.parameter(self.param_name),), parts.prefix, own
        )
        return prepare(
            parts, fitter, X, y, self._route(params), params.get("sample_weight"), seed
        )

    def _run(self, search: Search) -> Outcome:
        data = search.data
        (name,) = data._fitter.names
        if self.param_range is not None:
            search.extend([{name: value} for value in self._values(data)])
        elif data.count_name:
            search.widen(lambda k: [{name: k}])
        else:
            values = default_range(
                name,
                data._fitter.clusterer,
                data.clusterer_input,
                data.sample_weight,
                self._distance,
            )
            search.extend([{name: value} for value in values])
        return search.decide()

    def _describe(self, search: Search, outcome: Outcome) -> None:
        values, choices = [r["param_value"] for r in search.records], outcome.choices
        self.choices_ = {key: values[choice.best] for key, choice in choices.items()}
        self.runner_up_ = (
            None if outcome.runner_up is None else values[outcome.runner_up]
        )
        if self._is_at_edge(search, outcome):
            warn(
                f"The choice {search.title(outcome.levels[0])} is at the edge of the "
                "range searched, so a better value may lie beyond it. Widen "
                "param_range."
            )

    def _route(self, params: Params) -> Params:
        if self.estimator is None or not get_config()["enable_metadata_routing"]:
            return params
        return dict(process_routing(self, "fit", **params)["estimator"]["fit"])

    def _values(self, data: SearchData) -> list:
        if not isinstance(self.param_range, Iterable) or isinstance(
            self.param_range, str
        ):
            raise ValueError(
                "param_range must list values, such as range(2, 11); got "
                f"{self.param_range!r}."
            )
        values = [
            v.item() if isinstance(v, np.generic) else v for v in self.param_range
        ]
        bounds = isinstance(self.param_range, tuple) and len(values) == 2
        if bounds and data.count_name and values[1] - values[0] > 1:
            raise ValueError(
                f"param_range={self.param_range} could mean two values or all between "
                "them. Pass a list or a range."
            )
        n_rows = data.X.shape[0]
        feasible = [
            v
            for v in values
            if not (data.count_name and isinstance(v, int) and v > n_rows)
        ]
        if not feasible:
            raise ValueError(f"param_range has no value that suits n_samples={n_rows}.")
        return feasible

    def _is_at_edge(self, search: Search, outcome: Outcome) -> bool:
        values, best = self.results_["param_value"], outcome.levels[0]
        if values.dtype == object or len(values) < 2:
            return False
        if self.param_range is None:
            capped = search.data.count_name and search.data._judged_rows is None
            return bool(capped) and values[best] == values.max() >= USUAL_LIMIT
        # A tie with another value shows that the curve has gone flat.
        scores, labels = self.results_["score"], [c.labels for c in search.candidates]
        ties = [
            scores[i] == scores[best] or np.array_equal(other, labels[best])
            for i, other in enumerate(labels)
        ]
        if sum(ties) > 1 or outcome.structures[best] == "none":
            return False
        # One cluster need not be tried if its score is known, and lower.
        fewest = min(
            2
            if "one_cluster_score" in own
            and own["score"][best] > own["one_cluster_score"][best]
            else search.criteria[name].min_clusters
            for name, (own, *_) in outcome.choices.items()
        )
        lower = not search.data.count_name or values[best] > fewest
        return values[best] == values.max() or (lower and values[best] == values.min())

    def get_metadata_routing(self) -> MetadataRouter:
        """Return the routing: weights to the criteria, requests to the estimator."""
        own, mapping = MetadataRequest(owner="KSelector"), MethodMapping()
        for method in ("fit", "fit_predict", "fit_transform"):
            mapping.add(caller=method, callee="fit")
        mapping.add(caller="score", callee="score")
        own.fit.add_request(param="sample_weight", alias=True)
        if self.estimator is None:
            own.score.add_request(param="sample_weight", alias=True)
        router = MetadataRouter(owner="KSelector").add_self_request(own)
        if self.estimator is not None:
            router.add(estimator=self.estimator, method_mapping=mapping)
        return router

    def __sklearn_tags__(self) -> Tags:
        tags, wrapped = super().__sklearn_tags__(), self._templates()[0]
        parts = take_apart(wrapped)
        if hasattr(parts.clusterer, "__sklearn_tags__"):
            inner = get_tags(wrapped)
            tags.input_tags.sparse = inner.input_tags.sparse
            tags.transformer_tags = deepcopy(inner.transformer_tags)
        tags.input_tags.pairwise = not parts.steps and is_pairwise(parts.clusterer)
        return tags
