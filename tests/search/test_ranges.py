"""Ranges found from the data."""

import numpy as np
import pytest
from common import X, y
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import skclustereval as sce
from skclustereval import KSelector


class Communities:
    def __init__(self, resolution=1.0):
        self.resolution = resolution

    def fit_predict(self, X):
        return cluster.AgglomerativeClustering(
            1 + int(10 * self.resolution)
        ).fit_predict(X)


CLUSTERERS = [
    (cluster.DBSCAN(), "eps"),
    (cluster.DBSCAN(metric="sqeuclidean"), "eps"),
    (cluster.HDBSCAN(copy=True), "min_cluster_size"),
    (cluster.OPTICS(), "min_cluster_size"),
    (cluster.OPTICS(cluster_method="dbscan"), "eps"),
    (cluster.MeanShift(bin_seeding=True), "bandwidth"),
    (cluster.AffinityPropagation(damping=0.9), "preference"),
    (cluster.Birch(n_clusters=None), "threshold"),
    (cluster.AgglomerativeClustering(None, distance_threshold=1), "distance_threshold"),
    (
        cluster.AgglomerativeClustering(None, distance_threshold=1, linkage="average"),
        "distance_threshold",
    ),
    (Communities(), "resolution"),
]


@pytest.mark.parametrize(("estimator", "name"), CLUSTERERS)
@pytest.mark.parametrize("factor", [1e-4, 1e5])
@pytest.mark.filterwarnings("error:The choice")
@pytest.mark.slow
def test_no_range_is_needed_at_any_scale(estimator, name, factor):
    selector = KSelector(estimator, random_state=0).fit(X * factor)
    assert list(selector.best_params_) == [name]
    assert adjusted_rand_score(y, selector.labels_) > 0.95


@pytest.mark.filterwarnings("error")
def test_no_warning_on_a_tie_or_for_a_segmentation():
    KSelector(cluster.DBSCAN(), param_range=[3, 3.5, 4]).fit(X)
    uniform = np.random.default_rng(0).uniform(size=(300, 2))
    assert KSelector(param_range=[3, 4], random_state=0).fit(uniform).n_clusters_ == 4


def test_k_distances_tell_the_core_rows():
    selector = KSelector(cluster.DBSCAN(), param_range=[0.8]).fit(X)
    shown = sce.KDistanceDisplay.from_estimator(selector, X)
    expected = NearestNeighbors().fit(X).kneighbors(X)[0][:, -1]
    np.testing.assert_allclose(shown.line_.get_ydata(), np.sort(expected))
    assert shown.eps_line_.get_ydata()[0] == 0.8
    weights = 1 + np.arange(90) % 3
    model = cluster.DBSCAN(0.6).fit(X, sample_weight=weights)
    shown = sce.KDistanceDisplay.from_estimator(model, X, sample_weight=weights)
    assert np.sum(shown.distances <= 0.6) == len(model.core_sample_indices_)
    with pytest.raises(ValueError, match="needs DBSCAN"):
        sce.KDistanceDisplay.from_estimator(cluster.KMeans().fit(X), X)


@pytest.mark.slow
def test_bumps_within_clusters_do_not_make_the_smallest_size_win():
    """Chains of clumps, far from each other, are what UMAP makes of topics."""
    rng = np.random.default_rng(0)
    clumps = rng.normal(size=(5, 12, 2)).cumsum(axis=1) + 30 * rng.normal(
        size=(5, 1, 2)
    )
    X = rng.normal(clumps.reshape(-1, 2).repeat(30, axis=0), 0.2)
    y, model = np.arange(5).repeat(360), cluster.HDBSCAN(copy=True)
    assert adjusted_rand_score(y, sce.KSelector(model).fit_predict(X)) > 0.95
    fits = [cluster.KMeans(k, random_state=0).fit(X) for k in (5, 70)]
    assert sce.auto_scorer(fits[0], X) > sce.auto_scorer(fits[1], X)


TRIPLES = np.array([[0, 0], [10, 0], [0, 10], [2000, 0], [2010, 0], [2000, 10]])


class FineCommunities(Communities):
    def fit_predict(self, X):
        k = max(int(self.resolution / 2), 1)
        return cluster.AgglomerativeClustering(k).fit_predict(X)


@pytest.mark.slow
@pytest.mark.parametrize(
    "estimator, blobs",
    [
        (cluster.MeanShift(bin_seeding=True), {"centers": TRIPLES}),
        (cluster.Birch(n_clusters=None), {"centers": TRIPLES}),
        (cluster.AffinityPropagation(damping=0.9), {"centers": TRIPLES}),
        (FineCommunities(), {"centers": 6, "n_features": 8}),
    ],
)
def test_a_range_widens_until_it_holds_the_answer(estimator, blobs):
    rows, truth = make_blobs(300, random_state=0, **blobs)
    labels = KSelector(estimator, random_state=0).fit_predict(rows)
    assert adjusted_rand_score(truth, labels) > 0.95


@pytest.mark.slow
def test_no_eps_joins_most_pairs_of_many_rows():
    rows, _ = make_blobs(20_000, centers=TRIPLES[:3], random_state=0)
    selector = KSelector(cluster.DBSCAN()).fit(rows)
    largest = selector.results_["param_value"].max()
    search = NearestNeighbors(radius=largest).fit(rows)
    n_neighbors = [len(own) for own in search.radius_neighbors(rows[:200])[1]]
    assert selector.n_clusters_ == 3
    assert np.mean(n_neighbors) * len(rows) < 3e7


def test_the_resolution_of_our_own_communities():
    selector = KSelector(sce.SampleCut(method="louvain"), random_state=0).fit(X)
    assert list(selector.best_params_) == ["resolution"]
    assert adjusted_rand_score(y, selector.labels_) == 1


@pytest.mark.slow
def test_a_threshold_is_found_where_all_distances_are_alike():
    rows, truth = make_blobs(300, 384, centers=4, center_box=(-1, 1), random_state=0)
    selector = KSelector(cluster.Birch(n_clusters=None), random_state=0).fit(rows)
    # At any threshold that parts these four, Birch leaves dozens of rows on their own.
    assert adjusted_rand_score(truth, selector.labels_) > 0.6
