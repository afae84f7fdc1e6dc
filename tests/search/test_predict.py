"""Every winner labels new rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from common import X, y
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, MeanShift
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skclustereval import KSelector
from skclustereval._search.base import vote_of

NEW, TRUTH = make_blobs(
    60, centers=[[0, 0], [10, 0], [0, 10]], cluster_std=0.7, random_state=1
)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("last", [AgglomerativeClustering(), DBSCAN()], ids=repr)
def test_a_pipeline_labels_new_rows(last, form):
    for model in (
        make_pipeline(StandardScaler(), KSelector(last)),
        KSelector(make_pipeline(StandardScaler(), last)),
    ):
        labels = model.fit_predict(form(X))
        both = pickle.loads(pickle.dumps(model)).predict(form(np.vstack([X, NEW])))
        np.testing.assert_array_equal(both[:90], labels)
        assert adjusted_rand_score(np.r_[y, TRUTH], both) == 1


@pytest.mark.slow
def test_rings_go_by_neighbours_and_each_level_by_its_own():
    (data, _), (new, truth) = (
        make_circles(400, noise=0.03, factor=0.4, random_state=s) for s in (0, 1)
    )
    selector = KSelector(AgglomerativeClustering(linkage="single")).fit(data)
    assert adjusted_rand_score(truth, selector.predict(new)) == 1
    other = KSelector(AgglomerativeClustering()).fit(data).at_level(-1)
    np.testing.assert_array_equal(other.predict(data), other.labels_)


def test_far_rows_are_noise_only_where_the_clusterer_has_noise():
    far = [[60, 0], [-30, -30]]
    assert list(KSelector(DBSCAN()).fit(X).predict(far)) == [-1, -1]
    assert KSelector(AgglomerativeClustering()).fit(X).predict(far).min() >= 0
    hiding = KSelector(MeanShift(cluster_all=False), param_range=[2]).fit(X)
    assert hiding.labels_.min() == -1
    np.testing.assert_array_equal(hiding.predict(X), hiding.labels_)


def test_distances_to_the_fitted_rows():
    selector = KSelector(DBSCAN(metric="precomputed")).fit(cdist(X, X))
    labels = selector.predict(cdist(np.vstack([X, NEW, [90, 90]]), X))
    assert adjusted_rand_score(np.r_[y, TRUTH, -1], labels) == 1 and labels[-1] == -1
    with pytest.raises(ValueError, match="90"):
        selector.predict(NEW)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.slow
def test_a_bounded_sample_still_gives_the_fitted_rows_their_labels(form):
    data = np.random.default_rng(0).normal(size=(7000, 2))
    selector = KSelector(
        DBSCAN(), param_range=[0.06], criterion="calinski_harabasz"
    ).fit(form(data))
    assert len(vote_of(selector).index) <= 5000
    np.testing.assert_array_equal(selector.predict(data[::-1]), selector.labels_[::-1])
