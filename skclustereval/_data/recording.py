"""Undo the gaps that only recording made: rounding, counts, codes and categories."""

import numpy as np

from .._utils.typing import Array
from .lattice import Lattice, is_coarse


def smooth(
    X: Array, groups: Array, rng: np.random.Generator
) -> tuple[Array, Array] | None:
    """Return continuous values and new groups of equal rows, or None if `X` is that."""
    lattice = Lattice(X, len(distinct := np.unique(groups)))
    if not lattice.discrete.any():
        return None
    indicators = (
        lattice.discrete & (lattice.n_levels == 2) & (X.std(axis=0) <= lattice.widest)
    )
    smoothed = _redraw_categories(X, indicators, rng) if indicators.any() else X
    smoothed = smoothed + lattice.offsets(lattice.discrete & ~indicators, rng)
    return smoothed, _copies(lattice.rough[distinct], groups, rng)


def _redraw_categories(X: Array, indicators: Array, rng: np.random.Generator) -> Array:
    """Replace each category by what the other columns predict of it, plus normal noise.

    A boundary that the category alone draws is gone. The noise has half the spread of
    the residuals: enough to hide the lattice, and little enough to keep real groups.
    """
    spreads = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
    Z, redrawn = (X - X.mean(axis=0)) / spreads, X.copy()
    precision = np.linalg.inv(Z.T @ Z / len(Z) + 1e-3 * np.eye(Z.shape[1]))
    for own in _variables(Z > 0, indicators):
        residuals = Z @ precision[:, own] @ np.linalg.inv(precision[np.ix_(own, own)])
        factor = np.linalg.qr(residuals, mode="r") / np.sqrt(len(Z))
        noise = rng.normal(size=(len(Z), len(factor))) @ factor
        redrawn[:, own] += (noise / 2 - residuals) * spreads[own]
    return redrawn


def _variables(is_set: Array, indicators: Array) -> list[list[int]]:
    """Group adjacent indicators that are never set together, as one-hot ones are."""
    variables: list[list[int]] = []
    for j in np.flatnonzero(indicators).tolist():
        if (
            variables
            and variables[-1][-1] == j - 1
            and not is_set[is_set[:, j]][:, variables[-1]].any()
        ):
            variables[-1].append(j)
        else:
            variables.append([j])
    return variables


def _copies(distinct: Array, groups: Array, rng: np.random.Generator) -> Array:
    """Regroup equal rows: copies on a fine lattice, coincidences on a coarse one."""
    if not is_coarse(distinct, rng):
        return groups
    repeats = np.gcd.reduce(np.bincount(groups))  # of the whole table
    return np.argsort(np.argsort(groups, kind="stable")) // repeats
