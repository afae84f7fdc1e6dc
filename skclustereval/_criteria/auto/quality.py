"""How good a clustering is, whether or not its clusters have gaps between them."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..._data.dataset import Dataset
from ..._data.partition import Partition, Undefined
from ..._data.sample import JUMP
from ..._metrics.engine import rate
from ..._metrics.graph import modularity
from ..._metrics.registry import REGISTRY
from ..._utils.typing import Array, Params
from ..data import SearchData, point_sample

SILHOUETTE_SAMPLE = 3_000


def qualities(data: SearchData, labelings: Sequence[Array], n_neighbors: int) -> Params:
    """Return silhouette x modularity x assortativity squared, and those factors.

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
    quality = np.prod(np.fmax(factors, 0) ** [1, 1, 2], axis=1)
    names = "sample_silhouette", "sample_modularity", "sample_assortativity"
    return {"quality": quality, **dict(zip(names, factors.T, strict=True))}


def _silhouette_rows(data: SearchData) -> tuple[Array, Dataset]:
    sample = data.cached(point_sample)
    return sample.draw(max(SILHOUETTE_SAMPLE, 3 * len(sample.counts) // 10))


def _links(data: SearchData, n_neighbors: int) -> tuple[Array, Array]:
    """Return the two ends of each edge of the graph of neighbours."""
    sample = data.cached(point_sample)
    count = min(max(len(sample.counts) // 5, 2), n_neighbors)
    distances = sample.distances[:, :count]
    beyond = np.zeros(distances.shape, bool)
    beyond[:, 2:] = distances[:, 2:] > JUMP * distances[:, 1:-1]
    sources, ranks = np.nonzero(~np.logical_or.accumulate(beyond, axis=1))
    targets = sample.neighbors[sources, ranks]
    return sources, np.where(sample.clumps[sources], sources, targets)
