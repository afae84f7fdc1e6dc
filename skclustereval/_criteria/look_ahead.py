"""Quick, fine partitions that tell an open search how far to go."""

from typing import NamedTuple

import numpy as np

from .._cluster.lloyd import Lloyd
from .._cluster.many import find_many
from .._data.centers import Centers
from .._data.sample import MIN_COUNT, PointSample
from .._utils.typing import Array
from .auto.boundaries import CERTAIN, find_boundaries
from .data import SearchData, point_sample


class LookAhead(NamedTuple):
    """What the fine partitions show."""

    limit: int  # the number of clusters that a search should reach
    support: float  # the most that valleys give any of them


def reach_beyond(n_clusters: float) -> int:
    """Return how far a search must look once it has seen so many clusters."""
    return int(1.2 * n_clusters) + 6


def look_ahead(data: SearchData) -> LookAhead:
    """Count the certain clusters of k-means with 16, 32, 64 or more centres.

    Fifty clusters cut in five look like one cloud to every criterion, so the first
    candidates alone would end the search.
    """
    sample, most, support = data.cached(point_sample), 1, 1.0
    limit, k = sample.n_outliers + 7, 16
    while k * MIN_COUNT <= len(sample.counts) and (k <= 64 or most > k / 4):
        found = find_boundaries(sample, _pieces(sample, k), k)
        certain = 1 + int((found.evidence == CERTAIN).sum())
        # The pieces of small clusters are too small to show all their valleys.
        reach = max(
            reach_beyond(certain + found.n_outliers + sample.n_outliers),
            min(2 * certain, k),
        )
        limit = reach if certain > most else limit
        most, support, k = max(most, certain), max(support, found.support(0)), 2 * k
    shuffled = data.rng().permutation(sample.points)
    if many := find_many(lambda size: shuffled[:size]):
        k = len(many.centers)
        found = find_boundaries(
            sample, Centers(many.centers, float).nearest(sample.points), k
        )
        if found.support(0) > max(support, k / 2):
            limit, support = max(limit, reach_beyond(k)), found.support(0)
    return LookAhead(limit, support)


def coarse_support(data: SearchData) -> float:
    """Return the most support for a few clusters, which the candidates may lack."""
    sample = data.cached(point_sample)
    counts = [k for k in (2, 3) if k * MIN_COUNT <= len(sample.counts)]
    found = (find_boundaries(sample, _pieces(sample, k), k) for k in counts)
    return max(
        (b.support(0) for b in found if (b.evidence == CERTAIN).all()), default=1
    )


def _pieces(sample: PointSample, k: int) -> Array:
    lloyd = Lloyd(sample.points, sample.counts)
    return lloyd.run(lloyd.seeds(k, np.random.default_rng(0)), max_steps=30).labels
