"""Fitting candidates that differ in their clusterer or their preprocessing.

A route is one clusterer behind one preprocessing. A grid that varies only the clusterer
is one route, and each setting of an earlier step makes another.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import make_pipeline

from .._utils.typing import Data, Distance, Estimator, Params
from .._utils.validation import is_missing
from .clusterer import check_clusterer, configured, is_pairwise, own_metric
from .fitting import Candidate, ClustererFitter
from .parts import Parts, fit_in_turn, take_apart

# Where there are several routes, a candidate's parameters hold its own under this key.
ROUTE = "route"


def same_settings(a: Any, b: Any) -> bool:
    """Tell whether two estimators or values are configured alike."""
    if a is b or type(a) is not type(b):
        return a is b
    if hasattr(a, "get_params") and not isinstance(a, type):
        return same_settings(a.get_params(deep=False), b.get_params(deep=False))
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(same_settings(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(same_settings, a, b))
    return np.array_equal(a, b) or (is_missing(a) and is_missing(b))


@dataclass(frozen=True)
class Route:
    """One clusterer behind one preprocessing."""

    name: str
    parts: Parts  # unfitted
    names: tuple[str, ...]  # the clusterer's parameters that vary
    grid: list[Params] | None  # their values; None if the search is to find a range
    params: Params = field(default_factory=dict)  # those that make this route
    entry: int = 0  # the position of its estimator in the user's list

    @property
    def fitter(self) -> ClustererFitter:
        """What fits its clusterer."""
        return ClustererFitter(self.parts.clusterer, self.names, self.parts.prefix)


def plan_routes(estimators: Any, seed: int) -> list[Route]:
    """Return a route for each estimator, and for each preprocessing in its grid."""
    is_list = isinstance(estimators, list | tuple) and len(estimators) > 0
    entries = [_with_grid(entry) for entry in estimators] if is_list else []
    if not is_list or any(isinstance(e, str | list | tuple) for e, _ in entries):
        raise ValueError(
            "estimators must be a list of clusterers, each bare or as (estimator, "
            f"param_grid); got {estimators!r}."
        )
    routes = []
    taken = Counter[str]()
    for i, (estimator, grid) in enumerate(entries):
        names: dict[str, str] = {}
        for route in _routes_of(estimator, grid, seed):
            if route.name not in names:
                taken[route.name] += 1
                suffix = f"_{taken[route.name]}" if taken[route.name] > 1 else ""
                names[route.name] = route.name + suffix
            routes.append(replace(route, name=names[route.name], entry=i))
    return routes


def _with_grid(entry: Any) -> tuple[Estimator, Any]:
    return entry if isinstance(entry, tuple) and len(entry) == 2 else (entry, None)


def _routes_of(estimator: Estimator, grid: Any, seed: int) -> list[Route]:
    check_clusterer(take_apart(estimator).clusterer)
    parts = take_apart(configured(estimator))
    groups: list[tuple[Params, list[Params]]] = []
    for point in ParameterGrid({} if grid is None else grid):
        own = {k: v for k, v in point.items() if k.startswith(parts.prefix)}
        outer = {k: v for k, v in point.items() if k not in own}
        points = next((p for other, p in groups if same_settings(other, outer)), None)
        if points is None:
            groups.append((outer, [own]))
        else:
            points.append(own)

    routes = []
    for outer, points in groups:
        changes = {key: clone(value, safe=False) for key, value in outer.items()}
        whole = configured(parts.around(parts.clusterer), **changes)
        varied = take_apart(whole).unfitted(seed)
        kind = type(varied.clusterer).__name__
        if grid is None:
            routes.append(Route(kind, varied, (varied.parameter("auto"),), None))
            continue
        names = tuple(dict.fromkeys(key for point in points for key in point))
        for name in names:
            if "__" not in name.removeprefix(varied.prefix):
                varied.parameter(name)  # raises if there is none
        routes.append(Route(kind, varied, names, points, outer))
    return routes


def shared_steps(routes: Sequence[Route]) -> int:
    """Return how many of their first steps all routes have alike."""
    columns = zip(*(route.parts.steps for route in routes), strict=False)
    alike = [all(same_settings(steps[0], step) for step in steps) for steps in columns]
    return [*alike, False].index(False)


def common_metric(
    routes: Sequence[Route], n_shared: int, X: Data, fit_params: Params
) -> Distance:
    """Return the one distance that all candidates use."""
    used: list[Distance] = []
    for route in routes:
        clusterer = route.parts.clusterer
        # A matrix that a route makes for itself says nothing about the shared space.
        if is_pairwise(clusterer) and len(route.parts.steps) > n_shared:
            continue
        for point in route.grid or [{}]:
            own = {k.removeprefix(route.parts.prefix): v for k, v in point.items()}
            found = own_metric(configured(clusterer, **own), X, fit_params)
            if not any(same_settings(found, other) for other in used):
                used.append(found)
    if len(used) > 1:
        raise ValueError(
            f"The candidates use different distances: {[name for name, _ in used]}. "
            "Pass the one to judge them all by as metric."
        )
    return used[0] if used else ("euclidean", {})


def addressed(route: int, params: Sequence[Params]) -> Params:
    """Return the fit parameters of a route's own steps and clusterer, in one dict.

    A flat dict lets resampling cut each array, and lets joblib send each only once.
    """
    return {
        f"{route}:{step}:{name}": value
        for step, own in enumerate(params)
        for name, value in own.items()
    }


@dataclass(frozen=True)
class RoutesFitter:
    """Fits each candidate by its own route, on the output of the shared steps."""

    routes: tuple[Route, ...]
    n_shared: int

    @property
    def takes_distances(self) -> bool:
        """Whether the output of the shared steps is a square matrix."""
        return any(
            route.fitter.takes_distances and not self.own_steps(route)
            for route in self.routes
        )

    def own_steps(self, route: Route) -> list[Estimator]:
        """Return the unfitted steps that not all routes have."""
        return route.parts.steps[self.n_shared :]

    def prepare(
        self, i: int, X: Data, fit_params: Params
    ) -> tuple[list[Estimator], Data, Params]:
        """Fit a route's own steps; return them, and its clusterer's data and params."""
        steps = clone(self.own_steps(self.routes[i]))
        params: list[Params] = [{} for _ in range(len(steps) + 1)]
        for key, value in fit_params.items():
            route, step, name = key.split(":", 2)
            if int(route) == i:
                params[int(step)][name] = value
        return steps, fit_in_turn(steps, X, None, params), params[-1]

    def on(self, X: Data, fit_params: Params) -> Callable[[Params], Candidate]:
        """Return the function that fits one candidate on `X`."""

        @lru_cache(1)  # a route's candidates come one after another
        def start(i: int) -> tuple[list[Estimator], Callable[[Params], Candidate]]:
            steps, seen, params = self.prepare(i, X, fit_params)
            return steps, self.routes[i].fitter.on(seen, params)

        def fit(params: Params) -> Candidate:
            try:
                steps, fit_clusterer = start(params.get(ROUTE, 0))
            except Exception as error:
                return Candidate(params, None, np.empty(0), error=error)
            others = {ROUTE, *self.routes[params.get(ROUTE, 0)].params}
            found = fit_clusterer({k: v for k, v in params.items() if k not in others})
            found = replace(found, params=params)
            if steps and not found.error:
                return replace(found, estimator=make_pipeline(*steps, found.estimator))
            return found

        return fit
