"""The terms, or other sparse columns, that set each cluster apart.

Only the pairs of a cluster and a term that occur are held, so that memory follows the
number of words.
"""

import numpy as np
from scipy import sparse, stats

from .._data.labelling import Labelling
from .._metrics.engine import ratio
from .._utils.typing import Array
from .features import Marks
from .traits import CHANCE, Traits

# A term is named if its share of the cluster's rows is higher by this much,
LEAST_TERM = 0.05
# or if its mean is this many times as high.
LEAST_FACTOR = 2
# The expected share of the named terms that are there by chance.
FALSE_TERMS = 0.02


def of_terms(marks: Marks, found: Labelling, rows: Array) -> Traits:
    """Return a trait for each term, where a cluster has more of it."""
    members = found.indicator(slice(None)).tocsr()
    values = marks.values.astype(float)
    present = (values != 0).astype(float)
    counts = (members @ present).tocoo()
    clusters, terms = counts.row, counts.col
    if not counts.nnz:
        return Traits(marks.levels, sparse.csc_array((len(marks.levels), found.k)))
    sizes = found.sizes[clusters]
    rest = found.total - sizes

    def against_rest(sums: Array, totals: Array) -> tuple[Array, Array]:
        return sums / sizes, ratio(totals[terms] - sums, rest)

    n_with = found.weights @ present
    inside, outside = against_rest(counts.data, n_with)
    totals = found.weights @ values
    sums = np.ravel((members @ values).tocsr()[clusters, terms])
    mean_inside, mean_outside = against_rest(sums, totals)

    # A term that one row has is no topic, and one that all have is none either.
    n_rows = rows[clusters]
    is_shared = (inside * n_rows > min(1.5, rows.max() - 0.5)) & (rest > 0)
    shares = np.minimum(n_with / found.total, 1)
    is_frequent = is_shared & (inside - outside > LEAST_TERM)
    p_values = np.ones(len(terms))
    p_values[is_frequent] = stats.binom.sf(
        np.round(inside * n_rows)[is_frequent] - 1,
        np.round(n_rows[is_frequent]),
        shares[terms[is_frequent]],
    )
    n_tests = max(int(np.sum(shares * rows.sum() > 1.5)), 1) * found.k
    is_frequent &= _discoveries(p_values, n_tests)

    # A column of counts may be present in most rows, and still far higher in some.
    variances = (
        found.weights @ values.power(2) / found.total - (totals / found.total) ** 2
    )
    errors = np.sqrt(np.maximum(variances[terms], 0) / n_rows)
    is_high = is_shared & (inside > 0.5) & (outside > 0.25)
    is_high &= mean_inside > LEAST_FACTOR * np.abs(mean_outside)
    is_high &= mean_inside - mean_outside > stats.norm.isf(CHANCE / n_tests) * errors

    gains = np.maximum(mean_inside - mean_outside, 0) * np.sqrt(
        inside / (inside + outside)
    )
    gains *= is_frequent | is_high
    # A cluster's best term gets its strength on the scale of the other features.
    excess = np.where(
        is_high, inside * (1 - ratio(mean_outside, mean_inside)), inside - outside
    )
    best_gain, best_excess = np.zeros((2, found.k))
    np.maximum.at(best_gain, clusters, gains)
    np.maximum.at(best_excess, clusters, excess * (gains > 0))
    strengths = gains * ratio(best_excess, best_gain)[clusters]
    shape = len(marks.levels), found.k
    return Traits(marks.levels, sparse.csc_array((strengths, (terms, clusters)), shape))


def _discoveries(p_values: Array, n_tests: int) -> Array:
    """Flag the p-values that pass Benjamini and Hochberg's test, among `n_tests`."""
    ordered = np.sort(p_values)
    limits = FALSE_TERMS * np.arange(1, len(ordered) + 1) / n_tests
    return p_values <= ordered[ordered <= limits].max(initial=0)
