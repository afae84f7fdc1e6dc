"""How our own clusterers keep to ``min_cluster_size``."""

from numbers import Integral

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.utils import check_array

from .._data.dataset import Dataset
from .._data.labelling import Labelling
from .._data.sample import MIN_COUNT, find_outliers
from .._estimators.clusterer import configured, fit_labels
from .._utils.typing import Array, Data
from .._utils.validation import check_weights
from .bisection import bisect

MAX_ATTEMPTS = 5


def weights_without_outliers(data: Dataset, min_size: float) -> Array | None:
    """Return weights of zero for far rows that are too few for a cluster, if any are.

    They must join another cluster, where they would outweigh all its rows in any
    criterion.
    """
    rows = np.flatnonzero(data.weights)
    if isinstance(min_size, Integral):
        counts = np.maximum(data.weights[rows], 1)
    else:
        counts = data.weights[rows] * len(rows) / data.weights.sum()
        min_size = min_size * len(rows)
    least = min(int(np.ceil(min_size)), MIN_COUNT)
    rng = np.random.default_rng(0)
    outliers = rows[find_outliers(data.kernel, rows, counts, rng, least)]
    if not len(outliers):
        return None
    weights = data.weights.copy()
    weights[outliers] = 0
    return weights


def without_small_clusters(
    model: KMeans, X: Data, sample_weight: Array | None, min_size: float
) -> KMeans:
    """Return a fit with as many clusters of which none is small, or else `model`.

    The centre of a small cluster is moved to where it splits a large one. Its rows join
    the nearest centre. They have no weight in placing it, or they would draw it back.
    """
    weights = check_weights(sample_weight, len(model.labels_))
    rows = check_array(X, accept_sparse="csr", dtype=(np.float64, np.float32))
    rows = sparse.csr_array(rows) if sparse.issparse(rows) else rows
    rng = np.random.default_rng(0)
    refit = model
    for _ in range(MAX_ATTEMPTS):
        found = Labelling(refit.labels_, sample_weight)
        small = found.classes[found.smaller_than(min_size)]
        if not len(small):
            return refit
        if 2 * len(small) > found.k:
            break
        weights = np.where(np.isin(refit.labels_, small), 0, weights)
        if np.count_nonzero(weights) < model.n_clusters:
            break
        centers = refit.cluster_centers_.copy()
        cuts = bisect(rows, weights, centers, refit.labels_, rng)
        large = np.setdiff1d(found.classes, small)
        halved = large[np.argsort(-cuts.gains[large])[: len(small)]]
        centers[halved] = cuts.halves[halved, 0]
        centers[small] = cuts.halves[halved, 1]
        # The default tolerance grows with the variance, which a far row inflates.
        refit = configured(model, init=centers, tol=0)
        fit_labels(refit, X, {"sample_weight": weights})
    return model
