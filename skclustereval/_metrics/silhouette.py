"""The silhouette, exact and simplified."""

import numpy as np

from .._partition import Partition, Undefined
from .._shortcuts import mean_distances, needs_scan
from .._threads import map_tasks
from .._typing import Array, Average, Data, Metric, Noise, Params, Seed
from .engine import average_clusters, compute, make_partition, ratio, warn_undefined
from .noise import scored_as
from .registry import public_metric, register


def _widths(part: Partition, own: Array, other: Array) -> Array:
    """Return (b - a) / max(a, b), or 0 for singletons and rows in no cluster."""
    counted = np.append(part.counts > 1, False)[part.codes]
    own, other = np.where(counted, own, 0), np.where(counted, other, 0)
    larger = np.maximum(own, other)
    if not larger.any():
        raise Undefined("all distances are zero")
    return ratio(other - own, larger)


def silhouettes(part: Partition) -> Array:
    """Return each row's silhouette; 0 for rows in no cluster."""
    means = mean_distances(part)
    return _widths(part, means.own, means.nearest)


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
    distance to another cluster. A row alone in its cluster scores 0.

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
    return row_silhouettes(make_partition(**locals()))


def row_silhouettes(part: Partition) -> Array:
    """Return the silhouettes with noise marked, or NaN and a warning if undefined."""
    try:
        part.check_defined()
        values = np.where(part.codes < part.k, silhouettes(part), np.nan)
    except Undefined as cause:
        warn_undefined("silhouette", cause)
        return np.full(len(part.codes), np.nan)
    return np.where(part.is_noise & part.penalized, -1, values)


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
    and Manhattan distances need no pass over the pairs of rows at all.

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
    return compute("silhouette", locals())


@register(
    silhouette_score, noise=scored_as(-1), cost="n² d", distances=True, pairs=needs_scan
)
def _silhouette(part: Partition, average: Average) -> float:
    means = part.sum_by_cluster(silhouettes(part)) / part.sizes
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
    centre for b, in the formula of :func:`silhouette_samples`.

    Parameters
    ----------
    %(X)s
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
    return compute("simplified_silhouette", locals())


@register(simplified_silhouette_score, noise=scored_as(-1), cost="n d k")
def _simplified_silhouette(part: Partition, average: Average) -> float:
    to_centers = part.to_points(part.rows.space, part.centers)

    def own_and_other(rows: slice) -> Array:
        distances = to_centers(rows)
        own = np.arange(len(distances)), np.minimum(part.codes[rows], part.k - 1)
        to_own, distances[own] = distances[own], np.inf
        return np.array([to_own, distances.min(axis=1)])

    own, other = np.hstack(map_tasks(own_and_other, part.rows.blocks(part.k)))
    means = part.sum_by_cluster(_widths(part, own, other)) / part.sizes
    return average_clusters(means, part, average)
