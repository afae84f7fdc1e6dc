"""Tests of whether a cluster's new rows are like its reference rows."""

from typing import Any

import numpy as np
from scipy import stats

from .._data.prototypes import group_rows
from .._data.sampling import draw_rows
from .._distance.kernels import squared_norms
from .._metrics.engine import ratio
from .._utils.typing import Array

N_PERMUTATIONS = 200
# The chance of any false alarm, which all clusters and tests share.
FALSE_ALARMS = 0.02
# A row is unusual beyond this quantile of the distances to a summary of so many rows.
USUAL, SCORED_ROWS = 0.99, 5_000


def p_of_counts(a: Any, b: Any, total_a: Any, total_b: Any) -> Array:
    """Return the one-sided p-value of Fisher's exact test, in the direction seen."""
    drawn = stats.hypergeom(total_a + total_b, a + b, total_b)
    return np.minimum(drawn.cdf(b), drawn.sf(b - 1))


def shift_test(old: Array, new: Array, rng: np.random.Generator) -> tuple[float, float]:
    """Return the shift of the centre and its p-value, by the surer of two views."""
    if min(len(old), len(new)) < 2:
        return np.nan, 1
    both = np.vstack([old, new]) - old[0]
    both -= both.mean(axis=0)
    if not (spreads := both.std(axis=0)).any():
        return 0, 1
    both = both[:, spreads > 0] / spreads[spreads > 0]
    contrast = np.r_[np.full(len(old), -1 / len(old)), np.full(len(new), 1 / len(new))]
    whole, column = _of_all_columns(both, contrast, rng), _of_one_column(both, contrast)
    # Among hundreds of columns, one that has moved shows only alone.
    shift = max(whole[0], column[0] if column[1] < FALSE_ALARMS else 0)
    return shift, 2 * min(whole[1], column[1])


def _in_deviations(length: float, along: Array, contrast: Array) -> float:
    """Return a length over the spread within the old and within the new rows."""
    sides = along[contrast < 0], along[contrast > 0]
    variance = sum(side.var() * len(side) for side in sides) / len(along)
    return float(ratio(length, np.sqrt(variance)))


def _of_one_column(both: Array, contrast: Array) -> tuple[float, float]:
    """Return the surest column's shift, and Bernstein's bound on its p-value."""
    steps = np.abs(contrast @ both)
    largest = np.abs(both).max(axis=0) * np.abs(contrast).max()
    exponents = steps**2 / 2 / (contrast @ contrast + largest * steps / 3)
    j = exponents.argmax()
    p_value = 2 * len(steps) * np.exp(-exponents[j])
    return _in_deviations(steps[j], both[:, j], contrast), p_value


def _of_all_columns(
    both: Array, contrast: Array, rng: np.random.Generator
) -> tuple[float, float]:
    """Return the shift less what chance adds, and its p-value from random splits."""
    step, (n, d) = contrast @ both, both.shape
    if (excess := step @ step - contrast @ contrast * d * n / (n - 1)) <= 0:
        return 0, 1
    splits = rng.permuted(np.tile(contrast, (N_PERMUTATIONS, 1)), axis=1)
    chance = squared_norms(splits @ both)
    # The tail of a sum of squares is no longer than that of one square.
    skew = 1.5 * stats.skew(chance) if chance.var() > 1e-20 else np.inf
    z = excess / np.sqrt(chance.var() + 1e-300)
    p_value = float(stats.pearson3.sf(z, np.clip(skew, 0.5, np.sqrt(8))))
    along = both @ step / np.linalg.norm(step)
    return _in_deviations(np.sqrt(excess), along, contrast), p_value


def unusual_test(old: Array, strays: Array, new: Array) -> tuple[float, float]:
    """Return the share of new rows beyond the usual distance, and its p-value."""
    if len(old) < 2 or not len(new):
        return (1 if len(new) and not len(old) else np.nan), 1
    # The score is that of a selector's ``score_samples``, within this one cluster.
    rng = np.random.default_rng(0)
    some, weights = draw_rows(np.ones(len(old)), SCORED_ROWS, rng)
    prototypes = group_rows(old[some], weights, rng).prototypes
    own = prototypes.usual
    limit = np.quantile(own, USUAL, method="higher") * (1 + 1e-6) + 1e-12
    strays = strays[: round(len(strays) * len(own) / len(old))]
    before = np.count_nonzero(own > limit)
    if len(strays):
        before += np.count_nonzero(prototypes.distances(strays) > limit)
    after = np.count_nonzero(prototypes.distances(new) > limit)
    # The row that set the limit counts as beyond it.
    drawn = stats.hypergeom(
        len(own) + len(strays) + len(new), before + 1 + after, len(new)
    )
    return after / len(new), float(drawn.sf(after - 1))


def spread_test(old: Array, new: Array) -> tuple[float, float]:
    """Return the ratio of the median distances to the centres, and Mood's p-value."""
    if min(len(old), len(new)) < 2:
        return np.nan, 1
    # A row has drawn its centre towards itself, the more so the fewer they are.
    before, after = (
        np.sqrt(squared_norms(rows - rows.mean(axis=0)) * len(rows) / (len(rows) - 1))
        for rows in (old - old[0], new - new[0])
    )
    median = np.median(np.r_[before, after])
    beyond = np.count_nonzero(before > median), np.count_nonzero(after > median)
    p_value = 2 * float(p_of_counts(*beyond, len(old), len(new)))
    return float(ratio(np.median(after), np.median(before), 1)), p_value


def moved_columns(old: Array, new: Array, least: float) -> Array:
    """Return the columns whose means differ significantly and by `least` deviations."""
    if min(len(old), len(new)) < 2:
        return np.empty(0, int)
    variances = (len(old) * old.var(axis=0) + len(new) * new.var(axis=0)) / (
        len(old) + len(new)
    )
    steps = np.abs(new.mean(axis=0) - old.mean(axis=0))
    is_rounding = steps <= 1e-9 * np.abs(old.mean(axis=0))
    shifts = np.where(is_rounding, 0, ratio(steps, np.sqrt(variances)))
    error = np.sqrt(1 / len(old) + 1 / len(new))
    by_chance = stats.norm.isf(FALSE_ALARMS / 2 / len(shifts)) * error
    order = np.argsort(-shifts, kind="stable")
    return order[shifts[order] > max(least, by_chance)]
