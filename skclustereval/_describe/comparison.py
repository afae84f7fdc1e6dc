"""What became of the clusters of one labelling in another."""

import numpy as np

from .._data.labelling import Labelling, jaccards, overlaps
from .._utils.docs import documented
from .._utils.typing import Array, Data
from .._utils.validation import check_same_order, row_index

# A cluster is split, or merged, if this share of it goes elsewhere, or comes from
# there.
SIZEABLE = 0.25


@documented
def compare_clusterings(
    labels_a: Data, labels_b: Data, *, sample_weight: Data = None
) -> dict[str, Array]:
    """Say which clusters were kept, split, merged or dissolved in another labelling.

    Parameters
    ----------
    labels_a, labels_b : array-like of shape (n_samples,)
        Two labellings of the same rows, as integers or strings. Negative integers are
        noise, and no cluster.
    %(weights)s

    Returns
    -------
    table : dict of ndarray of shape (n_clusters,)
        One entry for each cluster of `labels_a`, in sorted label order:

        - ``label``
        - ``match``: the most similar cluster of `labels_b`; None if all rows became
          noise.
        - ``jaccard``: the rows that the two share, over those in either.
        - ``change``: the first of these that holds.

          - ``"split"``: several new clusters consist mostly of its rows. Together they
            have most of them, and a quarter of those lie outside the largest.
          - ``"merged"``: most of it went to one cluster, a quarter of which is the
            greater part of other clusters.
          - ``"kept"``: the Jaccard similarity is above 0.5.
          - ``"dissolved"``: none of these.

        Further entries list the clusters of `labels_b` that are neither a match nor a
        part of a split. Their ``label`` is None, ``match`` is the new cluster,
        ``jaccard`` is its greatest similarity to an old one, and ``change`` is
        ``"new"``.

    Examples
    --------
    >>> from skclustereval import compare_clusterings
    >>> before = ["a", "a", "b", "b", "c", "c", "d", "d"]
    >>> compare_clusterings(before, [0, 0, 1, 2, 3, 3, 3, 3])["change"].tolist()
    ['kept', 'split', 'merged', 'merged']
    """
    if np.shape(labels_a)[:1] != np.shape(labels_b)[:1]:
        raise ValueError(
            "labels_a and labels_b must label the same rows, but have the shapes "
            f"{np.shape(labels_a)} and {np.shape(labels_b)}."
        )
    check_same_order(labels_a=row_index(labels_a), labels_b=row_index(labels_b))
    a, b = (Labelling(labels, sample_weight) for labels in (labels_a, labels_b))
    shared = overlaps(a.codes, b.codes, a.row_weights, (a.k, b.k))
    i, j, both = shared.row, shared.col, shared.data
    similarity = jaccards(shared, a.sizes, b.sizes)
    best = np.argsort(similarity, kind="stable")  # so the last one written is the best
    match, jaccard = np.full(a.k, None), np.zeros(a.k)
    match[i[best]], jaccard[i[best]] = b.classes[j[best]], similarity[best]

    pieces, largest = both * (both > b.sizes[j] / 2), np.zeros(a.k)
    np.maximum.at(largest, i, pieces)
    in_pieces = np.bincount(i, pieces, a.k)
    split = (in_pieces > a.sizes / 2) & (in_pieces - largest >= SIZEABLE * in_pieces)
    bulks = both * (both > a.sizes[i] / 2)
    joined = (bulks > 0) & (
        np.bincount(j, bulks, b.k)[j] - bulks >= SIZEABLE * b.sizes[j]
    )
    merged = np.bincount(i, joined, a.k) > 0
    change = np.select(
        [split, merged, jaccard > 0.5], ["split", "merged", "kept"], "dissolved"
    )
    table = {"label": a.classes, "match": match, "jaccard": jaccard, "change": change}

    accounted = np.zeros(b.k, bool)
    accounted[j[(similarity == jaccard[i]) | (pieces > 0) & split[i]]] = True
    accounted[j[joined]] = True
    if accounted.all():
        return table
    new = np.flatnonzero(~accounted)
    closest = np.zeros(b.k)
    np.maximum.at(closest, j, similarity)
    return {
        "label": np.r_[a.classes.astype(object), np.full(len(new), None)],
        "match": np.r_[match, b.classes[new].astype(object)],
        "jaccard": np.r_[jaccard, closest[new]],
        "change": np.r_[change, np.full(len(new), "new")],
    }
