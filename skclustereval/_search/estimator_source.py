"""Candidates from the user's own estimators."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)

from .._cluster.finishing import Finished
from .._criteria.data import Layout, SearchData, validated
from .._estimators.clusterer import weight_params
from .._estimators.fitting import Candidate, UsedColumns
from .._estimators.parts import fit_in_turn, take_apart
from .._estimators.routes import (
    ROUTE,
    Route,
    RoutesFitter,
    addressed,
    common_metric,
    shared_steps,
)
from .._estimators.voting import NeighborVote
from .._utils.typing import Array, Data, Estimator, Params, Table
from .._utils.validation import check_in_memory
from .._utils.warn import warn
from .counts import Counts
from .inputs import as_rows, other_space, row_weights
from .ranges import Scales, default_range, one_cluster
from .solution import Solution
from .source import Entry, Settings

SCALERS = (
    MaxAbsScaler,
    MinMaxScaler,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)


class EstimatorSource:
    """Fits the steps that all routes share once, and then each route's candidates.

    `params` holds the fit parameters of each of the user's estimators.
    """

    def __init__(
        self,
        routes: list[Route],
        X: Data,
        y: Data,
        params: list[Params],
        sample_weight: Data,
        space: Any,
        settings: Settings,
    ) -> None:
        check_in_memory(X, "A search with an estimator")
        self.routes = routes
        self.settings = settings
        n_shared = shared_steps(routes)
        self.fitter = RoutesFitter(tuple(routes), n_shared)
        has_own_steps = any(map(self.fitter.own_steps, routes))
        if space == "transformed" and has_own_steps:
            raise ValueError(
                "space='transformed' would judge each candidate in a space of its own. "
                "Use space='auto'."
            )

        split = [route.parts.split_params(params[route.entry]) for route in routes]
        self.steps = clone(routes[0].parts.steps[:n_shared])
        seen = as_rows(fit_in_turn(self.steps, X, y, split[0]))
        if sample_weight is None:
            sample_weight = split[0][-1].get("sample_weight")
        self.weights = row_weights(sample_weight, seen)
        self.fit_params: Params = {}
        for i, (route, own) in enumerate(zip(routes, split, strict=True)):
            last = _accepted(route.parts.clusterer, own[-1])
            self.fit_params |= addressed(i, [*own[n_shared:-1], last])

        self._all_columns = seen
        columns = None
        if not has_own_steps and all(_is_kmeans(r.parts.clusterer) for r in routes):
            columns = UsedColumns.of(seen)
        if columns is not None:
            seen = seen[:, columns.positions]
        self.columns = columns
        space_steps, judged = None, seen
        own_steps = [step for route in routes for step in self.fitter.own_steps(route)]
        if space == "auto" and any(isinstance(step, SCALERS) for step in own_steps):
            # The input's own units would favour the candidates that keep them.
            scaler = StandardScaler(with_mean=not sparse.issparse(seen))
            with suppress(ValueError, TypeError):  # checked below if it is no numbers
                judged = fit_in_turn([scaler], seen)
                space_steps = [*self.steps, scaler]
        elif hasattr(space, "fit") or (space == "input" and self.steps):
            space_steps, judged = other_space(space, X, y, settings.seed)
        self.space_steps = self.steps if space_steps is None else space_steps
        # kmodes names its categorical columns in a parameter of the fit.
        named = {k: v for k, v in split[0][-1].items() if k == "categorical"}
        counts = [route.fitter.count_name for route in routes]
        self.data = SearchData(
            judged,
            settings.distance or partial(common_metric, routes, n_shared, seen, named),
            self.weights,
            settings.seed,
            clusterer_input=seen,
            count_name=counts[0] if all(counts) else None,
            input=X,
            y=y,
            _fitter=self.fitter,
            _fit_params=self.fit_params,
            _layout=Layout(
                self.steps, space_steps, settings.distance, columns, self._assemble
            ),
            _n_jobs=settings.n_jobs,
            _progress=settings.progress,
        )
        if has_own_steps and space == "auto" and any(settings.accepting):
            self._check_shared_space()
        self.counts = Counts(self.data, settings, coarse=False)
        self.scales: dict[int, Scales] = {}
        self._voters: dict = {}
        self._squares: dict[str, np.ndarray] = {}

    def _check_shared_space(self) -> None:
        self.data.metric  # noqa: B018  # different distances have an error of their own
        try:
            self.data.cached(validated)
        except ValueError as error:
            raise ValueError(
                "The candidates are judged on the output of the steps that they share, "
                "or else on X, and that cannot be measured. Pass as space a "
                "TableEncoder or another transformer that imputes missing values and "
                "encodes strings, or pass metric='gower'."
            ) from error

    def rows(self) -> SearchData:
        """Return all rows."""
        return self.data

    def propose(self, results: Table | None, limit: Callable[[], int]) -> list[Params]:
        """Return the grids first, and then what each route without one wants next."""
        is_open = [r.grid is None and bool(r.fitter.count_name) for r in self.routes]
        counts = self.counts.propose(results, limit) if any(is_open) else []
        proposed = []
        for i, route in enumerate(self.routes):
            if route.grid is not None:
                points = self._feasible(route) if results is None else []
            elif is_open[i]:
                points = [{route.names[0]: k} for k in counts]
            else:
                points = self._next_scales(i, results)
            marker = {ROUTE: i} if len(self.routes) > 1 else {}
            proposed += [marker | route.params | point for point in points]
        return proposed

    def _feasible(self, route: Route) -> list[Params]:
        return feasible(route.grid or [], route.fitter.count_name, self.data.X.shape[0])

    def _next_scales(self, i: int, results: Table | None) -> list[Params]:
        route = self.routes[i]
        (name,) = route.names
        if results is None:
            data = self.data
            try:
                seen = self.fitter.prepare(i, data.clusterer_input, self.fit_params)[1]
            except Exception:
                return [{}]  # this candidate fails in the same way, and is reported
            values = default_range(
                name, route.parts.clusterer, seen, self.weights, self.settings.distance
            )
            self.scales[i] = Scales(name, self.data.X.shape[0], self.settings)
            whole = one_cluster(name, route.parts.clusterer, self.data.X.shape[0])
            return [{name: value} for value in values] + whole
        elif i in self.scales:
            own = results["estimator"] == route.name
            values = self.scales[i].refine({key: c[own] for key, c in results.items()})
        else:
            values = []
        return [{name: value} for value in values]

    @cached_property
    def _fit_here(self) -> Callable[[Params], Candidate]:
        return self.fitter.on(self.data.clusterer_input, self.fit_params)

    def fit(self, params: Sequence[Params]) -> list[Candidate]:
        """Fit here the candidates that build on each other, and spread the rest."""
        routes = [self.routes[one.get(ROUTE, 0)] for one in params]
        builds = [
            r.fitter.shares_tree or bool(self.fitter.own_steps(r)) for r in routes
        ]
        here = [one for one, flag in zip(params, builds, strict=True) if flag]
        spread = [one for one, flag in zip(params, builds, strict=True) if not flag]
        fits = {}
        if here:
            found = map(self._fit_here, here)
            fits[True] = list(
                self.settings.progress.track("candidates", found, len(here))
            )
        if spread:
            results = self.data.map(_fit_one, spread, name="candidates")
            fits[False] = list(map(self._share_squares, results))
        return [fits[flag].pop(0) for flag in builds]

    def _share_squares(self, candidate: Candidate) -> Candidate:
        """Keep one copy of an n x n matrix, such as an affinity, that all fits hold."""
        square = candidate.labels.shape * 2
        for name, value in getattr(candidate.estimator, "__dict__", {}).items():
            if isinstance(value, np.ndarray) and value.shape == square:
                first = self._squares.setdefault(name, value)
                if np.array_equal(first, value):
                    setattr(candidate.estimator, name, first)
        return candidate

    def entry(self, params: Params) -> Entry:
        """Return the name of the route, and the count or the one value that varies."""
        route = self.routes[params.get(ROUTE, 0)]
        own = {key: value for key, value in params.items() if key != ROUTE}
        name = route.fitter.count_name
        if name is None and len(self.routes) == len(route.names) == 1:
            (name,) = route.names
        return Entry(route.name, own.get(name or ""), own)

    def _assemble(self, candidate: Candidate) -> Estimator:
        own = take_apart(candidate.estimator)
        parts = self.routes[candidate.params.get(ROUTE, 0)].parts
        return parts.with_steps(self.steps + own.steps).around(own.clusterer)

    def finish(self, candidates: list[Candidate], levels: list[int]) -> list[Finished]:
        """Return the candidates as they are, since they were fitted on all rows."""
        return [Finished(candidate) for candidate in candidates]

    def judged_rows(self) -> tuple[Data, Array | None]:
        """Return all rows as they are judged, with all their columns, and weights."""
        X = self.data.space
        return (
            self._all_columns if X is self.data.clusterer_input else X
        ), self.weights

    def solution(self, candidate: Candidate, structure: str) -> Solution:
        """Return what a fitted search keeps of a finished candidate."""
        vote = NeighborVote.if_needed(
            candidate.estimator,
            self.data.clusterer_input,
            candidate.labels,
            self.settings.distance,
            self._voters,
        )
        return Solution(self._assemble(candidate), structure, vote, self.columns)


def feasible(grid: list[Params], count_name: str | None, n_rows: int) -> list[Params]:
    """Return a grid without the numbers of clusters that exceed the rows."""
    counts = (point.get(count_name or "") for point in grid)
    kept = [
        p
        for p, k in zip(grid, counts, strict=True)
        if not (isinstance(k, int) and k > n_rows)
    ]
    if not kept:
        raise ValueError(f"The range has no value that suits n_samples={n_rows}.")
    return kept


def _is_kmeans(clusterer: Estimator) -> bool:
    return type(clusterer) in (KMeans, MiniBatchKMeans) and isinstance(
        clusterer.init, str
    )


def _accepted(clusterer: Estimator, params: Params) -> Params:
    """Drop, with a warning, weights that the clusterer cannot take."""
    rest = {key: value for key, value in params.items() if key != "sample_weight"}
    weights = weight_params(clusterer, params.get("sample_weight"))
    if params.get("sample_weight") is not None and not weights:
        warn(
            f"{type(clusterer).__name__}.fit takes no sample_weight, so only the "
            "criterion is weighted."
        )
    return rest | weights


def _fit_one(data: SearchData, params: Params) -> Candidate:
    return next(data.refit([params]))
