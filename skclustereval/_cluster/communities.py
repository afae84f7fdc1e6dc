"""Communities of a graph by Louvain's method, in sparse matrix products.

V. D. Blondel, J.-L. Guillaume, R. Lambiotte and E. Lefebvre (2008). Fast unfolding of
communities in large networks. Journal of Statistical Mechanics P10008.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._utils.typing import Array, Matrix
from .._utils.validation import plain_sparse

# If all nodes moved at once, two neighbours could swap their communities for ever.
MOVING_SHARE = 0.6
MAX_SWEEPS = 40
# Moving ends when at most this share of the nodes would gain from it.
SETTLED = 0.002


def communities(
    graph: Matrix,
    resolution: float,
    rng: np.random.Generator,
    start: Array | None = None,
) -> Array:
    """Return labels from 0 on that have a high modularity at this resolution.

    `graph` is symmetric. The communities `start` are kept whole at first.
    """
    n = graph.shape[0]
    pieces = _moved(graph, np.arange(n), resolution, rng) if start is None else start
    n_pieces = pieces.max() + 1
    if n_pieces == n:
        return pieces
    members = _indicator(pieces)
    merged = communities((members.T @ graph @ members).tocsr(), resolution, rng)
    # Single nodes may now be better off in another of the merged communities.
    return _moved(graph, merged[pieces], resolution, rng)


def connected_parts(graph: Matrix, labels: Array) -> Array:
    """Split each community that moves have left in unconnected parts."""
    edges = graph.tocoo()
    inside = labels[edges.row] == labels[edges.col]
    inner = sparse.csr_array(
        (edges.data[inside], (edges.row[inside], edges.col[inside])), graph.shape
    )
    return connected_components(plain_sparse(inner), directed=False)[1]


def _indicator(labels: Array) -> Matrix:
    n = len(labels)
    return sparse.csr_array(
        (np.ones(n), labels, np.arange(n + 1)), (n, labels.max() + 1)
    )


def _moved(
    graph: Matrix, labels: Array, resolution: float, rng: np.random.Generator
) -> Array:
    """Move nodes to the neighbouring community that gains most, until few would."""
    n = len(labels)
    degrees = graph.sum(axis=1)
    costs = resolution * degrees / degrees.sum()
    # Each node gets a tiny loop, so that its own community is among its options.
    edges = graph + sparse.diags_array(1e-9 * degrees - graph.diagonal())
    labels = labels.copy()
    for _ in range(MAX_SWEEPS):
        links = edges @ _indicator(labels)
        nodes = np.repeat(np.arange(n), np.diff(links.indptr))
        options = links.indices
        is_own = options == labels[nodes]
        totals = np.bincount(labels, degrees)[options] - is_own * degrees[nodes]
        gains = links.data - costs[nodes] * totals
        best = np.maximum.reduceat(gains, links.indptr[:-1])
        is_move = (gains == best[nodes]) & ~is_own
        movers = nodes[is_move]
        if not len(movers):
            break
        is_moving = rng.random(len(movers)) < MOVING_SHARE
        labels[movers[is_moving]] = options[is_move][is_moving]
        if len(movers) <= SETTLED * n:
            break
    return np.unique(labels, return_inverse=True)[1]
