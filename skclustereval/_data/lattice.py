"""Columns of counts, codes and rounded values."""

from typing import Any

import numpy as np

from .._utils.typing import Array
from .dataset import first_equal_rows

# Up to this many columns, the gaps that recording made are closed.
MAX_SMOOTHED = 300


class Lattice:
    """The levels of the columns of `X`, which has `n_distinct` different rows."""

    def __init__(self, X: Array, n_distinct: int) -> None:
        spreads = X.std(axis=0)
        self.widest = (
            4 * np.quantile(spreads[spreads > 0], 0.5, method="lower")
            if spreads.any()
            else 0
        )
        # Single precision joins values that differ only by the rounding of a scaler.
        self.rough = (X - np.median(X, axis=0)).astype("f4")
        steps = np.diff(np.sort(self.rough, axis=0), axis=0)
        self.n_levels = 1 + np.count_nonzero(steps, axis=0)
        self.discrete = (self.n_levels > 1) & (self.n_levels <= max(n_distinct / 2, 2))

    def offsets(self, columns: Array, rng: Any) -> Array:
        """Return what spreads each value of the flagged `columns` over its step.

        A step that dwarfs the next one, or the spread of the other columns, is a real
        gap and mostly stays.
        """
        offsets = np.zeros(self.rough.shape)
        for j in np.flatnonzero(columns):
            levels, codes = np.unique(self.rough[:, j], return_inverse=True)
            steps = np.diff(levels).astype(float)
            down, up = np.r_[steps[0], steps], np.r_[steps, steps[-1]]
            most = np.minimum(2 * np.array([up, down]), self.widest)
            down, up = np.minimum([down, up], most)
            offsets[:, j] = rng.uniform(-down[codes] / 2, up[codes] / 2)
        return offsets


def is_coarse(distinct: Array, rng: Any) -> bool:
    """Tell whether rows with these columns' values would often be equal by chance."""
    picks = (rng.random(distinct.shape) * len(distinct)).astype(int)
    mixed = np.take_along_axis(distinct, picks, axis=0)
    return len(set(first_equal_rows(mixed))) <= 0.9 * len(distinct)
