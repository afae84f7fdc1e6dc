"""The probabilities and the p-values of single rows."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import make_blobs, make_moons
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

from skclustereval import ClusterSearch, KSelector, TableEncoder

CENTERS = np.array([[0, 0, 0], [9, 0, 0], [0, 9, 0]]) + 3
X, y = make_blobs(400, centers=CENTERS, random_state=0)
TABLE = pd.DataFrame(X).add_prefix("x").assign(kind=np.array(list("abc"))[y])


@pytest.mark.parametrize(
    "search, rows",
    [
        (KSelector(), X),
        (KSelector(), X.astype("f4") + 1e4),
        (KSelector(), sparse.csr_array(np.c_[X, np.zeros((400, 5000))])),
        (KSelector(metric="cosine"), X),
        (KSelector(metric="gower"), TABLE),
        (KSelector(metric="precomputed"), cdist(X, X)),
        (KSelector(GaussianMixture()), X),
        (KSelector(make_pipeline(TableEncoder(), AgglomerativeClustering())), TABLE),
        (KSelector(cluster_range=(1, 1)), X),
        (ClusterSearch(), make_moons(400, noise=0.05, random_state=0)[0]),
    ],
)
def test_the_most_probable_cluster_is_the_predicted_one(search, rows):
    probabilities = search.set_params(random_state=0).fit(rows).predict_proba(rows)
    assert probabilities.shape == (400, search.n_clusters_)
    assert_allclose(probabilities.sum(axis=1), 1)
    labels = search.cluster_labels_[probabilities.argmax(axis=1)]
    assert_array_equal(labels, search.predict(rows))
    assert probabilities.max(axis=1).mean() > 0.9
    p_values = search.score_samples(rows)
    assert 0 < p_values.min() < 0.1 < 0.9 < p_values.max() <= 1


@pytest.mark.parametrize("n_features", [2, 30])
def test_probabilities_of_a_normal_mixture(n_features):
    centers = np.zeros((3, n_features))
    centers[1, 0] = centers[2, 1] = 4
    sizes = np.array([900, 600, 300])
    rows, _ = make_blobs(sizes, centers=centers, random_state=0)
    selector = KSelector(cluster_range=(3, 3), random_state=0).fit(rows)
    true = softmax(np.log(sizes) - cdist(rows, centers, "sqeuclidean") / 2, axis=1)
    found = selector.predict_proba(rows)[:, selector.predict(centers)]
    assert np.quantile(np.abs(found - true), 0.95) < 0.05


def test_noise_rows_get_their_likeliest_cluster():
    selector = KSelector(DBSCAN(), random_state=0).fit(X)
    far = CENTERS + np.array([0, 0, 30])
    assert (selector.predict(far) == -1).all()
    likeliest = selector.cluster_labels_[selector.predict_proba(far).argmax(axis=1)]
    assert_array_equal(likeliest, selector.predict(CENTERS))


@pytest.mark.parametrize("shape", [(600, 2), (600, 100), (6000, 10)])
def test_p_values_are_calibrated(shape):
    rows, truth = make_blobs(shape[0] + 4000, shape[1], centers=4, random_state=1)
    fitted, new = rows[: shape[0]], rows[shape[0] :]
    is_known = truth[: shape[0]] > 0
    selector = KSelector(random_state=0).fit(fitted[is_known])
    p_values = selector.score_samples(new)
    ordinary = p_values[truth[shape[0] :] > 0]
    assert 0.025 < np.mean(ordinary < 0.05) < 0.075
    assert 0.44 < np.mean(ordinary < 0.5) < 0.56
    assert np.median(p_values[truth[shape[0] :] == 0]) < 0.01


def test_a_kmeans_selector_holds_no_row():
    selector = KSelector(random_state=0).fit(X)
    stored = pickle.dumps(selector)
    assert not any(row.tobytes() in stored for row in X)
    prototypes = selector._kept.summary.prototypes
    assert prototypes.distances(X).min() > 1e-9


def test_dask_data_gives_the_same_lazily():
    lazy = da.from_array(X, chunks=(150, 3))
    selector = KSelector(random_state=0).fit(lazy)
    for method in (selector.predict_proba, selector.score_samples):
        found = method(lazy)
        assert found.shape == method(X).shape
        assert_allclose(found.compute(), method(X))
    assert selector.predict_proba(X).max(axis=1).mean() > 0.99


def test_other_columns_are_refused():
    selector = KSelector(random_state=0).fit(X)
    with pytest.raises(ValueError, match="expecting 3 features"):
        selector.score_samples(X[:, :2])


def test_read_only_sparse_rows():
    rows = sparse.csr_array(X)
    selector = KSelector(random_state=0).fit(rows)
    rows.data.flags.writeable = False
    assert_array_equal(selector.predict(rows), selector.labels_)
