"""The base of all criteria, and those that wrap an index or a scorer."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .._metrics.engine import check_coordinates, rate
from .._metrics.noise import NEAREST_MEAN
from .._metrics.registry import Index
from .._partition import Partition, Undefined
from .._scorer import ClusterScorer
from .._typing import Array, Params
from .fitting import Candidate, with_clusterer
from .rules import select_elbow, select_max
from .sweep import Sweep

Table = dict[str, Array]


class Criterion(BaseEstimator):
    """Gives a curve over candidates, in the column that bears its name."""

    name: str
    greater_is_better = True
    # The fewest clusters for which it is defined.
    first_count = 1

    def check(self, sweep: Sweep) -> None:
        """Raise, before anything is fitted, if the data does not suit."""
        sweep.rows()

    def measure(self, sweep: Sweep, candidates: Sequence[Candidate]) -> dict[str, Any]:
        """Return its columns for a batch of fitted candidates."""
        raise NotImplementedError

    def scores(self, sweep: Sweep, table: Table) -> Table:
        """Return the columns that a rule reads, given all candidates so far."""
        sign = 1 if self.greater_is_better else -1
        columns = {"score": sign * table[self.name]}
        if f"{self.name}_se" in table:
            columns["score_se"] = table[f"{self.name}_se"]
        return columns

    def choose(self, table: Table) -> int:
        """Apply the default rule."""
        return select_max(table)

    def horizon(self, sweep: Sweep, table: Table, best: int) -> int:
        """Return the number of clusters up to which an open search must look."""
        return int(1.5 * table["param_value"][best]) + 2

    def may_want_fewer(self, table: Table, best: int) -> bool:
        """Tell whether fewer clusters than the choice could win, if tried."""
        return table["param_value"][best] > self.first_count

    def runner_up(self, table: Table, best: int) -> int | None:
        """Return the position of a rival that is too close to dismiss."""
        return None


class IndexCriterion(Criterion):
    """An index of the registry. One pass over the data serves a whole batch."""

    def __init__(self, index: Index, options: Params, sign: int) -> None:
        self.index, self.options, self.sign = index, options, sign
        self.name, self.greater_is_better = index.name, sign > 0
        self.first_count = 1 if index.monotone else 2

    def check(self, sweep: Sweep) -> None:
        rows = sweep.rows(self.options)
        if not self.index.distances:
            check_coordinates(rows, self.index.func.__name__)

    def _rate(self, sweep: Sweep, parts: list[Partition]) -> Array:
        (outcomes,) = rate(
            [self.index], parts, {"random_state": sweep.seed, **self.options}
        )
        sweep.causes.update(str(o) for o in outcomes if isinstance(o, Undefined))
        return np.array([np.nan if isinstance(o, Undefined) else o for o in outcomes])

    def measure(self, sweep: Sweep, candidates: Sequence[Candidate]) -> dict[str, Any]:
        rows, noise = sweep.rows(self.options), self.options.get("noise", "penalize")
        centered = "centers" in self.index.parameters
        parts = [sweep.partition(c, rows, noise, centered) for c in candidates]
        if not self.index.monotone:
            return {self.name: self._rate(sweep, parts)}
        # An elbow at the start of a range shows only against the loss of one cluster.
        whole, *values = self._rate(
            sweep, [Partition(rows, np.zeros(rows.n_rows, int)), *parts]
        )
        return {self.name: values, f"{self.name}_one_cluster": [whole] * len(values)}

    def scores(self, sweep: Sweep, table: Table) -> Table:
        columns = super().scores(sweep, table)
        if self.index.monotone:
            columns["one_cluster_score"] = self.sign * table[f"{self.name}_one_cluster"]
        return columns

    def choose(self, table: Table) -> int:
        return select_elbow(table) if self.index.monotone else select_max(table)

    def may_want_fewer(self, table: Table, best: int) -> bool:
        return table["param_value"][best] > 2


class ScorerCriterion(Criterion):
    """Any scorer, called on each candidate with the training data."""

    first_count = 2

    def __init__(self, scorer: Callable, name: str) -> None:
        self.scorer, self.name = scorer, name

    def check(self, sweep: Sweep) -> None:
        """Leave the data to the scorer, which may take more than numbers."""

    def measure(self, sweep: Sweep, candidates: Sequence[Candidate]) -> dict[str, Any]:
        values = []
        for candidate in candidates:
            try:
                values.append(float(self._score(sweep, candidate)))
            except ValueError as error:  # as metrics raise for, say, one cluster
                sweep.causes.add(str(error).rstrip("."))
                values.append(np.nan)
        return {self.name: values}

    def _score(self, sweep: Sweep, candidate: Candidate) -> float:
        if isinstance(self.scorer, ClusterScorer):
            used = None if self.scorer.declines_weights else sweep.weights
            return self.scorer.score(
                sweep.clustering(candidate), candidate.labels, used
            )
        targets = () if sweep.y is None else (sweep.y,)
        weights = {} if sweep.weights is None else {"sample_weight": sweep.weights}
        estimator = with_clusterer(sweep.whole, candidate.estimator)
        return self.scorer(estimator, sweep.raw, *targets, **weights)


class InformationCriterion(Criterion):
    """BIC or AIC: the estimator's own, or that of equal spherical normal clusters."""

    greater_is_better = False

    def __init__(self, name: str) -> None:
        self.name = name

    def check(self, sweep: Sweep) -> None:
        check_coordinates(sweep.rows(), self.name.upper())

    def measure(self, sweep: Sweep, candidates: Sequence[Candidate]) -> dict[str, Any]:
        return {self.name: [self._value(sweep, candidate) for candidate in candidates]}

    def _value(self, sweep: Sweep, candidate: Candidate) -> float:
        model, rows = candidate.estimator, sweep.rows()
        if hasattr(model, self.name) and not rows.weighted:
            return getattr(model, self.name)(sweep.X)
        counts = rows.weights / min(rows.weights[rows.weights > 0].mean(), 1)
        n = counts.sum()
        if hasattr(model, "aic") and hasattr(model, "score_samples"):
            densities = model.score_samples(sweep.X)
            likelihood, n_parameters = (
                counts @ densities,
                model.aic(sweep.X) / 2 + densities.sum(),
            )
        else:
            part = sweep.partition(candidate, rows)
            if part.k == 0 or part.counts.max() <= 1:
                sweep.causes.add("all rows are noise or singletons")
                return np.nan
            part, d = NEAREST_MEAN.subject(part), rows.n_features
            shares = part.sizes / part.total
            with np.errstate(divide="ignore"):
                log_variance = np.log(2 * np.pi * part.inertias.sum() / part.total / d)
            log_variance += 2 * np.log(rows.scale)
            likelihood = n * (shares @ np.log(shares) - d / 2 * (log_variance + 1))
            n_parameters = part.k * (d + 1)
        return (np.log(n) if self.name == "bic" else 2) * n_parameters - 2 * likelihood
