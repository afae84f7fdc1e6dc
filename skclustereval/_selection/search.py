"""Run a sweep under some criteria: widen it, tabulate it, and choose."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import get_scorer, get_scorer_names

from .._labelling import Labelling
from .._metrics.registry import find_index, get_metric_names
from .._scorer import ClusterScorer, make_cluster_scorer
from .auto import Valleys
from .criterion import (
    Criterion,
    IndexCriterion,
    InformationCriterion,
    ScorerCriterion,
    Table,
)
from .fitting import Candidate
from .gap import Gap
from .resampling import PredictionStrength, Stability
from .sweep import Sweep

# An open search starts with this many clusters, and never goes beyond the second.
FIRST_HORIZON, MAX_CLUSTERS = 8, 200

_NAMED: dict[str, Callable[[], Criterion]] = {
    "auto": Valleys,
    "valleys": Valleys,
    "gap": Gap,
    "stability": Stability,
    "prediction_strength": PredictionStrength,
    "bic": lambda: InformationCriterion("bic"),
    "aic": lambda: InformationCriterion("aic"),
}


def resolve_criteria(criterion: Any) -> list[Criterion]:
    """Return fresh criteria for whatever `KSelector` accepts."""
    if isinstance(criterion, list | tuple):
        criteria = [
            resolved for item in criterion for resolved in resolve_criteria(item)
        ]
        if len({c.name for c in criteria}) != max(len(criteria), 1):
            raise ValueError(
                "criterion must list at least one criterion, each name once."
            )
        return criteria
    if isinstance(criterion, Criterion):
        return [clone(criterion)]
    if isinstance(criterion, ClusterScorer):
        return _from_scorer(criterion)
    if isinstance(criterion, str):
        if criterion in _NAMED:
            return [_NAMED[criterion]()]
        if find_index(criterion.removeprefix("neg_")):
            return _from_scorer(make_cluster_scorer(criterion))
        if criterion in get_scorer_names():
            return [ScorerCriterion(get_scorer(criterion), criterion)]
    elif callable(criterion) and not isinstance(criterion, type):
        if list(inspect.signature(criterion).parameters)[:1] == ["X"]:  # a metric
            return _from_scorer(make_cluster_scorer(criterion))
        return [ScorerCriterion(criterion, "scorer")]
    raise ValueError(
        f"Unknown criterion {criterion!r}. Pass a scorer, an object such as Gap(), or "
        f"one of {[*_NAMED, *get_metric_names()]}."
    )


def _from_scorer(scorer: ClusterScorer) -> list[Criterion]:
    plain = scorer.space == "transformed" and not scorer.declines_weights
    if plain and all(term.index for term in scorer.terms):
        return [
            IndexCriterion(t.index, scorer.kwargs, t.sign)
            for t in scorer.terms
            if t.index
        ]
    if scorer.many:
        raise ValueError("Pass these metrics as a list of criteria, one scorer each.")
    return [ScorerCriterion(scorer, scorer.terms[0].name)]


class Search:
    """The candidates fitted so far, and what the criteria make of them."""

    def __init__(
        self, sweep: Sweep, criteria: list[Criterion], rule: Callable | None
    ) -> None:
        self.sweep, self.criteria, self.rule = sweep, criteria, rule
        self.candidates: list[Candidate] = []
        self.records: list[dict[str, Any]] = []
        for criterion in criteria:
            criterion.check(sweep)

    def extend(self, values: Sequence) -> None:
        """Fit and measure more candidates."""
        batch = self.sweep.fit(values)
        records = [self._describe(candidate) for candidate in batch]
        fitted = [i for i, candidate in enumerate(batch) if candidate.error is None]
        for criterion in self.criteria if fitted else []:
            for name, column in criterion.measure(
                self.sweep, [batch[i] for i in fitted]
            ).items():
                for i, value in zip(fitted, column, strict=True):
                    records[i][name] = value
        self.candidates += batch
        self.records += records

    def _describe(self, candidate: Candidate) -> dict[str, Any]:
        record = {
            "n_clusters": 0,
            "noise_fraction": np.nan,
            "fit_time": candidate.fit_time,
        }
        if candidate.error is None:
            labelling = Labelling(candidate.labels, self.sweep.weights)
            record |= {
                "n_clusters": labelling.k,
                "noise_fraction": labelling.noise_fraction,
            }
        return record

    def widen(self) -> None:
        """Search ever more clusters until no criterion asks for more."""
        limit = self.sweep.most_clusters(MAX_CLUSTERS)
        reached = (
            min(limit, *(criterion.first_count for criterion in self.criteria)) - 1
        )
        horizon = FIRST_HORIZON
        while reached < min(horizon, limit) and not self.sweep.progress.stop_requested:
            self.extend(range(reached + 1, min(horizon, limit) + 1))
            reached = min(horizon, limit)
            views = self.views()
            horizon = max(
                c.horizon(self.sweep, table, best) for c, table, best in views
            )

    def table(self) -> Table:
        """Return all measurements, as arrays over the candidates."""
        values = [candidate.value for candidate in self.candidates]
        numeric = all(isinstance(value, int | float | np.number) for value in values)
        table = {
            "param_value": np.array(values) if numeric else np.fromiter(values, object)
        }
        for name in dict.fromkeys(name for record in self.records for name in record):
            table[name] = np.array(
                [record.get(name, np.nan) for record in self.records]
            )
        return table

    def views(self) -> list[tuple[Criterion, Table, int]]:
        """Return the criteria that can choose, with their tables and choices."""
        table, views = self.table(), []
        for criterion in self.criteria:
            if not np.isnan(table.get(criterion.name, np.nan)).all():
                view = table | criterion.scores(self.sweep, table)
                best = (self.rule or criterion.choose)(view)
                if not 0 <= best < len(self.candidates) or self.candidates[best].error:
                    raise ValueError(
                        f"rule returned {best!r}, which is no fitted candidate."
                    )
                views.append((criterion, view, int(best)))
        if not views:
            errors = self.errors()
            causes = [*sorted(self.sweep.causes), *map(repr, errors[:1])] or [
                "all scores are NaN"
            ]
            raise ValueError(f"No candidate is valid: {'; '.join(causes)}.") from next(
                iter(errors), None
            )
        return views

    def _check_not_collapsed(self) -> None:
        """Raise if one cluster would win only because the clusterer found no more."""
        if not self.sweep.fitter.counts_clusters:
            return
        asked = any(isinstance(c.value, int) and c.value > 1 for c in self.candidates)
        found = max(record["n_clusters"] for record in self.records)
        if asked and found <= 1 and self.sweep.most_clusters(2) > 1:
            raise ValueError(
                "The clusterer found only one cluster, whatever number it was asked "
                "for. Check its settings, and that the scale of X is not extreme."
            ) from next(iter(self.errors()), None)

    def errors(self) -> list[Exception]:
        """Return why fits failed."""
        return [candidate.error for candidate in self.candidates if candidate.error]

    def decide(self) -> tuple[Table, int, dict[str, int], int | None]:
        """Return the results, the choice, each criterion's choice and a runner-up."""
        views = self.views()
        self._check_not_collapsed()
        if errors := self.errors():
            failed = [
                candidate.value for candidate in self.candidates if candidate.error
            ]
            warnings.warn(
                f"The fit failed for {failed}, first with {errors[0]!r}.",
                FitFailedWarning,
                stacklevel=4,
            )
        choices = {criterion.name: best for criterion, _, best in views}
        criterion, table, best = views[0]
        if len(self.criteria) == 1:
            runner_up = criterion.runner_up(table, best)
        else:
            votes = np.bincount(list(choices.values()), minlength=len(self.candidates))
            table = self.table()
            table["score"] = np.where(table["n_clusters"] > 0, votes, np.nan)
            # The sort is stable, so the criterion listed first breaks a tie.
            best, *others = sorted(
                dict.fromkeys(choices.values()), key=lambda i: -votes[i]
            )
            runner_up = (
                others[0] if others and votes[others[0]] >= votes[best] - 1 else None
            )
        table["rank"] = rankdata(
            np.nan_to_num(-table["score"], nan=np.inf), "min"
        ).astype(int)
        return table, best, choices, runner_up
