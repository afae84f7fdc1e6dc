"""A summary of many rows by the means of small groups of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._distance.kernels import dense, squared_norms
from .._utils.memory import blocks
from .._utils.typing import Array, Matrix

# A group has this many rows on average, and there are at most this many groups.
GROUP_ROWS, MOST_GROUPS = 5, 400
# A smaller group is dropped, since its mean would give its rows away.
LEAST_ROWS = 3


def squared_distances(points: Matrix, centers: Matrix) -> Array:
    """Return the squared distance from each point to each centre."""
    products = dense(points @ centers.T)
    products *= -2
    products += squared_norms(centers)
    products += squared_norms(points)[:, None]
    return np.maximum(products, 0, out=products)


def group_means(points: Matrix, weights: Array, groups: Array) -> Matrix:
    """Return the weighted mean of each group. All groups must have rows."""
    shares = weights / np.bincount(groups, weights)[groups]
    return sparse.csr_array((shares, (groups, np.arange(len(groups))))) @ points


@dataclass(frozen=True)
class Prototypes:
    """Means of neighbouring rows, and how far from them new rows tend to lie."""

    origin: Array | None  # of dense points, so that distances keep their digits
    unit: float
    means: Matrix
    usual: Array  # sorted squared distances of rows that were left out in turn
    shares_beyond: Array  # of the weight, from each of those on

    def placed(self, points: Matrix) -> Matrix:
        """Return points in the coordinates of `means`."""
        if self.origin is not None:
            return (dense(points) - self.origin) / self.unit
        return sparse.csr_array(points, dtype=float) / self.unit

    def distances(self, points: Matrix) -> Array:
        """Return the squared distance from each point to the nearest mean."""
        width = self.means.shape[0] + (0 if self.origin is None else len(self.origin))
        return np.concatenate(
            [
                squared_distances(self.placed(points[rows]), self.means).min(axis=1)
                for rows in blocks(points.shape[0], width, 256)
            ]
        )

    def p_values(self, points: Matrix) -> Array:
        """Return the share of new rows that are at least as far from all means."""
        distances = self.distances(points)
        # Equal rows must tie, whatever the rounding.
        places = self.usual.searchsorted(distances * (1 - 1e-6) - 1e-12)
        # Beyond the furthest row, the values keep falling so that they still rank rows.
        furthest = self.usual[-1] + 1e-12
        tail = self.shares_beyond[-1] * furthest / np.maximum(distances, furthest)
        inside = self.shares_beyond[np.minimum(places, len(self.usual) - 1)]
        return np.where(places < len(self.usual), inside, tail)


class Grouped(NamedTuple):
    """Prototypes, with the rows that they were made from."""

    prototypes: Prototypes
    points: Matrix  # in the prototypes' coordinates
    groups: Array  # each row's mean, or -1 if its group was dropped


def group_rows(points: Matrix, weights: Array, rng: np.random.Generator) -> Grouped:
    """Group the rows around random ones, and measure each as if it were new."""
    n_rows = points.shape[0]
    origin = None if sparse.issparse(points) else np.median(points[:101], axis=0)
    unit = float(abs(points if origin is None else points - origin).max()) or 1.0
    empty = np.empty(0)
    origin = None if origin is None else origin.astype(float)
    points = Prototypes(origin, unit, empty, empty, empty).placed(points)

    n_seeds = min(max(n_rows // GROUP_ROWS, 1), MOST_GROUPS)
    seeds = rng.choice(n_rows, n_seeds, replace=False)
    nearest_seeds = squared_distances(points, points[seeds]).argmin(axis=1)
    groups = np.unique(nearest_seeds, return_inverse=True)[1]
    means = group_means(points, weights, groups)
    sizes = np.bincount(groups)
    is_kept = sizes >= min(LEAST_ROWS, sizes.max())

    # Without a row, its group's mean lies further from it, or the group is too small.
    distances = squared_distances(points, means)
    rest = np.maximum(1 - weights / np.bincount(groups, weights)[groups], 1e-9)
    rows = np.arange(n_rows)
    distances[rows, groups] /= rest**2
    if is_kept.sum() > 1:
        is_lost = sizes[groups] == LEAST_ROWS
        distances[rows[is_lost], groups[is_lost]] = np.inf
    left_out = distances[:, is_kept].min(axis=1)

    # A seed has drawn its group around itself, so it is no fair example of a new row.
    tested = np.setdiff1d(rows, seeds) if n_rows > 1 else rows
    tested = tested[np.argsort(left_out[tested])]
    beyond = np.cumsum(weights[tested][::-1])[::-1]
    # The new row itself counts too, so that no p-value is zero.
    one = weights[tested].mean()
    prototypes = Prototypes(
        origin,
        unit,
        means[np.flatnonzero(is_kept)],
        left_out[tested],
        (beyond + one) / (beyond[0] + one),
    )
    numbers = np.where(is_kept, np.cumsum(is_kept) - 1, -1)
    return Grouped(prototypes, points, numbers[groups])
