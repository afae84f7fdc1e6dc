"""What a fitted search keeps of its candidates, so that any of them can still win."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._criteria.auto.verdict import likely_structure
from .._data.centers import Centers
from .._estimators.fitting import Candidate
from .._utils.typing import Array, Data
from .._utils.validation import is_lazy
from .decision import Decision
from .estimator_source import EstimatorSource
from .membership import Summary, summarize
from .own_source import OwnSource
from .solution import Solution
from .steering import log_priors


class Kept(NamedTuple):
    """The candidates that may win, by their positions."""

    solutions: dict[int, Solution]
    summary: Summary | str  # or why there is none
    log_priors: Array
    levels: list[int]
    weights: Array | None  # of the fitted rows, unless those are Dask data
    seed: int


def keep(
    source: EstimatorSource | OwnSource, decision: Decision, candidates: list[Candidate]
) -> Kept:
    """Return what the search needs of its data and candidates once the fit is over."""
    levels = decision.levels
    priors = log_priors(decision.results, levels[0])
    has_lazy_rows = is_lazy(candidates[levels[0]].labels)
    # Nothing but the levels can win later on Dask data, which takes no answers.
    others = [] if has_lazy_rows else np.flatnonzero(priors > -np.inf).tolist()
    solutions = {}
    for i in dict.fromkeys([*levels, *others]):
        if i in levels:
            structure = decision.structure(i)
        else:
            known = decision.structure(levels[0])
            structure = likely_structure(decision.results, i, known)
        solutions[i] = source.solution(candidates[i], structure)

    X, weights = source.judged_rows()
    labellers = {i: _labeller(candidates[i], X) for i in solutions}
    n_clusters = int(decision.results["n_clusters"][levels[0]])
    summary: Summary | str
    try:
        distance = source.data.metric, source.data.metric_params
        summary = summarize(X, weights, distance, labellers, n_clusters)
    except (TypeError, ValueError) as error:
        # A clusterer and a criterion of the user's own may take rows that we cannot.
        summary = str(error)
    weights = None if has_lazy_rows else weights
    return Kept(solutions, summary, priors, levels, weights, source.settings.seed)


def _labeller(candidate: Candidate, X: Data) -> Callable[[Array], Array]:
    """Return what labels rows of `X` by their positions."""
    if not is_lazy(candidate.labels):
        return candidate.labels.__getitem__
    centers = Centers(candidate.estimator.cluster_centers_, float)
    return lambda index: centers.nearest(X[index])
