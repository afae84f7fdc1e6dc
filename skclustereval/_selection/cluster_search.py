"""The meta-estimator that chooses the clusterer too."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRequest

from .._criteria.auto.criterion import Auto
from .._criteria.auto.sample import point_sample
from .._criteria.data import SearchData, validated
from .._data.labelling import Labelling
from .._estimators.clusterer import is_pairwise, seeded
from .._estimators.cuts import METHODS
from .._estimators.fitting import Fitter
from .._estimators.parts import Parts, take_apart
from .._estimators.portfolio import Portfolio, SampleCut
from .._estimators.routes import (
    NAME,
    ROUTE,
    Routes,
    common_metric,
    fit_in_turn,
    plan_routes,
    shared_steps,
)
from .._utils.docs import documented
from .._utils.typing import Array, Data, Estimator, Metric, Params, Seed
from .._utils.validation import any_seed, check_in_memory, check_option
from .base import BaseSearch
from .levels import agreement
from .preparation import accepted, as_rows, prepare, row_weights
from .ranges import default_range
from .search import Outcome, Search

# A simpler model stands in for the choice if their adjusted Rand index is this high.
NEAR_EQUAL = 0.98


@documented
class ClusterSearch(BaseSearch):
    """Choose among clusterers, their parameters and their preprocessing.

    All candidates are judged in one space, by one distance and one criterion. Read more
    in :ref:`cluster-search`.

    Parameters
    ----------
    estimators : list, default=None
        Clusterers or Pipelines, each bare or as ``(estimator, param_grid)``. For a bare
        one, the parameter that sets its granularity is searched as :class:`KSelector`
        would; an empty grid tries it as it is. None is our own :ref:`portfolio`.
    %(criterion)s
    space : {"auto", "transformed", "input"} or transformer, default="auto"
        What to judge in: the output of the first steps that all candidates share, the
        input, or what a clone of this transformer makes of it. ``"transformed"`` is
        ``"auto"``, but raises unless all steps are shared.
    metric : str or callable, default=None
        The distance to judge by. None follows the clusterers, which must then agree.
        The portfolio also clusters by it.
    metric_params : dict, default=None
        Its settings.
    %(search_settings)s

    Attributes
    ----------
    %(winner)s
    choices_ : dict
        The position in `results_` of each criterion's choice.
    results_ : dict of ndarray
        As for :class:`KSelector`, with ``estimator`` (a name) for ``param_value``.
    %(candidates)s

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skclustereval import ClusterSearch
    >>> X, y = make_moons(300, noise=0.05, random_state=0)
    >>> search = ClusterSearch(random_state=0).fit(X)
    >>> search.n_clusters_, search.structure_
    (2, 'separated')
    """

    def __init__(
        self,
        estimators: Sequence | None = None,
        *,
        criterion: Any = "auto",
        rule: Callable[[dict[str, Array]], int] | None = None,
        space: Any = "auto",
        metric: Metric | None = None,
        metric_params: Params | None = None,
        min_cluster_size: float | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.estimators = estimators
        self.criterion = criterion
        self.rule = rule
        self.space = space
        self.metric = metric
        self.metric_params = metric_params
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _templates(self) -> list[Estimator]:
        if self.estimators is None:
            return [SampleCut(metric=self.metric or "euclidean")]
        if not isinstance(self.estimators, list | tuple):
            return [self.estimators]
        return [e[0] if isinstance(e, tuple) else e for e in self.estimators]

    def _prepare(
        self, X: Data, y: Data, params: Params, seed: int | None, smooth: bool
    ) -> SearchData:
        check_in_memory(X, "ClusterSearch")
        if not hasattr(self.space, "fit"):
            check_option("space", self.space, ("auto", "transformed", "input"))
        if self.estimators is None:
            data = self._portfolio(X, y, params, seed, smooth)
        else:
            data = self._routed(X, y, params, seed)
        if hasattr(self.space, "fit"):
            steps = [seeded(self.space, seed)]
            space = as_rows(fit_in_turn(steps, X, y))
            return replace(data, _space=space, _space_steps=steps)
        if self.space == "input" and data._parts.steps:
            return replace(data, _space=as_rows(X), _space_steps=[])
        if smooth and isinstance(data._fitter, Routes) and data._fitter.has_own_steps:
            try:
                validated(replace(data, _metric=self._distance or data._metric))
            except ValueError as error:
                raise ValueError(
                    "The candidates are judged on the output of the steps that they "
                    "share, or else on X, and that cannot be measured. Pass as space a "
                    "transformer that fills gaps and encodes strings, or pass "
                    "metric='gower'."
                ) from error
        return data

    def _portfolio(
        self, X: Data, y: Data, params: Params, seed: int | None, smooth: bool
    ) -> SearchData:
        metric, settings = self._distance or ("euclidean", {})
        template = SampleCut(
            metric=metric, metric_params=settings or None, random_state=any_seed(seed)
        )
        own = partial(Portfolio, min_size=self.min_cluster_size, smooth=smooth)
        fitter = Fitter(template, (NAME, "n_clusters"), own_search=own)
        return prepare(take_apart(template), fitter, X, y, params, None, seed)

    def _routed(self, X: Data, y: Data, params: Params, seed: int | None) -> SearchData:
        routes = plan_routes(self.estimators, seed)
        first, n_shared = routes[0].parts.steps, shared_steps(routes)
        fitter = Routes(None, routes=routes, n_shared=n_shared)
        if self.space == "transformed" and fitter.has_own_steps:
            raise ValueError(
                "space='transformed' would judge each candidate in a space of its own. "
                "Use space='auto'."
            )
        steps = clone(first[:n_shared])
        seen = as_rows(fit_in_turn(steps, X, y))
        for route in routes:
            params = {k.removeprefix(route.parts.prefix): v for k, v in params.items()}
        weights = row_weights(params.get("sample_weight"), seen)
        for route in routes:
            accepted(route.fitter.clusterer, params)
        pipeline = Pipeline(
            [*((str(i), step) for i, step in enumerate(steps)), ("last", None)]
        )
        metric = self._distance or common_metric(routes, n_shared, seen, params)
        return SearchData(
            fitter,
            seen,
            params,
            weights,
            any_seed(seed),
            X,
            y,
            _metric=metric,
            _parts=Parts([pipeline, None]),
        )

    def _run(self, search: Search) -> Outcome:
        data, fitter = search.data, search.data._fitter
        if isinstance(fitter, Routes):
            self._try_routes(search, fitter)
        else:
            search.widen(lambda k: [fitter.params_for(k, m) for m in _methods(data, k)])
        default = self.rule is None and isinstance(search.criteria.get("auto"), Auto)
        return search.decide(partial(_simplest, search) if default else int)

    def _try_routes(self, search: Search, fitter: Routes) -> None:
        data = search.data
        fixed, widened = [], []
        for i, route in enumerate(fitter.routes):
            base, (name, *_) = (
                {NAME: route.name, ROUTE: i} | route.params,
                route.fitter.names or [""],
            )
            if route.grid is not None:
                fixed += [base | point for point in route.grid]
            elif route.fitter.count_name:
                widened.append((base, name))
            else:
                seen = fitter.own_steps(i, data.clusterer_input)[1]
                values = default_range(
                    name,
                    route.fitter.clusterer,
                    seen,
                    data.sample_weight,
                    self._distance,
                )
                fixed += [base | {name: value} for value in values]
        if fixed:
            search.extend(fixed)
        if widened:
            search.widen(lambda k: [base | {name: k} for base, name in widened])

    def _describe(self, search: Search, outcome: Outcome) -> None:
        every = self.results_["params"]
        del self.results_["param_value"]
        self.results_ = {
            NAME: np.array([one[NAME] for one in every], dtype=object)
        } | self.results_
        own = (
            {k: v for k, v in one.items() if k not in (NAME, ROUTE)} for one in every
        )
        self.results_["params"] = np.fromiter(own, object)
        self.choices_ = {name: choice.best for name, choice in outcome.choices.items()}

    def get_metadata_routing(self) -> MetadataRequest:
        """Return the request for weights, for the criteria and the clusterers."""
        request = MetadataRequest(owner="ClusterSearch")
        request.fit.add_request(param="sample_weight", alias=True)
        return request

    def __sklearn_tags__(self) -> Tags:
        tags, every = super().__sklearn_tags__(), self._templates()
        known = [
            get_tags(e)
            for e in every
            if hasattr(take_apart(e).clusterer, "__sklearn_tags__")
        ]
        tags.input_tags.sparse = all(own.input_tags.sparse for own in known)
        if known and all(own.transformer_tags for own in known):
            tags.transformer_tags = copy.deepcopy(known[0].transformer_tags)
        tags.input_tags.pairwise = any(
            not (parts := take_apart(e)).steps and is_pairwise(parts.clusterer)
            for e in every
        )
        return tags


def _methods(data: SearchData, k: int) -> list[str]:
    """Return the portfolio's methods that suit the data."""
    if k == 1:
        return ["kmeans"]
    # Where rows are dense enough to show shapes, the other cuts find chance gaps.
    if (sample := data.cached(point_sample)).is_resolved:
        return ["kmeans", *["spanning_tree"] * (sample.points.shape[1] > 1)]
    return ["kmeans", "ward", "spectral"]


def _simplest(search: Search, best: int) -> int:
    """Return the earliest method's candidate among those nearly like the choice."""
    chosen, k = (
        Labelling(search.candidates[best].labels),
        search.records[best]["n_clusters"],
    )
    alike = [
        (
            c.params[ROUTE]
            if ROUTE in c.params
            else list(METHODS).index(c.params[NAME]),
            search.records[i]["param_value"] != k,
            i != best,
            i,
        )
        for i, c in enumerate(search.candidates)
        if search.records[i]["n_clusters"] == k
        and not search.small[i]
        and agreement(Labelling(c.labels), chosen) >= NEAR_EQUAL
    ]
    return min(alike)[-1]
