"""Priority sampling: a row's chance grows with its weight, up to certainty."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._utils.typing import Array


def draw_rows(
    weights: Array, size: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return at most `size` positions, with weights that make them stand for all."""
    index = np.flatnonzero(weights)
    if len(index) <= size:
        return index, weights[index]
    priorities = weights[index] / (1 - rng.random(len(index)))
    order = np.argpartition(-priorities, size)
    index = np.sort(index[order[:size]])
    drawn = np.maximum(weights[index], priorities[order[size]])
    return index, drawn * (weights.sum() / drawn.sum())


def positions_by_code(codes: Array, k: int) -> list[Array]:
    """Return the positions of each code below `k`."""
    narrow = codes.astype(np.min_scalar_type(k))  # sorts by radix
    ends = np.cumsum(np.bincount(codes, minlength=k))[:k]
    return np.split(np.argsort(narrow, kind="stable"), ends)[:k]


def highest(members: list[Array], priorities: Array, quotas: Array) -> Array:
    """Return each cluster's rows of highest priority: one more than its quota."""
    return np.concatenate(
        [
            rows
            if len(rows) <= q + 1
            else rows[np.argpartition(-priorities[rows], q)[: q + 1]]
            for rows, q in zip(members, quotas, strict=True)
        ]
    )


class Drawn(NamedTuple):
    """A sample of every cluster, sorted by cluster."""

    rows: Array
    weights: Array  # with which they stand for all
    codes: Array
    given: Array  # their own weights


@dataclass
class Lots:
    """The rows that may yet be drawn. Those of several blocks merge by ``+``."""

    index: Array
    codes: Array
    weights: Array
    odds: Array  # what their chances are proportional to
    priorities: Array
    quotas: Array

    def __add__(self, other: "Lots") -> "Lots":
        names = "index", "codes", "weights", "odds", "priorities"
        both = {n: np.r_[getattr(self, n), getattr(other, n)] for n in names}
        members = positions_by_code(both["codes"], len(self.quotas))
        kept = highest(members, both["priorities"], self.quotas)
        return Lots(**{n: both[n][kept] for n in names}, quotas=self.quotas)

    def drawn(self, sizes: Array) -> Drawn:
        """Return the sample, with each row weighted by the inverse of its chance."""
        # In each cluster, the best row that is left out sets the others' chances.
        thresholds = np.full(len(sizes), np.inf)
        np.minimum.at(thresholds, self.codes, self.priorities)
        thresholds[np.bincount(self.codes, minlength=len(sizes)) <= self.quotas] = 0
        kept = np.flatnonzero(self.priorities > thresholds[self.codes])
        kept = kept[np.lexsort([self.index[kept], self.codes[kept]])]
        codes = self.codes[kept]
        weights = self.weights[kept] * np.maximum(
            thresholds[codes] / self.odds[kept], 1
        )
        factors = np.where(thresholds > 0, sizes / np.bincount(codes, weights), 1)
        return Drawn(
            self.index[kept], weights * factors[codes], codes, self.weights[kept]
        )
