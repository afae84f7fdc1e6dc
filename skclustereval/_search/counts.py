"""The numbers of clusters that a search without a range tries, from coarse to fine."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from .._cluster.kmeans_path import EVERY, next_count
from .._cluster.many import MANY
from .._criteria.base import USUAL_LIMIT
from .._criteria.data import SearchData
from .._data.dataset import first_equal_rows
from .._utils.typing import Table
from .._utils.validation import check_weights
from .source import Settings

# The search starts with this many different counts.
FIRST_LIMIT = 8
# The counts beside this many promising candidates are filled in, and the choice's.
N_PROMISING = 3


class Counts:
    """Proposes a grid up to the criteria's limit, and then counts beside good ones.

    Our own clusterers find a good optimum at each count, so their grid is `coarse`. A
    user's clusterer may miss it at a count of the grid, and gets more of them.
    """

    def __init__(self, data: SearchData, settings: Settings, coarse: bool) -> None:
        self.data = data
        self.coarse = coarse
        least, most = settings.cluster_range or (1, data.X.shape[0])
        self.most: int = most
        fewest = min(criterion.min_clusters for criterion in settings.criteria.values())
        self.least = min(max(least, fewest), self.most)
        self.limit = least - 1 + FIRST_LIMIT
        if settings.cluster_range and self.most <= EVERY:
            self.limit = self.most
        self.tried: list[int] = []

    def propose(self, results: Table | None, limit: Callable[[], int]) -> list[int]:
        """Return the next counts, as `Source.propose` does parameters."""
        if self.tried and self.limit < self.most:
            self.limit = max(self.limit, limit())
        top = most_clusters(self.data, min(max(self.limit, self.least), self.most))
        if results is not None and "promising" not in results:
            every = USUAL_LIMIT  # a peak of the score may be only one count wide
        else:
            every = EVERY if self.coarse or top > 2 * MANY else MANY
        counts = self._grid(top, every)
        if not counts and results is not None:
            counts = self._between(results)
        self.tried += counts
        return counts

    def _grid(self, top: int, every: int) -> list[int]:
        grid = [min(self.least, top)]
        while grid[-1] < top:
            k = grid[-1]
            grid.append(k + 1 if k < every else min(max(next_count(k), k + 1), top))
        # Each new limit would otherwise add a candidate just beyond the last one.
        last = max(self.tried, default=0)
        return [
            k
            for k in grid
            if k > last and (k <= every or k > 1.05 * last or k == self.most)
        ]

    def _between(self, results: Table) -> list[int]:
        places = np.flatnonzero(results.get("promising", ()))[:N_PROMISING]
        values = results["param_value"].astype(float)
        good = {*values[results["chosen"]].tolist(), *values[places].tolist()}
        gaps = pairwise(sorted(self.tried))
        return [
            (a + b) // 2
            for a, b in gaps
            if b - a > 1 and any(a <= k <= b for k in good)
        ]


def most_clusters(data: SearchData, limit: int) -> int:
    """Return how many clusters, up to `limit`, the distinct rows could fill."""
    weights = check_weights(data.sample_weight, data.X.shape[0])
    present = np.flatnonzero(weights)
    n_rows = int(np.maximum(weights, 1).sum())  # a heavy row counts as its copies
    limit = max(min(limit, n_rows - 1), 1)
    # A few rows nearly always have enough distinct ones among them.
    for step in (max(len(present) // (2 * limit), 1), 1):
        n_distinct = len(set(first_equal_rows(data.X[present[::step]])))
        if n_distinct >= limit:
            return limit
    return n_distinct
