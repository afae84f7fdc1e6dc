"""Labels, weights and noise, without the data."""

from collections.abc import Callable
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.typing import Array, Data, Matrix, Noise, Selection
from .._utils.validation import (
    check_option,
    check_same_order,
    check_weights,
    encode_labels,
    is_lazy,
    row_index,
)
from .sampling import Drawn, Lots, highest, positions_by_code

# A function that gives each row of a labelling a factor on its chance to be drawn.
Importance = Callable[[Any], Array] | None


class ClusterName(str):
    """A cluster's name, which recalls its number so that it keeps its colour."""

    number: int

    def __new__(cls, name: object, number: int = 0) -> "ClusterName":
        text = super().__new__(cls, name)
        text.number = number
        return text


class Labelling:
    """The assignment of weighted rows to clusters.

    Attributes
    ----------
    classes : ndarray of shape (k,)
        The clusters' labels, sorted.
    codes : ndarray of shape (n_rows,)
        Each row's place in `classes`; k for noise and for rows of weight zero.
    row_weights, weights : ndarray of shape (n_rows,)
        The weights as given, and with zero where the code is k.
    sizes : ndarray of shape (k,)
        Each cluster's total weight.
    is_noise : ndarray of shape (n_rows,)
        Which rows are noise.
    noise_weight : float
        Their total weight.
    """

    lazy = False  # whether the rows are elsewhere

    def __init__(
        self,
        labels: Data,
        sample_weight: Data = None,
        noise: Noise = "penalize",
        order: list | None = None,
    ) -> None:
        labels = labels.compute() if is_lazy(labels) else labels
        check_option("noise", noise, ("penalize", "ignore", "cluster"))
        check_same_order(
            labels=row_index(labels), sample_weight=row_index(sample_weight)
        )
        self.index = row_index(labels)
        classes, codes, negative = encode_labels(labels, order)
        self.codes = codes
        self.row_weights = weights = self._row_weights(sample_weight)
        self.noise = noise
        negative = negative & (noise != "cluster")
        sizes = np.bincount(codes, weights, len(classes))
        real = (sizes > 0) & ~negative
        self.classes, self.sizes = classes[real], sizes[real]
        self.k = len(self.classes)
        self.noise_weight = float(sizes[negative].sum())
        self.is_noise = (
            negative[codes] if negative.any() else np.zeros(len(codes), bool)
        )
        self.complete = not self.noise_weight and weights.min() > 0
        if not real.all():
            codes = np.where(real, np.cumsum(real) - 1, self.k)[codes]
        if not self.complete:
            codes = np.where(weights > 0, codes, self.k)
            weights = np.where(codes < self.k, weights, 0.0)
        self.codes, self.weights = codes, weights

    def _row_weights(self, sample_weight: Data) -> Array:
        return check_weights(sample_weight, len(self.codes))

    def check_rows(self, n_rows: int, index: Data) -> None:
        """Raise unless there is a label for each row of X, in the order of `index`."""
        check_same_order(X=index, labels=self.index)
        if n_rows != len(self.codes):
            raise ValueError(
                f"X and labels have inconsistent numbers of rows: {n_rows} and "
                f"{len(self.codes)}."
            )

    @cached_property
    def row_counts(self) -> Array:
        """Each cluster's rows: a heavy row counts as its copies, a light one as one."""
        return np.bincount(self.codes, np.maximum(self.weights, 1), self.k + 1)[
            : self.k
        ]

    def smaller_than(self, size: float | None) -> Array:
        """Flag the clusters below a number of rows, or for a float a share of all."""
        if size is None:
            return np.zeros(self.k, bool)
        return too_small(
            self.sizes, self.row_counts, self.total + self.noise_weight, size
        )

    def check_has_clusters(self) -> None:
        """Raise where there is nothing to say without clusters."""
        if self.k == 0:
            raise ValueError("There are no clusters to show: all rows are noise.")

    @property
    def total(self) -> float:
        """The weight of all clustered rows."""
        return float(self.sizes.sum())

    @property
    def noise_fraction(self) -> float:
        """The share of all weight that is noise."""
        return self.noise_weight / (self.noise_weight + self.total)

    @property
    def penalized(self) -> bool:
        """Whether there is noise to charge for."""
        return self.noise == "penalize" and self.noise_weight > 0

    @property
    def penalized_weight(self) -> float:
        """The weight of the noise, unless it is ignored."""
        return self.noise_weight * self.penalized

    @cached_property
    def kept(self) -> Array:
        """The positions of the clustered rows."""
        return np.flatnonzero(self.codes < self.k)

    @cached_property
    def members(self) -> list[Array]:
        """The positions of each cluster's rows."""
        return positions_by_code(self.codes, self.k)

    def sum_by_cluster(self, values: Array) -> Array:
        """Return each cluster's weighted sum of one value a row."""
        return np.bincount(self.codes, values * self.weights, self.k + 1)[: self.k]

    def indicator(
        self, index: Selection, factors: Array | None = None
    ) -> sparse.sparray:
        """Return the (k, rows) matrix whose product sums these rows by cluster."""
        codes, weights = self.codes[index], self.weights[index]
        if not self.complete:
            codes = np.minimum(codes, self.k - 1)  # harmless at weight zero
        values = weights if factors is None else weights * factors
        return sparse.csc_array(
            (values, codes, np.arange(len(codes) + 1)), shape=(self.k, len(codes))
        )

    @cached_property
    def n_members(self) -> Array:
        """Each cluster's number of rows, whatever their weights."""
        return np.bincount(self.codes, minlength=self.k + 1)[: self.k]

    def draw(
        self, size: int, rng: np.random.RandomState, importance: Importance = None
    ) -> Drawn:
        """Sample about `size` clustered rows, with weights that restore the sizes.

        A fifth of the sample is shared equally, so that no cluster is missed. Within a
        cluster, a row's chance grows with its weight and with its `importance`.
        """
        floor = np.minimum(self.n_members, max(2, size // (5 * self.k)))
        spare = self.n_members - floor
        share = np.clip((size - floor.sum()) / max(spare.sum(), 1), 0, 1)
        quotas = floor + (spare * share).astype(int)
        return self.lots(quotas, rng.randint(2**31), importance).drawn(self.sizes)

    def lots(
        self, quotas: Array, seed: int, importance: Importance, start: int = 0
    ) -> Lots:
        """Return the rows of highest priority; `start` is the first row's position."""
        uniform = np.random.Generator(np.random.PCG64(seed).advance(start)).random
        odds = self.weights if importance is None else self.weights * importance(self)
        priorities = odds / (1 - uniform(len(self.codes)))
        index = highest(self.members, priorities, quotas)
        return Lots(
            start + index,
            self.codes[index],
            self.weights[index],
            odds[index],
            priorities[index],
            quotas,
        )


def overlaps(a: Array, b: Array, weights: Array, shape: tuple[int, int]) -> Matrix:
    """Return the weight that each cluster of `a` shares with each of `b`, as COO."""
    table = sparse.coo_array((weights, (a, b)), (shape[0] + 1, shape[1] + 1)).tocsr()
    return table[:-1, :-1].tocoo()  # the last codes are noise


def sorted_in_groups(values: Array, groups: Array) -> Array:
    """Return the positions in order of their groups, and within those of `values`."""
    order = np.argsort(values)
    narrow = groups.astype(np.min_scalar_type(groups.max()))  # sorts by radix
    return order[np.argsort(narrow[order], kind="stable")]


def group_medians(values: Array, weights: Array, groups: Array) -> Array:
    """Return the lower weighted median of each group. All must have weight."""
    order = sorted_in_groups(values, groups)
    totals = np.bincount(groups, weights)
    halves = np.cumsum(totals) - totals * (0.5 + 1e-9)
    return values[order[np.cumsum(weights[order]).searchsorted(halves)]]


def too_small(sizes: Array, counts: Array, total: float, size: float) -> Array:
    """Flag the clusters below a number of rows, or for a float a share of `total`."""
    return (
        counts < size
        if isinstance(size, Integral)
        else sizes < size * total * (1 - 1e-12)
    )


def jaccards(shared: Matrix, sizes_a: Array, sizes_b: Array) -> Array:
    """Return the Jaccard similarity for each entry of `overlaps`."""
    return shared.data / (sizes_a[shared.row] + sizes_b[shared.col] - shared.data)


def adjusted_rand(a: Array, b: Array) -> float:
    """Return the adjusted Rand index of two arrays of codes from 0 on.

    scikit-learn's function has a fixed cost that a search would pay hundreds of times.
    """

    def n_pairs(counts: Array) -> float:
        return float(counts @ (counts - 1))

    joint = a.astype(np.int64) * (int(b.max()) + 1) + b
    is_small = joint.max() < 20 * len(joint)
    both = n_pairs(
        np.bincount(joint) if is_small else np.unique(joint, return_counts=True)[1]
    )
    in_a = n_pairs(np.bincount(a))
    in_b = n_pairs(np.bincount(b))
    chance = in_a * in_b / max(len(a) * (len(a) - 1), 1)
    most = (in_a + in_b) / 2
    return 1 if most == chance else (both - chance) / (most - chance)


def ranks_by_size(sizes: Array, centers: Array | None = None) -> Array:
    """Return numbers for clusters with 0 for the largest. `centers` break ties."""
    ties = np.arange(len(sizes)) if centers is None else centers.sum(axis=1)
    return np.argsort(np.lexsort([ties, -sizes])).astype(np.int32)
