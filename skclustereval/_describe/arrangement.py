"""Which of many clusters to show, and in what order."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage, to_tree
from scipy.spatial.distance import squareform

from .._data.labelling import Labelling
from .._utils.typing import Array

# Up to this many clusters stay in the order of their labels.
FEW = 20
# The most clusters in one group of similar ones.
LARGEST_GROUP = 10


def by_trouble(trouble: Array, room: int) -> Array:
    """Return a few clusters in order, or else the worst that fit, worst first."""
    if len(trouble) <= FEW:
        return np.arange(len(trouble))
    return np.argsort(-np.nan_to_num(trouble), kind="stable")[: max(room, FEW)]


def closest_together(separation: Array, room: int) -> Array:
    """Return the least separated clusters that fit, with alike ones adjacent."""
    if len(separation) <= FEW:
        return np.arange(len(separation))
    values = np.nan_to_num(separation, nan=0, posinf=1e30) + np.diag(
        np.full(len(separation), np.inf)
    )
    worst = np.argsort(values.min(axis=1), kind="stable")
    pairs = np.c_[worst, values.argmin(axis=1)[worst]].ravel()
    shown = np.array(list(dict.fromkeys(pairs))[: max(room, FEW)])
    distances = squareform(values[np.ix_(shown, shown)], checks=False)
    return shown[leaves_list(linkage(distances, "average"))]


def similar_groups(tree: Array) -> list[list[int]]:
    """Cut the leaves of a linkage, in their order, into runs of similar clusters."""
    groups: list[list[int]] = []
    pending = [to_tree(tree)]
    while pending:
        node = pending.pop()
        if node.count > LARGEST_GROUP:
            pending += [node.right, node.left]
        elif groups and max(len(groups[-1]), node.count) < 3:
            groups[-1] += node.pre_order()  # so that not every row gets a line
        else:
            groups.append(node.pre_order())
    return groups


def without_overlap(boxes: Array) -> Array:
    """Flag the boxes (left, bottom, right, top) that meet no earlier flagged one."""
    kept = np.zeros(len(boxes), bool)
    for i, box in enumerate(boxes):
        others = boxes[:i][kept[:i]]
        kept[i] = (
            not ((others[:, :2] < box[2:]) & (box[:2] < others[:, 2:]))
            .all(axis=1)
            .any()
        )
    return kept


def selection_remark(n_shown: int, n_clusters: int, which: str) -> str:
    """Return the remark for a plot of some of the clusters."""
    return f"the {n_shown} {which} of {n_clusters:,} clusters" * (n_shown < n_clusters)


def consensus_order(consensus: Array, codes: Array, room: int) -> tuple[Array, Array]:
    """Return the order of the rows, the surest of each cluster first, and of the codes.

    Of more than `room` clusters, those that are most often joined with another stay.
    """
    found = Labelling(codes)
    means = (
        found.indicator(slice(None)) @ np.nan_to_num(consensus) / found.sizes[:, None]
    )
    between = found.indicator(slice(None)) @ means.T / found.sizes[:, None]
    shown = closest_together(1 - between, room)
    sureness = means[found.codes, np.arange(len(codes))]
    rows = [own[np.argsort(-sureness[own], kind="stable")] for own in found.members]
    return np.concatenate([rows[c] for c in shown]), found.classes[shown]
