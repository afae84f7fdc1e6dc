"""From clusterings of a sample to clusterings of all rows, block by block."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.utils.validation import validate_data

from .._data.centers import Centers
from .._data.dataset import Dataset
from .._data.labelling import ranks_by_size
from .._data.partition import Partition
from .._data.stream import Stream
from .._estimators.fitting import Candidate
from .._utils.typing import Array, Data, Matrix
from .kmeans import with_centers

# Lloyd's steps end when they move less than this share of the sample, or after so many.
SETTLED, MAX_STEPS = 1e-3, 10
# Rows this many times the radius of the sample from their centre do not move it.
FAR = 10


class Labeller(NamedTuple):
    """A row's label is that of its nearest point in one of the sets of `Centers`."""

    source: int
    labels: Array


class Tally(NamedTuple):
    """What one set of centres makes of all rows."""

    sizes: Array
    counts: Array  # of rows: a heavy row counts as its copies, a light one as one
    inertia: float  # if it was asked for
    places: Array  # each row's nearest centre, if the rows are in memory


class Finished(NamedTuple):
    """A candidate with labels for all rows, and the number of rows in each cluster."""

    candidate: Candidate
    counts: Array | None = None  # None if they are those that the search saw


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


def tally(stream: Stream, sources: list[Centers], n_exact: int = 0) -> list[Tally]:
    """Assign all rows in one pass. The first `n_exact` sources get their inertia."""
    return [
        Tally(*own) for own in stream.reduce(_tally, sources, n_exact, not stream.lazy)
    ]


def label_all_rows(
    candidates: list[Candidate],
    refined: list[int],
    sample: Matrix,
    landmarks: Array | None,
    X: Data,
    stream: Stream,
) -> list[Finished]:
    """Give each candidate of a `sample` labels for all rows of `X`.

    The centres of the k-means candidates at the positions `refined` are first fitted to
    all rows. A candidate without centres labels a row as it does the nearest of the
    sample's rows `landmarks`.
    """
    refined = [i for i in refined if type(candidates[i].estimator) is KMeans]
    centers = [candidates[i].estimator.cluster_centers_ for i in refined]
    if refined and sample.shape[0] < stream.n_rows:
        centers = lloyd(stream, sample, centers)
    sources = [Centers(points, points.dtype) for points in centers]
    labellers = {
        i: Labeller(j, np.arange(len(centers[j]))) for j, i in enumerate(refined)
    }
    places = [source.nearest(sample) for source in sources]
    landmark_source = None
    for i, candidate in enumerate(candidates):
        if i in labellers or candidate.error:
            continue
        model = candidate.estimator
        if merged := _as_merge(candidate.labels, places, sources):
            labellers[i] = merged
        elif type(model) is KMeans:
            labellers[i] = Labeller(len(sources), np.arange(model.n_clusters))
            sources.append(Centers(model.cluster_centers_, sample.dtype))
        else:
            if landmark_source is None:
                landmark_source = len(sources)
                sources.append(Centers(sample[landmarks], sample.dtype))
            labellers[i] = Labeller(landmark_source, candidate.labels[landmarks])

    tallies = tally(stream, sources, len(refined))
    finished = [Finished(candidate) for candidate in candidates]
    for i, (source, names) in labellers.items():
        model = candidates[i].estimator
        found = tallies[source]
        ranks = ranks_by_size(
            np.bincount(names, found.sizes, len(getattr(model, "cluster_centers_", ())))
        )
        names = ranks[names]
        if i in refined:
            model = with_centers(centers[source], model.random_state, X)
            model.inertia_ = found.inertia
            ranks = names[: model.n_clusters]
        else:
            validate_data(model, X, skip_check_array=True)
        if type(model) is KMeans:
            model.cluster_centers_ = model.cluster_centers_[np.argsort(ranks)]
        if stream.lazy:
            labels = stream.without_columns().map(
                nearest_centers, sources[source], names
            )
            del model.labels_
        else:
            labels = model.labels_ = names[found.places]
        counts = np.bincount(names, found.counts)
        candidate = replace(candidates[i], estimator=model, labels=labels)
        finished[i] = Finished(candidate, counts[counts > 0])
    return finished


def _as_merge(
    labels: Array, places: list[Array], sources: list[Centers]
) -> Labeller | None:
    """Return a labeller that needs no distances, if `labels` merge known clusters."""
    for source, place in enumerate(places):
        names = np.zeros(len(sources[source].points), int)
        names[place] = labels
        if np.array_equal(names[place], labels):
            return Labeller(source, names)
    return None
