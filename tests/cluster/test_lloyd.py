"""Our own Lloyd loop and Louvain's method, against independent values."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from skclustereval._cluster.communities import communities, connected_parts
from skclustereval._cluster.lloyd import Lloyd


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("outlier", [0, 1e7])
@pytest.mark.parametrize("k", [4, 40])
def test_lloyd_ends_where_scikit_learn_does(k, outlier, form):
    X, _ = make_blobs(500, 6, centers=5, cluster_std=3, random_state=0)
    X[0] += outlier
    weights = 1.0 + np.arange(500) % 3
    found = Lloyd(form(X), weights).run(X[:k], settled=0)
    expected = KMeans(k, init=X[:k], tol=0).fit(X, sample_weight=weights)
    np.testing.assert_array_equal(found.labels, expected.labels_)
    assert found.inertia == pytest.approx(expected.inertia_, rel=1e-4)


def test_a_center_without_rows_is_moved():
    X, _ = make_blobs(100, centers=3, random_state=0)
    found = Lloyd(X, np.ones(100)).run(np.array([X[0], X[1], [1e3, 1e3]]))
    assert len(set(found.labels)) == 3


@pytest.mark.parametrize("resolution, n_clusters", [(2, 30), (1, 15)])
def test_the_resolution_limit_on_a_ring_of_cliques(resolution, n_clusters):
    """Fortunato and Barthelemy show that at resolution 1 neighbouring cliques merge."""
    graph = np.kron(np.eye(30), 1 - np.eye(5))
    ends = 5 * np.arange(30)
    graph[ends, ends - 1] = graph[ends - 1, ends] = 1
    graph = sparse.csr_array(graph)
    labels = connected_parts(
        graph, communities(graph, resolution, np.random.default_rng(0))
    )
    assert (labels[ends] == labels.reshape(30, 5).T).all()
    assert labels.max() + 1 == pytest.approx(n_clusters, abs=0 if resolution > 1 else 4)
