"""Where a plausible formula gives a wrong answer."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from common import X, close, indices, y
from scipy import sparse
from sklearn.cluster import SpectralClustering
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics.pairwise import haversine_distances
from sklearn.neighbors import kneighbors_graph

import skclustereval as sce

rng = np.random.default_rng
NOISE, ALTERNATING = rng(0).normal(size=(100, 1000)), np.arange(100) % 2


def test_dbcv_squares_distances_and_takes_singletons_for_noise():
    # Two rows 1 apart are 3 from two others: (9 - 1) / 9.
    data, labels = np.array([[0], [1], [4], [5], [2.5]]), np.array([0, 0, 1, 1, 2])
    assert sce.dbcv_score(data[:4], labels[:4]) == close(8 / 9)
    assert sce.dbcv_score(data[:4], labels[:4], metric="sqeuclidean") == close(8 / 9)
    assert sce.dbcv_score(data, labels) == close(8 / 9 * 4 / 5)
    assert sce.dbcv_score(data, labels, noise="ignore") == close(8 / 9)


def test_s_dbw_without_density():
    with pytest.warns(UndefinedMetricWarning, match="no row near"):
        assert np.isnan(sce.s_dbw_loss(*make_blobs(600, 30, centers=4, random_state=0)))


@pytest.mark.parametrize(
    "labels", [ALTERNATING, np.arange(100) % 10 == 0, np.arange(100) % 5]
)
def test_random_labels_of_wide_data_have_no_gap(labels):
    assert sce.projected_separation_score(NOISE, labels) < 1
    assert sce.projected_separation_score(NOISE, labels, cross_fit=False) > 4
    assert sce.cluster_summary(NOISE, labels)["separation"].max() < 1
    assert sce.qiu_joe_score(NOISE, labels) < -0.5


def test_the_display_is_cross_fitted_too():
    shown = sce.SeparationDisplay.from_predictions(NOISE, ALTERNATING, pair=(0, 1))
    assert shown.separation[0, 1] < 1 and shown.counts.min(axis=0).sum() > 25


def test_cross_fitting_keeps_real_gaps():
    data, labels = load_iris(return_X_y=True)
    assert sce.projected_separation_score(data, labels) == close(4.208, rel=0.02)
    shifted = NOISE + 20 * np.outer(ALTERNATING, np.eye(1000)[0])
    assert 16 < sce.projected_separation_score(shifted, ALTERNATING) < 22


def test_qiu_joe_finds_a_slanted_gap():
    labels = np.arange(2000) % 2
    data = rng(0).normal(0, [10, 0.3], (2000, 2)) + np.outer(labels, [12, 5])
    # With equal covariances the best direction gives the Mahalanobis distance.
    apart = np.hypot(12 / 10, 5 / 0.3)
    assert sce.qiu_joe_score(data, labels) == close(
        (apart - 3.92) / (apart + 3.92), 0.02
    )


@pytest.mark.parametrize("seed", range(5))
def test_hopkins_of_uniform_data(seed):
    for data in (rng(seed).random((300, 50)), rng(seed).integers(1, 6, (500, 4))):
        assert sce.hopkins_score(data, random_state=seed) == pytest.approx(
            0.5, abs=0.05
        )


def test_missing_values_in_disguise():
    mask, dates = np.arange(90) == 3, np.datetime64("2020-01-01") + y
    gaps = np.where(mask, np.datetime64("NaT"), dates)
    for arguments, options in [
        ((np.ma.array(X, mask=np.c_[mask, mask]), y), {}),
        ((X, np.ma.array(y, mask=mask)), {}),
        ((X, y), {"sample_weight": np.ma.array(y + 1, mask=mask)}),
        ((gaps[:, None], y), {}),
        ((pd.DataFrame({"day": gaps}), y), {}),
        ((X, gaps), {}),
        ((X, pd.Series(gaps)), {}),
    ]:
        with pytest.raises(ValueError, match=r"masked|missing|dates"):
            sce.silhouette_score(*arguments, **options)
    assert sce.silhouette_score(np.ma.array(X), dates) == close(
        sce.silhouette_score(X, y)
    )
    with pytest.raises(ValueError, match="masked"):
        sce.KSelector().fit(np.ma.array(X, mask=np.c_[mask, mask]))


@pytest.mark.parametrize("symmetric", [False, True])
def test_a_dense_neighbor_graph_is_no_distance_matrix(symmetric):
    graph = kneighbors_graph(X, 10, mode="distance").toarray()
    graph = np.maximum(graph, graph.T) if symmetric else graph
    with pytest.raises(ValueError, match="neighbour graph"):
        sce.silhouette_score(graph, y, metric="precomputed")
    assert sce.silhouette_score(1.0 * (y[:, None] != y), y, metric="precomputed") == 1


def test_haversine():
    degrees = X + np.array([20, 0])
    with pytest.raises(ValueError, match="radians"):
        sce.silhouette_score(degrees, y, metric="haversine")
    here, across = np.radians(degrees), np.radians(degrees)
    across[:, 1] = (across[:, 1] + 2 * np.pi) % (2 * np.pi) - np.pi
    values = [sce.evaluate_clustering(p, y, metric="haversine") for p in (here, across)]
    assert values[1] == pytest.approx(values[0])
    pole = np.c_[np.full(8, 1.5), np.arange(8) * np.pi / 4]
    expected = haversine_distances(pole, [[np.pi / 2, 0]]).sum()
    assert sce.magnitude_loss(pole, [0] * 8, metric="haversine") == close(expected)


@indices()
@pytest.mark.parametrize("far", [1e9, 1.7e308])
def test_absent_rows_have_no_effect(index, far):
    data = np.vstack([[far, far], X])
    distances = [{}, {"metric": "seuclidean"}, {"metric": "mahalanobis"}]
    for options in distances[: 3 if "metric" in index.parameters else 1]:
        expected = close(index.func(X, y, **options))
        assert index.func(data, np.r_[-1, y], noise="ignore", **options) == expected
        weights = np.r_[0, np.ones(90)]
        assert (
            index.func(data, np.r_[0, y], sample_weight=weights, **options) == expected
        )


def test_a_far_noise_row_costs_only_its_share():
    value = sce.silhouette_score(np.vstack([[1e308, 0], X]), np.r_[-1, y])
    assert value == close((90 * sce.silhouette_score(X, y) - 1) / 91)


@pytest.mark.parametrize("base", [2**63, 2**70])
def test_huge_integer_labels(base):
    labels = [-1, *(base + int(label) for label in y[1:])]
    assert sce.silhouette_score(X, labels) == close(
        sce.silhouette_score(X, np.r_[-1, y[1:]])
    )


def test_ordered_categories_keep_their_order():
    names = ["low", "mid", "high"]
    values = [names[label] for label in y]
    expected = sce.cluster_summary(X, y)["magnitude"]
    for labels in (
        pd.Categorical(values, names, ordered=True),
        pl.Series(values, dtype=pl.Enum(names)),
    ):
        summary = sce.cluster_summary(X, labels)
        assert list(summary["label"]) == names
        np.testing.assert_allclose(summary["magnitude"], expected)
        assert list(sce.CardinalityDisplay.from_predictions(labels).labels) == names


def test_empty_columns_take_no_memory():
    data, labels = make_blobs(600, 4, centers=20, random_state=0)
    wide = sparse.hstack([sparse.csr_array((600, 2**22)), data]).tocsr()
    names = [
        "calinski_harabasz",
        "davies_bouldin",
        "projected_separation",
        "qiu_joe",
        "magnitude",
    ]
    tracemalloc.start()
    values = sce.evaluate_clustering(wide, labels, names)
    sce.ClusterProfileDisplay.from_predictions(wide, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert values == pytest.approx(sce.evaluate_clustering(data, labels, names))
    assert peak < 1e8


def test_centres_may_use_columns_that_the_rows_do_not():
    wide, centers = np.pad(X, [(0, 0), (0, 2000)]), np.eye(3, 2002, 1500)
    assert sce.inertia_loss(sparse.csr_array(wide), y, centers=centers) == close(
        (X**2).sum() + 90
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.slow
def test_more_clusters_than_can_be_paired():
    data, labels = np.arange(10_200.0)[:, None] ** 1.1, np.arange(10_200) // 2
    summary = sce.cluster_summary(data, labels)
    assert (
        np.isfinite(summary["silhouette"]).all()
        and np.isnan(summary["separation"]).all()
    )
    values = sce.evaluate_clustering(data, labels)
    assert "qiu_joe" not in values and values["silhouette"] == close(
        summary["silhouette"].mean()
    )


def test_hopkins_of_repeated_rows():
    data = rng(0).random((300, 3)).repeat(2, axis=0)
    assert sce.hopkins_score(data, random_state=0) == pytest.approx(0.5, abs=0.05)


@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
def test_a_graph_through_every_entry_point():
    graph = kneighbors_graph(X, 10)
    graph, model = graph + graph.T, SpectralClustering(3, affinity="precomputed")
    scorer = sce.make_cluster_scorer("modularity", metric="precomputed")
    values = sce.evaluate_clustering(graph, y, ["modularity"], metric="precomputed")
    selector = sce.KSelector(model, criterion=scorer, random_state=0).fit(graph)
    found = [
        values["modularity"],
        scorer(model.fit(graph), graph),
        selector.best_score_,
    ]
    assert found == pytest.approx([2 / 3] * 3)
