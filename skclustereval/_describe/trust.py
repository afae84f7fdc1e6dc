"""How far each cluster of a report can be trusted."""

import warnings

import numpy as np

from .._criteria.resampling import mean_and_error
from .._data.labelling import Labelling
from .._data.sample import MIN_COUNT
from .._estimators.clustering import Clustering
from .._utils.typing import Array, Data, Estimator, Table
from .stability import resample_size, resampled

# A refit gets this many rows, or this many for each cluster up to the second bound.
REFITTED_ROWS, REFITTED_EACH, MOST_REFITTED = 1_500, 30, 5_000
# Hennig's bounds on the mean Jaccard similarity.
STABLE, UNSTABLE = 0.75, 0.5
# A tiny cluster is one of outliers if the usual cluster is this many times as large.
DWARFED = 10
_FROM_WEAKEST = ["continuous", "overlapping", "separated"]


def stabilities(
    estimator: Estimator, X: Data, found: Labelling, weights: Data, n_refits: int
) -> Array:
    """Return how well a few refits find each cluster, or NaN if they cannot tell."""
    unknown = np.full(found.k, np.nan)
    clustering = Clustering.of(estimator, X)
    size = max(REFITTED_ROWS, REFITTED_EACH * found.k)
    n_rows = resample_size(clustering.clusterer, len(found.codes), size)
    # A refit knows nothing of the user's merges and splits.
    is_regrouped = clustering.is_edited and clustering.search.structure_ == "untested"
    if not n_refits or found.k < 2 or n_rows > MOST_REFITTED or is_regrouped:
        return unknown
    try:
        with warnings.catch_warnings(action="ignore"):
            refits = resampled(estimator, X, n_refits, weights, None, 0, size)[1]
    except ValueError:  # the clusterer cannot be fitted on these rows alone
        return unknown
    return mean_and_error(refits.jaccards[0])[0]


def weakest_structures(boundaries: Table, labels: Array) -> Array:
    """Return the verdict on each cluster's least clear boundary."""
    weakest: dict = {}
    for verdict in reversed(_FROM_WEAKEST):
        is_such = boundaries["structure"] == verdict
        for side in ("label_a", "label_b"):
            weakest |= dict.fromkeys(boundaries[side][is_such].tolist(), verdict)
    return np.array([weakest.get(label, "") for label in labels.tolist()], object)


def are_outliers(found: Labelling) -> Array:
    """Flag the clusters that are only a few rows, among far larger ones."""
    counts = found.row_counts
    usual = np.average(counts, weights=counts)
    return (counts < MIN_COUNT) & (DWARFED * counts <= usual)
