"""Indices of the graph of nearest neighbours, or of a given graph."""

from collections.abc import Iterable

import numpy as np

from .._data.partition import Partition, Undefined
from .._utils.typing import Array, Data, Metric, Noise, Params, Seed
from .engine import compute, dataset_for
from .links import Links, neighbor_links
from .noise import scored_as
from .registry import REGISTRY, public_metric, register


@public_metric
def modularity_score(
    X: Data,
    labels: Data,
    *,
    n_neighbors: int = 10,
    metric: Metric = "euclidean",
    metric_params: Params | None = None,
    sample_size: int | None = None,
    random_state: Seed = None,
    sample_weight: Data = None,
    noise: Noise = "penalize",
) -> float:
    r"""Compute the share of edges within clusters, less what chance would give.

    .. math:: Q = \sum_c (e_c - a_c^2)

    where e is a cluster's share of the edges and a its share of their ends. Each row
    has an undirected edge to each of its nearest neighbours, so mutual neighbours have
    two. Neighbours at the same distance share their edges. This is Newman and Girvan's
    modularity, with resolution 1. It is at most 1 - 1/k, so it favours many clusters.

    Parameters
    ----------
    %(X_or_graph)s
    %(labels)s
    n_neighbors : int, default=10
        The number of neighbours of each row.
    %(metric)s
    %(asked)s
    %(weights)s
    %(noise)s

    Returns
    -------
    score : float
        From -0.5 to 1; greater is better, and 0 is what random labels give.

    References
    ----------
    M. E. J. Newman and M. Girvan (2004). Finding and evaluating community structure in
    networks. Physical Review E 69(2).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import modularity_score
    >>> modularity_score(*load_iris(return_X_y=True))
    0.60...
    """
    data = dataset_for(
        [REGISTRY["modularity"]], X, sample_weight, metric, metric_params
    )
    part = Partition(data, labels, noise)
    return compute(
        "modularity",
        part,
        n_neighbors=n_neighbors,
        sample_size=sample_size,
        random_state=random_state,
    )


@public_metric
def assortativity_score(
    X: Data,
    labels: Data,
    *,
    n_neighbors: int = 10,
    metric: Metric = "euclidean",
    metric_params: Params | None = None,
    sample_size: int | None = None,
    random_state: Seed = None,
    sample_weight: Data = None,
    noise: Noise = "penalize",
) -> float:
    r"""Compute the share of neighbours in a row's own cluster, corrected for chance.

    .. math:: \kappa = \frac{Q}{1 - \sum_c a_c^2}

    This is :func:`modularity_score` over its greatest value for clusters of these
    sizes, and Cohen's kappa between the labels at the two ends of an edge.

    Parameters
    ----------
    %(X_or_graph)s
    %(labels)s
    n_neighbors : int, default=10
        The number of neighbours of each row.
    %(metric)s
    %(asked)s
    %(weights)s
    %(noise)s

    Returns
    -------
    score : float
        From -1 to 1; greater is better, and 0 is what random labels give.

    References
    ----------
    M. E. J. Newman (2003). Mixing patterns in networks. Physical Review E 67(2).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import assortativity_score
    >>> assortativity_score(*load_iris(return_X_y=True))
    0.9...
    """
    data = dataset_for(
        [REGISTRY["assortativity"]], X, sample_weight, metric, metric_params
    )
    part = Partition(data, labels, noise)
    return compute(
        "assortativity",
        part,
        n_neighbors=n_neighbors,
        sample_size=sample_size,
        random_state=random_state,
    )


def modularity(
    links: Iterable[Links], k: int, sizes: Array | None = None
) -> tuple[float, float]:
    """Return the modularity and the assortativity. Code `k` is in no cluster.

    For a sample of the links, `sizes` gives the clusters' exact shares of the edges
    that start in them. Only the balance of the edges between clusters is then
    estimated, since the squares of noisy degrees would be too large.
    """
    inside = 0.0
    starts = np.zeros(k + 1)
    ends = np.zeros(k + 1)
    for a, b, weights in links:
        inside += weights[(a == b) & (a < k)].sum()
        starts += np.bincount(a, weights, k + 1)
        ends += np.bincount(b, weights, k + 1)
    if np.count_nonzero((starts + ends)[:k]) < 2:
        raise Undefined("fewer than two clusters have any edge")
    total = starts.sum()
    if sizes is None:
        shares = (starts + ends)[:k] / (2 * total)
    else:
        shares = sizes / sizes.sum() + (ends - starts)[:k] / (2 * total)
    chance = shares @ shares
    excess = inside / total - chance
    return excess, excess / (1 - chance)


def _of(
    part: Partition, n_neighbors: int, sample_size: int | None, random_state: Seed
) -> tuple[float, float]:
    if (graph := part.data.memo.get("graph")) is None:
        links = neighbor_links(
            part, n_neighbors, lambda rank: rank, False, sample_size, random_state
        )
        is_sampled = sample_size is not None and sample_size < len(part.kept)
        return modularity(links, part.k, part.sizes if is_sampled else None)
    weights = graph.data * part.weights[graph.row] * part.weights[graph.col]
    # A symmetric matrix holds each edge twice, but a loop only once.
    is_loop = graph.row == graph.col
    if is_loop.any() and abs(graph - graph.T).max() <= 1e-6 * graph.max():
        weights[is_loop] *= 2
    return modularity([(part.codes[graph.row], part.codes[graph.col], weights)], part.k)


@register(
    modularity_score,
    noise=scored_as(-0.5),
    cost="n² d",
    distances=True,
    sampled_rows=400,
    graphs=True,
)
def _modularity(
    part: Partition, n_neighbors: int, sample_size: int | None, random_state: Seed
) -> float:
    return _of(part, n_neighbors, sample_size, random_state)[0]


@register(
    assortativity_score,
    noise=scored_as(-1),
    cost="n² d",
    distances=True,
    sampled_rows=400,
    graphs=True,
)
def _assortativity(
    part: Partition, n_neighbors: int, sample_size: int | None, random_state: Seed
) -> float:
    return _of(part, n_neighbors, sample_size, random_state)[1]
