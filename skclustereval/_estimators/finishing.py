"""From clusterings of a sample to clusterings of all rows, block by block."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from .._data.dataset import Dataset
from .._data.labelling import too_small
from .._data.partition import Partition
from .._data.stream import Stream
from .._utils.typing import Array, Data, Matrix
from .._utils.validation import frame_names
from .centers import Centers
from .clusterer import configured

# Lloyd's steps end when they move less than this share of the sample, or after so many.
SETTLED, MAX_STEPS = 1e-3, 10
# Rows this many times the radius of the sample from their centre do not move it.
FAR = 10


class Labeller(NamedTuple):
    """A row's label is that of its nearest point in one of the sets of `Centers`."""

    source: int
    labels: Array


class Tally(NamedTuple):
    """What one clustering makes of all rows."""

    labels: Data
    sizes: Array
    counts: Array  # of rows: a heavy row counts as its copies, a light one as one
    inertia: float  # if it was asked for


def with_centers(template: KMeans, centers: Array, X: Data) -> KMeans:
    """Return a KMeans that is fitted as if it had found these centres in `X`."""
    start = {"n_clusters": len(centers), "init": centers, "n_init": 1, "max_iter": 1}
    model = configured(template, **start)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(centers)
    model.set_params(
        **{key: getattr(template, key) for key in start.keys() - {"n_clusters"}}
    )
    model.cluster_centers_ = centers
    names = frame_names(X) or []
    if len(names) == centers.shape[1] and all(isinstance(name, str) for name in names):
        model.feature_names_in_ = np.array(names, dtype=object)
    return model


def nearest_centers(start: int, X: Data, centers: Centers, labels: Array) -> Array:
    """Return the `labels` of the nearest centres, for a block."""
    return labels[centers.assign(X).labels]


def _step(
    start: int, X: Data, weights: Data, every: list[Centers], reach: float
) -> list:
    """Return, for each set of centres, its clusters' sizes and sums in a block."""
    results = []
    for centers in every:
        found = centers.assign(X, weights)
        X = found.data  # validated once for all sets
        near = np.where(found.residuals > reach, 0, found.weights)
        sizes = np.bincount(found.labels, near, len(centers.points))
        results.append((sizes, found.sums(near)))
    return results


def lloyd(stream: Stream, sample: Matrix, starts: list[Array]) -> list[Array]:
    """Move several sets of centres on all rows, with one pass for each step of all."""
    dtype, centers = starts[0].dtype, list(starts)
    # One row far beyond the sample would drag a centre away from all its other rows.
    whole = Partition(Dataset(sample), np.zeros(sample.shape[0], int))
    reach = FAR**2 * whole.data.unscale(whole.residuals.max(), 2)
    moving = {
        i: Centers(start, dtype).nearest(sample) for i, start in enumerate(starts)
    }
    for _ in range(MAX_STEPS):
        found = stream.reduce(
            _step, [Centers(centers[i], dtype) for i in moving], reach
        )
        for i, (sizes, sums) in zip(list(moving), found, strict=True):
            centers[i] = (sums[sizes > 0] / sizes[sizes > 0, None]).astype(dtype)
            before, moving[i] = moving[i], Centers(centers[i], dtype).nearest(sample)
            if np.mean(np.flatnonzero(sizes)[moving[i]] != before) < SETTLED:
                del moving[i]
        if not moving:
            break
    return centers


def _tally(
    start: int, X: Data, weights: Data, sources: list[Centers], n_exact: int, keep: bool
) -> list:
    results = []
    for i, centers in enumerate(sources):
        found = centers.assign(X, weights)
        X = found.data  # validated once for all sets
        k = len(centers.points)
        sizes = np.bincount(found.labels, found.weights, k)
        rows = np.maximum(found.weights, 1) * (found.weights > 0)
        counts = np.bincount(found.labels, rows, k)
        inertia = found.weights @ found.residuals if i < n_exact else 0.0
        results.append((sizes, counts, inertia, found.labels if keep else 0))
    return results


def tally(
    stream: Stream, sources: list[Centers], labellers: list[Labeller], n_exact: int
) -> list[Tally]:
    """Label all rows in one pass. The first `n_exact` sources get their inertia."""
    found, tallies = stream.reduce(_tally, sources, n_exact, not stream.lazy), []
    for source, names in labellers:
        sizes, counts, inertia, places = found[source]
        labels = (
            stream.without_columns().map(nearest_centers, sources[source], names)
            if stream.lazy
            else names[places]
        )
        tallies.append(
            Tally(
                labels, np.bincount(names, sizes), np.bincount(names, counts), inertia
            )
        )
    return tallies


def without_small(stream: Stream, centers: list[Array], min_size: float) -> list[Array]:
    """Drop the centres that have too few of all rows. The others can only gain."""
    sources = [Centers(points, points.dtype) for points in centers]
    found, kept = stream.reduce(_tally, sources, 0, False), []
    for points, (sizes, counts, *_) in zip(centers, found, strict=True):
        small = too_small(sizes, counts, sizes.sum(), min_size)
        kept.append(points[~small | (sizes == sizes.max())])
    return kept
