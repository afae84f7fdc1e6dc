"""The table of results, as it grows during a search."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from .._estimators.fitting import Candidate
from .._utils.typing import Array, Params, Table


class Record(NamedTuple):
    """What is known of a candidate without a criterion; by default, a failure."""

    estimator: str
    value: Any
    params: Params
    fit_time: float
    n_clusters: int = 0
    smallest_cluster: int = 0
    noise_fraction: float = np.nan
    small_clusters: dict | None = None  # the rows of each that is too small
    may_win: bool = False

    @property
    def title(self) -> str:
        """Its parameters, for messages."""
        texts = [f"{key.rpartition('__')[2]}={v!r}" for key, v in self.params.items()]
        return ", ".join(texts) or self.estimator


class Results:
    """The candidates so far, their records, and their columns under each criterion."""

    def __init__(self, criteria: list[str]) -> None:
        self.candidates: list[Candidate] = []
        self.records: list[Record] = []
        self.causes: set[str] = set()  # why candidates have no score
        self._scores: dict[str, list[Params]] = {name: [] for name in criteria}

    def add(self, candidates: Sequence[Candidate], records: Sequence[Record]) -> None:
        """Take in a batch, whose scores are to follow."""
        self.candidates += candidates
        self.records += records

    def add_scores(
        self, name: str, batch: Sequence[Candidate], columns: Params
    ) -> None:
        """Take in what a criterion returned for the successful fits of a batch."""
        self.causes.update(filter(None, columns.pop("undefined", ())))
        n_rows = sum(not candidate.error for candidate in batch)
        is_malformed = any(np.isscalar(c) or len(c) != n_rows for c in columns.values())
        if "score" not in columns or is_malformed:
            raise ValueError(
                f"The criterion {name!r} must return a dict with the column 'score', "
                f"and one value in each column for each of the {n_rows} candidates."
            )
        columns["score"] = np.asarray(columns["score"], dtype=float)
        rows = zip(*columns.values(), strict=True)
        for candidate in batch:
            row = (
                {"score": np.nan}
                if candidate.error
                else dict(zip(columns, next(rows), strict=True))
            )
            self._scores[name].append(row)

    def common(self) -> Table:
        """Return the columns that do not depend on any criterion."""
        return _as_columns(
            [
                {
                    "estimator": record.estimator,
                    "params": record.params,
                    "param_value": record.value,
                    "n_clusters": record.n_clusters,
                    "smallest_cluster": record.smallest_cluster,
                    "noise_fraction": record.noise_fraction,
                    "fit_time": record.fit_time,
                }
                for record in self.records
            ]
        )

    def scores(self, name: str) -> Table:
        """Return the columns of one criterion."""
        return _as_columns(self._scores[name])

    def of_eligible(self, scores: Array) -> Array:
        """Return scores with NaN for the candidates that may not win."""
        return np.where([record.may_win for record in self.records], scores, np.nan)


def _as_columns(rows: list[Params]) -> Table:
    """Turn rows into columns, with NaN where one lacks a value."""
    table = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name, np.nan) for row in rows]
        is_numeric = all(isinstance(value, Real | np.bool_) for value in values)
        table[name] = np.array(values) if is_numeric else np.fromiter(values, object)
    return table


def ranks(scores: Array, best: int) -> Array:
    """Rank the winner first, and the rest by score."""
    losses = np.nan_to_num(-scores.astype(float), nan=np.inf)
    losses[best] = -np.inf
    return rankdata(losses, "min").astype(int)
