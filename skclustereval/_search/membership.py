"""What a search keeps to say how well a row fits each cluster, and the data at all."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import polygamma, softmax

from .._data.columns import rows_of, unpacked
from .._data.prototypes import (
    Grouped,
    Prototypes,
    group_means,
    group_rows,
    squared_distances,
)
from .._data.sampling import draw_rows
from .._estimators.points import PointMap
from .._utils.memory import blocks, stored_width
from .._utils.typing import Array, Data, Distance, Matrix
from .._utils.validation import plain_sparse

# The summaries are made from this many rows, or from this many for each cluster.
N_ROWS, ROWS_EACH = 2_000, 10
# Clusters are round if this share of the rows is nearest to its own cluster's mean.
ROUND = 0.8
# Log odds beyond about this grow only by their logarithm.
COMPRESSED = 10


class Membership(NamedTuple):
    """A model of each cluster as a normal distribution around one or more centres."""

    labels: Array  # of the clusters that it knows
    centers: Matrix | Array  # their means, or positions among the prototypes
    owners: Array | None  # for prototypes, the position in `labels` of each, sorted
    variance: float
    log_sizes: Array
    # The median squared distance of a row to the nearest centre, and how far another
    # such distance scales the variance: 0 for normal clusters, up to 1 for heavy tails.
    usual: float = 1
    tail_weight: float = 0

    def logits(self, points: Matrix, prototypes: Prototypes) -> Array:
        """Return the logarithm of each cluster's probability, up to a constant."""
        points = prototypes.placed(points)
        if self.owners is None:
            distances = squared_distances(points, self.centers)
        else:
            every = squared_distances(points, prototypes.means)[:, self.centers]
            starts = self.owners.searchsorted(np.arange(len(self.labels)))
            distances = np.minimum.reduceat(every, starts, axis=1)
        least = distances.min(axis=1, keepdims=True)
        scales = (least / self.usual + 1e-9) ** self.tail_weight
        gaps = (distances - least) / (2 * self.variance * scales)
        # Large gaps are compressed, so that rounding makes no two rows equally certain.
        return self.log_sizes - COMPRESSED * np.arcsinh(gaps / COMPRESSED)


@dataclass(frozen=True)
class Summary:
    """The summaries of the fitted rows, and of each candidate by its position."""

    to_points: PointMap
    prototypes: Prototypes
    memberships: dict[int, Membership]

    def p_values(self, X: Data) -> Array:
        """Return how usual each row of the judged space is."""
        return self.prototypes.p_values(self.to_points(X))

    def probabilities(self, position: int, X: Data, labels: Array) -> Array:
        """Return the probability of each of a candidate's sorted `labels`.

        A cluster that the sample has missed gets 0.
        """
        points = self.to_points(X)
        model = self.memberships[position]
        found = np.zeros((points.shape[0], len(labels)))
        if len(model.labels):
            columns = labels.searchsorted(model.labels)
            width = max(len(labels), self.prototypes.means.shape[0])
            for rows in blocks(len(found), width + stored_width(points), 256):
                logits = model.logits(points[rows], self.prototypes)
                found[rows, columns] = softmax(logits, axis=1)
        return found


def summarize(
    X: Data,
    weights: Array | None,
    distance: Distance,
    labellers: dict[int, Callable[[Array], Array]],
    n_clusters: int,
) -> Summary:
    """Summarize the judged rows. Each of `labellers` labels rows by their positions."""
    X = plain_sparse(unpacked(X))
    weights = np.ones(np.shape(X)[0]) if weights is None else weights
    rng = np.random.default_rng(0)
    index, weights = draw_rows(weights, max(N_ROWS, ROWS_EACH * n_clusters), rng)
    rows = rows_of(X, index)
    to_points = PointMap.fit(rows, distance)
    grouped = group_rows(to_points(rows), weights, rng)
    memberships = {
        position: _fit_membership(grouped, weights, np.asarray(labels_at(index)))
        for position, labels_at in labellers.items()
    }
    return Summary(to_points, grouped.prototypes, memberships)


def _fit_membership(grouped: Grouped, weights: Array, labels: Array) -> Membership:
    points, groups = grouped.points, grouped.groups
    if labels.dtype.kind == "i" and labels.min() < 0:
        kept = np.flatnonzero(labels >= 0)
        points, groups, weights, labels = (
            values[kept] for values in (points, groups, weights, labels)
        )
    classes, codes = np.unique(labels, return_inverse=True)
    if not len(classes):
        return Membership(classes, np.empty(0), None, 1, np.empty(0))
    means = group_means(points, weights, codes)
    distances = squared_distances(points, means)
    is_round = np.mean(distances.argmin(axis=1) == codes) >= ROUND
    if is_round or (groups < 0).all():
        tails = _tails(distances.min(axis=1), points.shape[1])
        variance = _variance_towards_rivals(distances, codes, means, weights)
        sizes = np.bincount(codes, weights)
        return Membership(classes, means, None, variance, np.log(sizes), *tails)

    # A cluster of another shape is described by the prototypes that it dominates.
    has_group = groups >= 0
    votes = sparse.coo_array(
        (weights[has_group], (groups[has_group], codes[has_group]))
    ).toarray()
    used = np.flatnonzero(votes.any(axis=1))
    present, owners = np.unique(votes[used].argmax(axis=1), return_inverse=True)
    order = np.argsort(owners, kind="stable")
    variance = max(np.median(grouped.prototypes.usual), 1e-12)
    return Membership(
        classes[present], used[order], owners[order], variance, np.zeros(len(present))
    )


def _tails(distances: Array, n_columns: int) -> tuple[float, float]:
    """Return the median squared distance, and the share of their spread that is excess.

    The logarithm of a normal cluster's squared distances has a known variance.
    """
    logs = np.log(distances[distances > 1e-12])
    if len(logs) < 2 or not logs.var():
        return 1, 0
    expected = polygamma(1, n_columns / 2)
    return float(np.exp(np.median(logs))), float(max(1 - expected / logs.var(), 0))


def _variance_towards_rivals(
    distances: Array, codes: Array, means: Matrix, weights: Array
) -> float:
    """Return the variance along the line from a row's mean to the nearest other one.

    Only that direction bears on which of the two a row belongs to.
    """
    if means.shape[0] == 1:
        return 1.0
    rows = np.arange(len(codes))
    own = distances[rows, codes]
    distances[rows, codes] = np.inf
    rivals = distances.argmin(axis=1)
    gaps = np.maximum(squared_distances(means, means)[codes, rivals], 1e-24)
    along = (own - distances[rows, rivals] + gaps) / (2 * np.sqrt(gaps))
    return max(float(np.average(along**2, weights=weights)), 1e-12)


def favouring(probabilities: Array, columns: Array) -> Array:
    """Make these columns the most probable of each row, by a narrow lead if need be.

    A negative column stands for noise, and changes nothing.
    """
    if not probabilities.shape[1]:
        return probabilities
    rows = np.flatnonzero((columns >= 0) & (probabilities.argmax(axis=1) != columns))
    probabilities[rows, columns[rows]] = probabilities[rows].max(axis=1) + 1e-9
    probabilities[~probabilities.any(axis=1)] = 1
    return probabilities / probabilities.sum(axis=1, keepdims=True)
