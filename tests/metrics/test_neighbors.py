"""Searches that skip rows still find what comparing all pairs does."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.neighbors import NearestNeighbors

from skclustereval._data.dataset import Dataset
from skclustereval._distance.cells import Cells
from skclustereval._distance.neighbors import nearest_others

X = make_blobs(8400, n_features=12, centers=6, cluster_std=2, random_state=0)[0]


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
@pytest.mark.parametrize(
    "rows",
    [
        X,
        X[:, :1] * np.ones(12) + X / 50,
        X[np.arange(8400) % 9],
        np.r_[X, 1e3 * X[:3], 0 * X[:1]],
    ],
    ids=["blobs", "a line", "copies", "far rows"],
)
@pytest.mark.slow
def test_nearest_rows(rows, metric):
    expected = NearestNeighbors(n_neighbors=7, metric=metric).fit(rows).kneighbors()[0]
    found = nearest_others(Dataset(rows, None, metric).kernel, 7)[0]
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-6)


def test_cells_of_other_clusters_are_skipped():
    cells = Cells(X)
    own = X[cells.members[0]]
    assert len(cells.within(own, 0, np.full(len(own), 6))) < len(X) / 2
