"""The categorical variables among columns of numbers, and which of them matter."""

import numpy as np
from scipy import stats

from .._utils.typing import Array

# For each categorical variable, the positions of its two-valued columns.
Variables = list[list[int]]

# The test of independence takes this many rows and shuffles.
TESTED_ROWS, N_SHUFFLES = 2_000, 40
# Of tables whose columns are all independent, this share keep a categorical variable.
FALSE_DISCOVERIES = 0.01
# Each of a variable's most frequent categories gets a column.
MAX_CATEGORIES = 20


def find_variables(X: Array) -> Variables:
    """Group adjacent two-valued columns that are never set together, as if one-hot."""
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    # A scaler can round equal values differently.
    tolerance = 1e-6 * (high - low)
    is_set = high - tolerance < X
    is_two_valued = (low < high) & (is_set | ~(low + tolerance < X)).all(axis=0)
    variables: Variables = []
    for j in np.flatnonzero(is_two_valued).tolist():
        last = variables[-1] if variables else []
        # The constant column of a category that no row has may lie between.
        is_adjacent = bool(last) and not is_set[:, last[-1] + 1 : j].any()
        if is_adjacent and not is_set[is_set[:, j]][:, last].any():
            last.append(j)
        else:
            variables.append([j])
    return variables


def three_valued(X: Array, columns: Array) -> Variables:
    """Return those of `columns` that have three values and do not dwarf the others."""
    spreads = np.nanstd(X[:, columns], axis=0)
    return [
        [j]
        for j in columns[
            spreads <= 4 * np.quantile(spreads, 0.5, method="lower")
        ].tolist()
        if len(np.unique(X[~np.isnan(X[:, j]), j].astype(np.float32))) == 3
    ]


def one_hot(
    coded: Array, n_numbers: int | None = None, weights: Array | None = None
) -> Array:
    """Return numbers as they are and categories as flags, with NaN where missing.

    `coded` is what `GowerCoder` makes, or without `n_numbers` any categories.
    """
    if n_numbers is None:
        coded = np.unique(coded, return_inverse=True)[1].reshape(coded.shape)
    columns: list[Array] = []
    for j, column in enumerate(np.where(coded < 0, np.nan, coded).T):
        levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        if len(levels) < 2:
            continue
        factor = 1 if weights is None else np.sqrt(weights[j])
        if j < (n_numbers or 0):
            columns.append(factor * column)
            continue
        # Any two categories are then equally far apart, a little less than a range.
        if len(levels) == 2:
            flags = [np.sqrt(0.5) * (column == levels[1])]
        else:
            frequent = levels[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]]
            flags = [0.5 * (column == level) for level in frequent]
        columns += [np.where(np.isnan(column), np.nan, factor * flag) for flag in flags]
    return np.column_stack(columns or [np.zeros(len(coded))])


def dependent(X: Array, variables: Variables, rng: np.random.Generator) -> Array:
    """Flag the variables that covary with the other columns more than when shuffled."""
    if not variables:
        return np.zeros(0, bool)
    owners = np.arange(X.shape[1])
    for own in variables:
        owners[own] = own[0]
    Z = _standard_ranks(X[rng.permutation(len(X))[:TESTED_ROWS]], owners)
    tested = np.concatenate(variables)
    is_other = owners[tested, None] != owners
    starts = np.cumsum([0, *map(len, variables[:-1])])

    def covariation(rows: Array) -> Array:
        squares = (Z[rows][:, tested].T @ Z) ** 2
        return np.add.reduceat((squares * is_other).sum(axis=1, dtype=float), starts)

    observed = covariation(np.arange(len(Z)))
    shuffled = np.array(
        [covariation(rng.permutation(len(Z))) for _ in range(N_SHUFFLES)]
    )
    # A sum of squares is close to a gamma distribution. So few shuffles give its
    # variance only roughly, which is therefore taken a little larger.
    means = shuffled.mean(axis=0) + 1e-30
    variances = 1.5 * shuffled.var(axis=0, ddof=1) + 1e-12 * means**2
    p_values = stats.gamma.sf(observed, means**2 / variances, scale=variances / means)
    return stats.false_discovery_control(p_values) < FALSE_DISCOVERIES


def _standard_ranks(X: Array, owners: Array) -> Array:
    """Return centred ranks, 0 where missing, with equal variance for each variable."""
    is_known = ~np.isnan(X)
    ranks = stats.rankdata(np.where(is_known, X, np.inf), axis=0)
    Z = (ranks - (is_known.sum(axis=0) + 1) / 2) * is_known
    totals = np.bincount(owners, (Z * Z).sum(axis=0))[owners]
    return (Z / np.sqrt(np.where(totals > 0, totals, 1))).astype(np.float32)
