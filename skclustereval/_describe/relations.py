"""How clusters relate to each other, and to those of another clustering."""

from collections.abc import Iterator
from itertools import count

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import euclidean_distances

from .._data.dataset import Dataset
from .._data.labelling import Labelling, jaccards, overlaps
from .._data.partition import Partition
from .._distance.neighbors import ReferenceSet
from .._utils.docs import documented
from .._utils.typing import Array, Data, Metric
from .._utils.validation import check_same_order

# Other distances than the Euclidean are averaged over this many rows, or this many
# for each cluster.
N_ROWS, ROWS_EACH = 3_000, 10
# Both functions hold a matrix with an entry for each pair of clusters.
MOST_CLUSTERS = 5_000


def _check_count(name: str, *found: Labelling) -> None:
    if max(one.k for one in found) > MOST_CLUSTERS:
        raise ValueError(f"{name} takes at most {MOST_CLUSTERS:,} clusters.")


@documented
def cluster_linkage(
    X: Data, labels: Data, *, metric: Metric = "euclidean", sample_weight: Data = None
) -> Array:
    """Arrange clusters in a tree, in which similar ones join first.

    The tree is the average linkage of the distances between the clusters' means. For
    another metric, those distances are inferred from a sample of pairs of rows.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The data, or distances if `metric` is ``"precomputed"``.
    labels : array-like of shape (n_samples,)
        Each row's cluster. Noise is left out.
    metric : str or callable, default="euclidean"
        The distance between rows.
    %(weights)s

    Returns
    -------
    linkage : ndarray of shape (n_clusters - 1, 4)
        A matrix for ``scipy.cluster.hierarchy``. Its leaves are the clusters, in the
        order of their labels.

    Examples
    --------
    >>> from skclustereval import cluster_linkage
    >>> cluster_linkage([[0], [9], [1]], ["a", "b", "c"]).tolist()
    [[0.0, 2.0, 1.0, 2.0], [1.0, 3.0, 8.5, 3.0]]
    """
    part = Partition(Dataset(X, sample_weight, metric), labels)
    if part.k < 2:
        raise ValueError(f"cluster_linkage needs two clusters or more, got {part.k}.")
    _check_count("cluster_linkage", part)
    if part.data.metric == "euclidean":
        return linkage_of_means(part)
    some = part.sample(max(N_ROWS, ROWS_EACH * part.k), 0)
    return linkage(some.data.unscale(_implied_gaps(some), None), "average")


def linkage_of_means(part: Partition) -> Array:
    """Return the average linkage of the Euclidean distances between the means."""
    if part.data.sparse:  # products are far quicker over a whole vocabulary
        gaps = squareform(
            euclidean_distances(sparse.csr_array(part.means)), checks=False
        )
    else:
        gaps = pdist(part.means)
    return linkage(part.data.unscale(gaps), "average")


def _implied_gaps(part: Partition) -> Array:
    """Return the distances that the means would have if the metric were Euclidean."""
    rows = ReferenceSet(part.data.kernel, part.kept)
    members = part.indicator(part.kept)
    squares = np.zeros((part.k, part.k))
    for band in rows.bands(len(part.kept)):
        squares += (
            members[:, band] @ (members @ rows.distances(part.kept[band]).T ** 2).T
        )
    squares /= np.outer(part.sizes, part.sizes)
    within = squares.diagonal() / 2
    gaps = np.sqrt(np.maximum(squares - within - within[:, None], 0))
    return squareform(gaps, checks=False)


def match_clusters(labels: Data, reference: Data) -> dict:
    """Find the cluster of an earlier clustering that each cluster continues.

    Clusters are paired one to one, so that their Jaccard similarities add up to the
    most. A pair must share at least half of the rows of one of the two.

    Parameters
    ----------
    labels : array-like of shape (n_samples,)
        The new labels.
    reference : array-like of shape (n_samples,)
        The earlier labels of the same rows, such as an earlier model predicts. Use -1
        for a row that has none.

    Returns
    -------
    mapping : dict
        From each label but noise to the reference label that it continues, or to an
        unused label. It is ready for :meth:`KSelector.relabel`.

    Examples
    --------
    >>> from skclustereval import match_clusters
    >>> match_clusters([0, 0, 1, 1, 2], ["old", "old", "young", "young", "young"])
    {0: 'old', 1: 'young', 2: 'new 1'}
    """
    new, old = Labelling(labels), Labelling(reference)
    check_same_order(labels=new.index, reference=old.index)
    if len(new.codes) != len(old.codes):
        raise ValueError(
            f"labels and reference must be of the same rows, but have {len(new.codes)} "
            f"and {len(old.codes)}. Let the earlier model predict the new rows."
        )
    _check_count("match_clusters", new, old)
    shared = overlaps(new.codes, old.codes, np.ones(len(new.codes)), (new.k, old.k))
    # Rows without an earlier label say nothing of what a cluster continues.
    sizes = np.bincount(shared.row, shared.data, new.k)
    is_enough = 2 * shared.data >= np.minimum(sizes[shared.row], old.sizes[shared.col])
    similarities = np.zeros((new.k, old.k))
    similarities[shared.row, shared.col] = is_enough * jaccards(
        shared, sizes, old.sizes
    )

    names = old.classes.tolist()
    pairs = zip(*linear_sum_assignment(similarities, maximize=True), strict=True)
    matches = {a: names[b] for a, b in pairs if similarities[a, b]}
    unused: Iterator
    if all(isinstance(name, int) for name in names):
        unused = count(max(names, default=-1) + 1)
    else:
        unused = (f"new {i}" for i in count(1) if f"new {i}" not in names)
    return {
        label: matches[a] if a in matches else next(unused)
        for a, label in enumerate(new.classes.tolist())
    }
