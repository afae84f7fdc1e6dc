"""The labels that a fitted clusterer gives to rows, and whether those are its own."""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans, MiniBatchKMeans

from .._data.centers import Centers
from .._data.dataset import Dataset
from .._data.labelling import Labelling
from .._distance.kernels import Kernel, dense
from .._distance.neighbors import ReferenceSet, nearest
from .._metrics.engine import ratio
from .._utils.memory import chunk_rows
from .._utils.typing import Array, Data, Estimator
from .clusterer import own_metric
from .foreign import column_params, flat

# This many rows are asked whether their nearest row has their label.
N_PROBES = 200
# The `_mismatch` below which rows are the stored ones, and above which they are not.
SAME, DIFFERENT = 0.02, 0.5


def predict_labels(clusterer: Estimator, X: Data) -> Array:
    """Return ``predict(X)``, in the numbering and to the precision of the fit."""
    if sparse.issparse(X) and X.format == "csr" and not X.data.flags.writeable:
        X = X.copy()  # k-means refuses these, which joblib's workers are given
    labels = clusterer.predict(X, **column_params(clusterer, X, {}))
    centers = getattr(clusterer, "cluster_centers_", None)
    if centers is None:
        return labels
    if hasattr(clusterer, "medoid_indices_"):  # some name a cluster by its medoid's row
        names = np.asarray(clusterer.predict(centers))
        order = np.argsort(names, kind="stable")
        return order[names.searchsorted(labels, sorter=order)]
    if type(clusterer) in (KMeans, MiniBatchKMeans) and len(centers) > 1:
        # k-means centres the data to fit, but not to predict, which can lose digits.
        lost = np.finfo(centers.dtype).eps * np.abs(centers, dtype=float).max() ** 2
        if lost > 1e-4 * centers.var(axis=0, dtype=float).max():
            exact = Centers(centers, np.float64)
            return exact.assign(X).labels.astype(labels.dtype)
    return labels


def _mismatch(clusterer: Estimator, X: Data) -> float:
    """Return how far `X` is from a clusterer's stored core rows, over their spread.

    It is NaN if there are none. A Pipeline's ``transform`` need not repeat its
    ``fit_transform`` exactly, so the fitted rows may give a little more than 0.
    """
    cores = getattr(clusterer, "core_sample_indices_", ())
    if not len(cores) or len(clusterer.labels_) != np.shape(X)[0]:
        return np.nan
    some = slice(None, None, -(-len(cores) // chunk_rows(np.shape(X)[1])))
    rows = dense((X if sparse.issparse(X) else np.asarray(X))[cores[some]])
    stored = dense(clusterer.components_[some]).astype(float)
    if rows.shape != stored.shape:
        return np.inf
    spread = np.abs(stored - stored.mean(axis=0)).mean() + 1e-9 * np.abs(stored).mean()
    return float(ratio(np.abs(rows - stored).mean(), spread))


def stores_these_rows(clusterer: Estimator, X: Data) -> bool:
    """Tell whether the core rows that a clusterer keeps are those rows of `X`."""
    return _mismatch(clusterer, X) < SAME


def _merges_fit(children: Array, kernel: Kernel) -> bool:
    """Tell whether rows that a tree joins are the nearest of those still alone."""
    n = len(children) + 1
    joined = np.empty(2 * n - 1)
    joined[children] = np.arange(n - 1)[:, None]
    steps = np.flatnonzero(children.max(axis=1) < n)
    steps = steps[:: -(-len(steps) // min(N_PROBES, chunk_rows(n)))]
    (first, second), probes = children[steps].T, np.arange(len(steps))
    distances = ReferenceSet(kernel, np.arange(n)).distances(first)
    own, distances[probes, first] = distances[probes, second], np.inf
    distances[joined[:n] < steps[:, None]] = np.inf
    return np.mean(own > 2 * distances.min(axis=1) + 0.01 * np.median(own)) < 0.1


def may_be_own_rows(clusterer: Estimator, X: Data) -> bool:
    """Tell whether ``labels_`` can belong to the rows of `X`, in this order."""
    if (mismatch := _mismatch(clusterer, X)) < SAME or mismatch > DIFFERENT:
        return mismatch < SAME
    if getattr(clusterer, "connectivity", None) is not None:
        return True  # its clusters need not be near in X
    try:
        kernel = Dataset(flat(X), None, *own_metric(clusterer, X)).kernel
    except ValueError:  # no distances to tell by
        return True
    if len(children := getattr(clusterer, "children_", ())) == np.shape(X)[0] - 1 > 0:
        return _merges_fit(np.asarray(children), kernel)
    found = Labelling(clusterer.labels_)
    if found.k < 2:
        return True
    # In any clustering, neighbours share a label far more often than by chance.
    probes = found.kept[:: -(-len(found.kept) // N_PROBES)]
    places = found.kept[nearest(kernel, found.kept, probes, 2)[1]]
    others = np.where(places[:, 0] == probes, places[:, 1], places[:, 0])
    chance = found.sizes @ (found.sizes - 1) / found.total / (found.total - 1)
    expected = chance + 0.25 * (1 - chance) * np.mean(
        found.sizes[found.codes[probes]] > 1
    )
    error = np.sqrt(expected * (1 - expected) / len(probes))
    return np.mean(found.codes[others] == found.codes[probes]) >= expected - 1.5 * error
