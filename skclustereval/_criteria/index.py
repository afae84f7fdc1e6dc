"""An index of the registry as a criterion."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from .._data.dataset import Dataset
from .._data.partition import Partition, Undefined
from .._estimators.fitting import Candidate
from .._metrics.engine import check_coordinates, dataset_for, rate
from .._metrics.registry import Index
from .._utils.typing import Params, Table
from .base import Criterion
from .data import SearchData, partition, validated
from .rules import select_elbow, select_max, select_threshold


class IndexCriterion(Criterion):
    """One pass over the data serves a whole batch."""

    def __init__(self, index: Index, options: Params, sign: int) -> None:
        self.index, self.options, self.sign = index, options, sign
        self.min_clusters = 1 if index.monotone else 2

    @property
    def name(self) -> str:
        return self.index.name

    def _dataset(self, data: SearchData) -> Dataset:
        if (
            sparse.issparse(data.X)
            and (self.options.get("metric") or data.metric) == "precomputed"
        ):
            return dataset_for(
                [self.index], data.X, data.sample_weight, "precomputed", None
            )
        return data.cached(
            validated, *map(self.options.get, ("metric", "metric_params"))
        )

    def check(self, data: SearchData) -> None:
        dataset = self._dataset(data)
        if not self.index.distances:
            check_coordinates(dataset, self.index.func.__name__)

    def evaluate(self, data: SearchData, candidates: Sequence[Candidate]) -> Params:
        dataset, noise = self._dataset(data), self.options.get("noise", "penalize")
        centered = "centers" in self.index.parameters
        parts = [
            data.cached(partition, c, dataset, noise, centered) for c in candidates
        ]
        if (
            self.index.monotone
        ):  # an elbow at the start of a range shows only against it
            parts.append(Partition(dataset, np.zeros(dataset.n_rows, int)))
        (outcomes,) = rate(
            [self.index], parts, {"random_state": data.seed, **self.options}
        )
        values, n = (
            np.array([np.nan if isinstance(o, Undefined) else o for o in outcomes]),
            len(candidates),
        )
        columns = {
            self.name: values[:n],
            "score": self.sign * values[:n],
            "undefined": [str(o) * isinstance(o, Undefined) for o in outcomes[:n]],
        }
        if self.index.monotone:
            columns["one_cluster_score"] = np.full(n, self.sign * values[n])
        return columns

    def compare(self, data: SearchData, results: Table) -> Params:
        """Choose nothing if the index failed on a fit that might be the best."""
        counts, scores = results["n_clusters"], results["score"]
        rivals = (counts > 1) & (counts <= counts[np.nanargmax(scores)] + 2)
        if (
            self.index.may_fail
            and data.count_name
            and np.isnan(results[self.name][rivals]).any()
        ):
            return {"score": np.full(len(scores), np.nan)}
        return {}

    def select(self, results: Table) -> int:
        if self.index.most_clusters:
            return select_threshold(results, threshold=np.nanmax(results["score"]))
        return select_elbow(results) if self.index.monotone else select_max(results)
