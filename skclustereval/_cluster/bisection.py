"""The best cut of every cluster across its longest axis, for all at once."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._data.labelling import sorted_in_groups
from .._distance.kernels import dense
from .._utils.typing import Array, Matrix


class Cuts(NamedTuple):
    """One entry for each cluster."""

    gains: Array  # the fall in inertia; 0 where there is nothing to cut
    shares: Array  # that, over the inertia along the axis
    halves: Array  # the two new centres, of shape (clusters, 2, columns)

    def applied(self, centers: Array, chosen: Array) -> Array:
        """Return the centres with the `chosen` ones replaced by their halves, last."""
        return np.vstack([np.delete(centers, chosen, axis=0), *self.halves[chosen]])


def bisect(X: Matrix, weights: Array, centers: Array, labels: Array, rng: Any) -> Cuts:
    """Find the cuts of the clusters with these means."""
    k, n = len(centers), len(labels)

    each = np.arange(n)
    # With few clusters, products with all of them are quicker than gathering rows.
    is_few = k <= 32 and not sparse.issparse(X)

    def project(axes: Array) -> Array:
        if is_few or sparse.issparse(X):
            products = (X @ axes.astype(X.dtype).T).take(each * k + labels)
        else:
            products = np.einsum("ij,ij->i", X, axes.astype(X.dtype)[labels])
        return products - (centers * axes).sum(axis=1)[labels]

    def sums(factors: Array) -> Array:
        if not is_few:
            return dense(
                sparse.csc_array((factors, labels, np.arange(n + 1)), (k, n)) @ X
            )
        members = np.zeros((k, n), X.dtype)
        members[labels, each] = factors / np.abs(factors).max(initial=1e-300)
        return members @ X * np.abs(factors).max()

    # Power iterations.
    along = rng.normal(size=n)
    for _ in range(4):
        pulls = weights * along
        axes = sums(pulls) - np.bincount(labels, pulls, k)[:, None] * centers
        axes = axes / np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300)
        along = project(axes)

    # The fall in inertia for a cut after each row, in order along its axis.
    order = sorted_in_groups(along, labels)
    owner, sizes = labels[order], np.bincount(labels, weights, k)
    totals = np.bincount(labels, weights * along, k)
    before = np.cumsum(weights[order]) - (np.cumsum(sizes) - sizes)[owner]
    moment = np.cumsum((weights * along)[order]) - (np.cumsum(totals) - totals)[owner]
    after = sizes[owner] - before
    cuts = np.flatnonzero((owner[:-1] == owner[1:]) & (before * after > 0)[:-1])
    falls = moment[cuts] ** 2 * (1 / before[cuts] + 1 / after[cuts])
    gains, halves = np.zeros(k), np.stack([centers, centers], axis=1).astype(float)
    np.maximum.at(gains, owner[cuts], falls)
    cuts = cuts[falls == gains[owner[cuts]]]
    cuts = cuts[np.unique(owner[cuts], return_index=True)[1]]
    shifts = np.c_[moment[cuts] / before[cuts], -moment[cuts] / after[cuts]]
    halves[owner[cuts]] += shifts[:, :, None] * axes[owner[cuts], None]
    inertias = np.bincount(labels, weights * along**2, k)
    return Cuts(gains, gains / np.maximum(inertias, 1e-300), halves)
