"""The silhouette, exact and simplified."""

from numbers import Integral

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from .._data.dataset import Dataset
from .._data.lazy import partition_of
from .._data.partition import MAX_CENTER_VALUES, Partition, Undefined, scan, summed
from .._distance.closed_forms import (
    cosine_means,
    manhattan_means,
    squared_means,
    unit_factors,
)
from .._distance.neighbors import ReferenceSet
from .._distance.pairs import MeanDistances
from .._utils.threads import map_tasks, run_tasks
from .._utils.typing import Array, Average, Data, Metric, Noise, Params, Seed
from .engine import average_clusters, check_streams, compute, ratio, warn_undefined
from .noise import scored_as
from .registry import public_metric, register

# Sampled rows are measured against this many rows for each cluster,
REFERENCES_EACH = 500
# but against at most this many times their own number.
MORE_REFERENCES = 10


def _needs_scan(part: Partition) -> list[str]:
    """Return what the silhouette must ask of the pass over pairs."""
    kernel = part.data.kernel
    # Sorting pays when clusters are large; it would visit every zero of sparse data.
    sorts = not kernel.keeps_sparse and len(part.kept) > 200 + 40 * part.k
    closed = kernel.is_plain("cosine", "sqeuclidean", *["manhattan"] * sorts)
    return (
        []
        if closed and part.k * part.data.n_features <= MAX_CENTER_VALUES
        else ["means"]
    )


def _unit_factors(part: Partition) -> Array:
    if "unit_factors" not in part.memo:
        part.memo["unit_factors"] = unit_factors(part.data.X)
    return part.memo["unit_factors"]


@summed
def _unit_sums(part: Partition) -> Array:
    return part.accumulate(part.data.__getitem__, 0, _unit_factors(part))


def _totals(part: Partition) -> Array | None:
    """Return what a closed form must know of all rows, if one takes linear time."""
    if part.k * part.data.n_features > MAX_CENTER_VALUES:
        return None
    if part.data.kernel.is_plain("sqeuclidean"):
        return part.inertias
    return _unit_sums(part) if part.data.kernel.is_plain("cosine") else None


def _mean_distances(part: Partition, totals: Array | None) -> MeanDistances:
    """Return each row's mean distances to clusters, by the cheapest exact way."""
    data = part.data
    if "means" not in part.memo:
        if totals is not None and data.metric == "sqeuclidean":
            return squared_means(data.kernel, part, part.means, totals)
        if totals is not None:
            if means := cosine_means(data.X, part, _unit_factors(part), totals):
                return means
        elif not _needs_scan(part):
            return manhattan_means(data.X, part)
    if part.is_block:
        raise ValueError(
            "The rows are too nearly parallel for the cosine on Dask data."
        )
    scan([part], {"means"})
    return part.memo["means"]


def _widths(counted: Array, own: Array, other: Array) -> Array:
    """Return (b - a) / max(a, b): 0 for rows that do not count, and NaN for 0 / 0."""
    own, other = np.where(counted, own, 1), np.where(counted, other, 1)
    return np.where(counted, ratio(other - own, np.maximum(own, other), np.nan), 0)


def _counted(part: Partition) -> Array:
    """Flag the rows that are in a cluster, and not alone there."""
    return np.append(part.counts > 1, False)[part.codes]


def _sums(part: Partition, widths: Array) -> tuple[Array, int]:
    """Return the clusters' sums of `widths`, and how many rest on any distance."""
    known = _counted(part) & ~np.isnan(widths)
    return part.sum_by_cluster(np.where(known, widths, 0)), int(known.sum())


def _cluster_means(part: Partition, sums: Array, n_known: int) -> Array:
    if not n_known:
        raise Undefined("all distances are zero")
    return sums / part.sizes


def _exact(part: Partition, totals: Array | None) -> Array:
    means = _mean_distances(part, totals)
    return _widths(_counted(part), means.own, means.nearest)


@summed
def _exact_sums(part: Partition, totals: Array | None) -> tuple[Array, int]:
    return _sums(part, _exact(part, totals))


def sampled(part: Partition, size: int | None, seed: Seed) -> tuple[Partition, Array]:
    """Return a sample of the rows, and estimates of their silhouettes among all rows.

    The least of many noisy mean distances is too low, so with many clusters the
    sampled rows are measured against a larger sample.
    """
    if size is not None:
        check_scalar(size, "sample_size", Integral, min_val=2)
    if size is None or (size >= part.n_members.sum() and not part.lazy):
        return part, _exact(part, _totals(part))
    rng = check_random_state(seed)
    n_references = int(np.clip(REFERENCES_EACH * part.k, size, MORE_REFERENCES * size))
    others = part.drawn_sample(n_references, rng)
    if n_references == size:
        return others, _exact(others, None)
    drawn = others.draw(size, rng)
    reference = ReferenceSet(others.data.kernel, others.kept)
    means = MeanDistances(others)
    members = others.indicator(others.kept)

    def measure(band: slice) -> None:
        rows = drawn.rows[band]
        tile = reference.distances(rows)
        tile[np.arange(len(rows)), others.kept.searchsorted(rows)] = 0
        means.add(rows, members @ tile.T)

    run_tasks(measure, reference.bands(len(drawn.rows)))
    widths = _widths(_counted(others), means.own, means.nearest)[drawn.rows]
    sample = Partition(Dataset(drawn.rows[:, None], drawn.weights), drawn.codes)
    return sample, widths


def cluster_silhouettes(part: Partition, size: int | None, seed: Seed) -> Array:
    """Return each cluster's mean silhouette, from a sample if that is quicker."""
    if (totals := _totals(part)) is not None or size is None:
        return _cluster_means(part, *_exact_sums(part, totals))
    sample, widths = sampled(part, size, seed)
    return _cluster_means(sample, *_sums(sample, widths))


@public_metric
def silhouette_samples(
    X: Data,
    labels: Data,
    *,
    metric: Metric = "euclidean",
    metric_params: Params | None = None,
    sample_weight: Data = None,
    noise: Noise = "penalize",
) -> Array:
    r"""Compute how much nearer each row is to its own cluster than to the next.

    .. math:: s_i = \frac{b_i - a_i}{\max(a_i, b_i)}

    where a is the row's mean distance to the rest of its cluster and b its least mean
    distance to another cluster. A row alone in its cluster scores 0, as in the paper.

    Parameters
    ----------
    %(X_or_distances)s
    %(labels)s
    %(metric)s
    %(weights)s
    %(noise)s

    Returns
    -------
    silhouettes : ndarray of shape (n_samples,)
        From -1 to 1; greater is better. Noise rows score -1, or NaN if they are
        ignored. Rows of weight zero are absent, and NaN too.

    References
    ----------
    P. J. Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and
    validation of cluster analysis. Journal of Computational and Applied Mathematics 20.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import silhouette_samples
    >>> silhouette_samples(*load_iris(return_X_y=True))[:2]
    array([0.846..., 0.807...])
    """
    data = Dataset(X, sample_weight, metric, metric_params)
    return row_silhouettes(Partition(data, labels, noise))[1]


def row_silhouettes(
    part: Partition, size: int | None = None, seed: Seed = None
) -> tuple[Partition, Array]:
    """Return `sampled` with noise marked, or NaN and a warning if undefined."""
    try:
        part.check_defined()
        part, widths = sampled(part, size, seed)
        _cluster_means(part, *_sums(part, widths))
    except Undefined as cause:
        warn_undefined("silhouette", cause)
        return part, np.full(len(part.codes), np.nan)
    values = np.where(part.codes < part.k, np.nan_to_num(widths), np.nan)
    return part, np.where(part.is_noise & part.penalized, -1, values)


@public_metric
def silhouette_score(
    X: Data,
    labels: Data,
    *,
    metric: Metric = "euclidean",
    metric_params: Params | None = None,
    average: Average = "weighted",
    sample_size: int | None = None,
    random_state: Seed = None,
    sample_weight: Data = None,
    noise: Noise = "penalize",
) -> float:
    """Compute the mean of :func:`silhouette_samples`.

    It is exact and never holds a matrix of all distances. Cosine, squared Euclidean
    and Manhattan distances need no pass over the pairs of rows at all, and the first
    two ignore `sample_size`. See :ref:`sampling` for how a sample is kept unbiased.

    Parameters
    ----------
    %(X_or_distances)s
    %(labels)s
    %(metric)s
    %(average)s
    %(sampling)s
    %(weights)s
    %(noise)s

    Returns
    -------
    score : float
        From -1 to 1; greater is better.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import silhouette_score
    >>> silhouette_score(*load_iris(return_X_y=True))
    0.503...
    """
    check_streams(X, "silhouette", metric, sample_size)
    part = partition_of(X, labels, sample_weight, noise, None, metric, metric_params)
    return compute(
        "silhouette",
        part,
        average=average,
        sample_size=sample_size,
        random_state=random_state,
    )


@register(
    silhouette_score,
    noise=scored_as(-1),
    cost="n² d",
    distances=True,
    pairs=_needs_scan,
    streams=True,
    sampled_rows=4_000,
)
def _silhouette(
    part: Partition, average: Average, sample_size: int | None, random_state: Seed
) -> float:
    means = cluster_silhouettes(part, sample_size, random_state)
    return average_clusters(means, part, average)


@public_metric
def simplified_silhouette_score(
    X: Data,
    labels: Data,
    *,
    centers: Data = None,
    metric: Metric = "euclidean",
    metric_params: Params | None = None,
    average: Average = "weighted",
    sample_weight: Data = None,
    noise: Noise = "penalize",
) -> float:
    """Compute the silhouette from distances to centres, in linear time.

    A row's distance to its own centre stands for a, and that to the nearest other
    centre for b, in the formula of :func:`silhouette_samples`. The distances are not
    squared, and a singleton scores 0. Precomputed and Gower distances are read as in
    :func:`magnitude_loss`, in quadratic time.

    Parameters
    ----------
    %(X_or_distances)s
    %(labels)s
    %(centers)s
    %(metric)s
    %(average)s
    %(weights)s
    %(noise)s

    Returns
    -------
    score : float
        From -1 to 1; greater is better.

    References
    ----------
    L. Vendramin, R. J. G. B. Campello and E. R. Hruschka (2010). Relative clustering
    validity criteria: a comparative overview. Statistical Analysis and Data Mining
    3(4).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import simplified_silhouette_score
    >>> simplified_silhouette_score(*load_iris(return_X_y=True))
    0.6...
    """
    part = partition_of(X, labels, sample_weight, noise, centers, metric, metric_params)
    return compute("simplified_silhouette", part, average=average)


@register(
    simplified_silhouette_score,
    noise=scored_as(-1),
    cost="n d k",
    distances=True,
    streams=True,
)
def _simplified_silhouette(part: Partition, average: Average) -> float:
    return average_clusters(
        _cluster_means(part, *_simplified_sums(part)), part, average
    )


@summed
def _simplified_sums(part: Partition) -> tuple[Array, int]:
    to_centers = part.to_centers()

    def own_and_other(rows: slice) -> Array:
        distances = to_centers(rows)
        own = np.arange(len(distances)), np.minimum(part.codes[rows], part.k - 1)
        to_own, distances[own] = distances[own], np.inf
        return np.array([to_own, distances.min(axis=1)])

    own, other = np.hstack(map_tasks(own_and_other, part.data.blocks(part.k)))
    return _sums(part, _widths(_counted(part), own, other))
