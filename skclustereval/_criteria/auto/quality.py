"""How good a clustering is, whether or not its clusters have gaps between them."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..._data.dataset import Dataset
from ..._data.partition import Partition, Undefined
from ..._data.sample import JUMP
from ..._data.sampling import draw_rows
from ..._distance.embedding import as_points
from ..._distance.kernels import EuclideanKernel
from ..._metrics.engine import rate
from ..._metrics.graph import modularity
from ..._metrics.registry import REGISTRY
from ..._utils.typing import Array, Params
from ..data import SearchData, point_sample

# The silhouette is of this many points, or of this share of a sample of many clusters,
SILHOUETTE_SAMPLE, SILHOUETTE_SHARE = 2_000, 0.2
# in this many principal coordinates. Further ones hold mostly noise.
SILHOUETTE_COLUMNS = 30


def qualities(data: SearchData, labelings: Sequence[Array], n_neighbors: int) -> Params:
    """Return silhouette x modularity x assortativity cubed, and those factors.

    Each of `labelings` labels the points of the sample, with -1 for noise. Where a
    factor is undefined, as for one cluster, the quality is 0.
    """
    sample = data.cached(point_sample)
    some, drawn = data.cached(_silhouette_rows)
    sources, targets = data.cached(_links, n_neighbors)
    parts = [Partition(drawn, labels[some]) for labels in labelings]
    (widths,) = rate([REGISTRY["silhouette"]], parts, {})
    factors = np.full((len(parts), 3), np.nan)
    for row, labels, width in zip(factors, labelings, widths, strict=True):
        if isinstance(width, Undefined):
            continue
        k = labels.max() + 1
        codes = np.where(labels < 0, k, labels)
        links = codes[sources], codes[targets], sample.counts[sources]
        with suppress(Undefined):
            row[:] = width, *modularity([links], k)
    quality = np.prod(np.fmax(factors, 0) ** [1, 1, 3], axis=1)
    names = "sample_silhouette", "sample_modularity", "sample_assortativity"
    return {"quality": quality, **dict(zip(names, factors.T, strict=True))}


def _silhouette_rows(data: SearchData) -> tuple[Array, Dataset]:
    """Return some of the sample's points, and their principal coordinates."""
    sample = data.cached(point_sample)
    size = max(SILHOUETTE_SAMPLE, int(SILHOUETTE_SHARE * len(sample.counts)))
    rng = np.random.default_rng(0)
    some, weights = draw_rows(sample.counts, size, rng)
    points = as_points(
        EuclideanKernel(sample.recorded.points), some, SILHOUETTE_COLUMNS, rng
    )
    return some, Dataset(points, weights / np.median(weights))


def _links(data: SearchData, n_neighbors: int) -> tuple[Array, Array]:
    """Return the two ends of each edge of the graph of neighbours."""
    sample = data.cached(point_sample)
    count = min(max(len(sample.counts) // 5, 2), n_neighbors)
    distances = sample.recorded.distances[:, :count]
    beyond = np.zeros(distances.shape, bool)
    beyond[:, 2:] = distances[:, 2:] > JUMP * distances[:, 1:-1]
    sources, ranks = np.nonzero(~np.logical_or.accumulate(beyond, axis=1))
    targets = sample.recorded.neighbors[sources, ranks]
    return sources, np.where(sample.clumps[sources], sources, targets)
