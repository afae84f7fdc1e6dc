"""Undo the gaps that only recording made: categories, rounding and missing values.

Any category divides the rows into separated sets, and so does any pattern of missing
values. That is no evidence of groups. Two steps remove it before rows are judged:

1. A categorical variable counts only if it depends on the other columns more than a
   shuffled copy of it does.
2. The remaining discrete values are made continuous.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from .._distance.kernels import Kernel, dense
from .._distance.neighbors import nearest
from .._utils.typing import Array, Distance
from .dataset import Dataset, first_equal_rows, varying_columns
from .lattice import MAX_SMOOTHED, Lattice, is_coarse
from .variables import Variables, dependent, find_variables, one_hot, three_valued

# These distances add up differences between the values in each column,
BY_COLUMN = (
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "chebyshev",
    "minkowski",
    "seuclidean",
    "mahalanobis",
)
# these compare the rows' directions,
ANGULAR = ("cosine", "correlation")
# and these count the columns in which two rows differ.
MATCHING = ("hamming", "jaccard", "dice", "rogerstanimoto", "sokalsneath")

# A missing value is filled from one of this many similar rows.
N_DONORS = 16
# Up to this many distinct rows may each be a cluster of its copies.
FEW = 16


class Continuous(NamedTuple):
    """Rows that are fit to be judged."""

    values: Array
    recorded: Array  # the same columns before they were made continuous
    distance: Distance
    rows: Array  # the row of the data behind each
    weights: Array
    groups: Array  # rows that are copies of each other share a number
    # For a mostly categorical table, whether its variables depend on each other.
    is_dependent: bool | None


def are_few(n_distinct: int, weights: Array, n_columns: int) -> bool:
    """Tell whether the repeats of a few distinct rows are all the evidence."""
    # Whole weights are counts of copies.
    n_rows = len(weights) if (weights % 1).any() else weights.sum()
    return n_distinct <= max(min(4 * n_columns, FEW, n_rows / 2), 2)


def make_continuous(
    data: Dataset, index: Array, weights: Array, most: int, rng: np.random.Generator
) -> Continuous | None:
    """Return the rows `index` as continuous values, or None if they need no change.

    Weights that count equal rows are turned into at most `most` rows.
    """
    is_coded = data.metric in ("gower", *MATCHING)
    has_columns = is_coded or data.metric in (*BY_COLUMN, *ANGULAR)
    if not has_columns or data.n_features > MAX_SMOOTHED:
        return None
    X = dense(data[index])
    distinct = np.unique(first_equal_rows(X))
    if len(distinct) < 3:
        return None
    lattice = Lattice(X, len(distinct))
    if not (is_coded or lattice.discrete.any()):
        return None

    has_coincidences = is_coarse(lattice.rough[distinct], rng)
    if has_coincidences:
        picks, weights = _as_rows(weights, most)
        X, index = X[picks], index[picks]
    groups = first_equal_rows(X)
    distance: Distance = data.metric, data.params
    if is_coded:
        X = one_hot(X, **data.params) if data.metric == "gower" else one_hot(X)
    if is_coded or (data.metric in ("manhattan", "chebyshev") and not data.params):
        # Coordinates that reproduce these distances bend, and show false valleys.
        distance = "euclidean", {}
    variables = find_variables(X)
    numbers = np.setdiff1d(varying_columns(np.nan_to_num(X)), list(chain(*variables)))
    blocks = [*variables, *numbers[:, None].tolist()]
    if are_few(len(distinct), weights, data.n_features) and not _is_lattice(
        X, blocks, len(distinct)
    ):
        return None

    if has_coincidences:
        groups = _copies(groups)
    originals = np.unique(groups, return_index=True)[1]
    # Three small values are as likely to be the codes of a category as amounts.
    codes = three_valued(X, numbers) if len(numbers) > 1 else []
    matters = dependent(X[originals], variables + codes, rng)
    counts = matters[: len(variables)]
    is_dependent = None
    if len(variables) > max(len(numbers), 1) and (counts.any() or not len(numbers)):
        is_dependent = bool(counts.any())
    if np.isnan(X).any():
        X = _filled(X, data.kernel, index, rng)
    # If nothing else is left, segments must still be made of something.
    if len(numbers) or counts.any():
        idle = [variables[i] for i in np.flatnonzero(~counts)]
        if len(codes) < len(numbers):
            idle += [codes[i] for i in np.flatnonzero(~matters[len(variables) :])]
        X, variables = _without(X, variables, idle, distance, rng)
    values = _spread_out(X, variables, len(originals), rng)
    return Continuous(values, X, distance, index, weights, groups, is_dependent)


def _as_rows(weights: Array, most: int) -> tuple[Array, Array]:
    """Return picks and weights in which a count of equal rows is so many rows again."""
    if (weights % 1).any() or weights.min() == weights.max():
        return np.arange(len(weights)), weights
    size = int(min(weights.sum() / np.gcd.reduce(weights.astype(int)), most))
    unit = weights.sum() / size
    picks = np.cumsum(weights).searchsorted(unit * (np.arange(size) + 0.5))
    return picks, np.full(size, unit)


def _copies(groups: Array) -> Array:
    """Regroup rows that are equal by chance. Only repeats of the table are copies."""
    repeats = np.gcd.reduce(np.bincount(groups))
    return np.argsort(np.argsort(groups, kind="stable")) // repeats


def _is_lattice(X: Array, blocks: Variables, n_distinct: int) -> bool:
    """Tell whether most combinations of the values of several variables occur."""
    n_values = [len(np.unique(np.nan_to_num(X[:, own]), axis=0)) for own in blocks]
    return len(blocks) > 1 and n_distinct > np.prod(n_values, dtype=float) / 2


def _filled(X: Array, kernel: Kernel, index: Array, rng: np.random.Generator) -> Array:
    """Fill each missing value from a similar row, or else from any row that has one."""
    shares = np.isnan(X).mean(axis=1)
    rows = np.flatnonzero(shares)
    # A row with many missing values would be near to every other.
    full = np.flatnonzero(shares <= np.quantile(shares, 0.3))
    similar = full[nearest(kernel, index[full], index[rows], N_DONORS)[1]]
    others = rng.integers(len(X), size=(len(rows), N_DONORS))
    filled = X.copy()
    for donors in np.c_[rng.permuted(similar, axis=1), others].T:
        filled[rows] = np.where(np.isnan(filled[rows]), X[donors], filled[rows])
    return np.where(np.isnan(filled), np.nanmean(X, axis=0), filled)


def _without(
    X: Array,
    variables: Variables,
    removed: Variables,
    distance: Distance,
    rng: np.random.Generator,
) -> tuple[Array, Variables]:
    """Return the columns with some variables taken out, and the other variables."""
    idle = list(chain(*removed))
    others = [own for own in variables if own not in removed]
    metric, params = distance
    if metric in ANGULAR or params:
        # These distances need all their columns, so noise takes the place of those.
        X = X.copy()
        X[:, idle] = rng.normal(
            X[:, idle].mean(axis=0), X[:, idle].std(axis=0), X[:, idle].shape
        )
        return X, others
    kept = np.setdiff1d(np.arange(X.shape[1]), idle)
    return X[:, kept], [kept.searchsorted(own).tolist() for own in others]


def _spread_out(
    X: Array, variables: Variables, n_distinct: int, rng: np.random.Generator
) -> Array:
    """Return `X` with categories and rounded values made continuous."""
    lattice = Lattice(X, n_distinct)
    # A category that dwarfs all other columns draws a real gap.
    is_small = X.std(axis=0) <= lattice.widest
    variables = [own for own in variables if is_small[own].all()]
    is_rounded = lattice.discrete.copy()
    is_rounded[list(chain(*variables))] = False
    redrawn = _redraw_categories(X, variables, rng) if variables else X
    return redrawn + lattice.offsets(is_rounded, rng)


def _redraw_categories(
    X: Array, variables: Variables, rng: np.random.Generator
) -> Array:
    """Replace each category by what the other columns predict of it, plus normal noise.

    A boundary that the category alone draws is gone. The noise has half the spread of
    the residuals: enough to hide the lattice, and little enough to keep real groups.
    """
    spreads = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
    Z = (X - X.mean(axis=0)) / spreads
    redrawn = X.copy()
    precision = np.linalg.inv(Z.T @ Z / len(Z) + 1e-3 * np.eye(Z.shape[1]))
    for own in variables:
        residuals = Z @ precision[:, own] @ np.linalg.inv(precision[np.ix_(own, own)])
        factor = np.linalg.qr(residuals, mode="r") / np.sqrt(len(Z))
        noise = rng.normal(size=(len(Z), len(factor))) @ factor
        redrawn[:, own] += (noise / 2 - residuals) * spreads[own]
    return redrawn
