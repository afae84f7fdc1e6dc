"""Values known from R, from scikit-learn and from theory."""

import tracemalloc

import numpy as np
import pandas as pd
import plain
import pytest
from common import X, close, y
from scipy import sparse
from sklearn import metrics as reference
from sklearn.datasets import load_iris, load_wine, make_blobs
from threadpoolctl import threadpool_limits

import skclustereval as sce

# The first six are from R's fpc 2.2.10 and cluster 2.1.4, the next from scikit-learn.
REFERENCE = [
    (sce.silhouette_score, {}, 0.503477440693, 0.200082978828),
    (sce.silhouette_score, {"metric": "manhattan"}, 0.513257934949, 0.210194689082),
    (sce.calinski_harabasz_score, {}, 487.330876375, 206.678116448),
    (sce.dunn_score, {}, 0.0584805321472, 0.00478451327035),
    (sce.point_biserial_score, {}, 0.680049595853, 0.42011208245),
    (sce.inertia_loss, {}, 89.2974, 5232632.36621),
    (sce.davies_bouldin_score, {}, 0.7513707095, 1.5154862522),
    (sce.magnitude_loss, {}, 100.3957424057, 23969.0754863490),
    (sce.projected_separation_score, {"cross_fit": False}, 4.2080226031, 1.4206482175),
    (
        sce.projected_separation_score,
        {"projection": "major_axis"},
        4.4745272328,
        1.4206492293,
    ),
    (sce.projected_spread_loss, {}, 0.2111585563, 141.5809870002),
]


@pytest.mark.parametrize(("func", "options", "iris", "wine"), REFERENCE)
def test_reference_values(func, options, iris, wine):
    assert func(*load_iris(return_X_y=True), **options) == close(iris)
    assert func(*load_wine(return_X_y=True), **options) == close(wine)


@pytest.mark.parametrize(
    "metric",
    [
        "euclidean",
        "l1",
        "cosine",
        "sqeuclidean",
        "correlation",
        "chebyshev",
        "seuclidean",
        "mahalanobis",
        "braycurtis",
        "hamming",
        "jaccard",
        "dice",
        "nan_euclidean",
    ],
)
@pytest.mark.filterwarnings("ignore:Data was converted")
def test_silhouette_samples_match_scikit_learn(metric):
    data, labels = make_blobs(
        900, n_features=12, centers=4, cluster_std=4, random_state=0
    )
    data = np.maximum(data.round(1), 0) + np.eye(12)[0]
    expected = reference.silhouette_samples(data, labels, metric=metric)
    np.testing.assert_allclose(
        sce.silhouette_samples(data, labels, metric=metric), expected, atol=1e-8
    )


def test_reference_values_from_other_r_packages():
    # clusterCrit 1.3.0, clValid 0.7 and clv 0.3.2.5. Wine has no tied neighbours.
    values = sce.evaluate_clustering(*load_wine(return_X_y=True))
    assert values["c_index"] == close(0.176323804864)
    assert values["pbm"] == close(147945.373142)
    assert values["connectivity"] == close(157.520634921)
    assert values["s_dbw"] == close(0.2892902016 + 0.6861576355)


def test_distance_settings_and_callables():
    expected = reference.silhouette_score(X, y, metric="minkowski", p=3)
    assert sce.silhouette_score(
        X, y, metric="minkowski", metric_params={"p": 3}
    ) == close(expected)
    expected = reference.silhouette_score(X / 20, y, metric="haversine")
    assert sce.silhouette_score(X / 20, y, metric="haversine") == close(expected)
    for func in (sce.silhouette_score, sce.magnitude_loss, sce.dbcv_score):
        value = func(X, y, metric=lambda a, b: np.abs(a - b).sum())
        assert value == close(func(X, y, metric="manhattan"))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_empty_documents_under_cosine_follow_scikit_learn(form):
    data = np.pad(X, [(0, 0), (0, 300)])
    data[::9] = 0
    expected = reference.silhouette_score(data, y, metric="cosine")
    assert sce.silhouette_score(form(data), y, metric="cosine") == close(expected)
    scanned = sce.evaluate_clustering(
        form(data), y, ["silhouette", "point_biserial"], metric="cosine"
    )
    assert scanned["silhouette"] == close(expected)


@pytest.mark.parametrize("spread", [5, 0.05])
def test_wide_float32_silhouette(spread):
    data, labels = make_blobs(
        2100, n_features=130, centers=5, cluster_std=spread, random_state=0
    )
    data, labels = (
        data.astype("f4") + 100,
        np.where(labels == 0, np.arange(2100) % 2 + 5, labels),
    )
    expected = reference.silhouette_score(data.astype("f8") - 100, labels)
    assert sce.silhouette_score(data, labels) == pytest.approx(expected, abs=1e-6)


def test_results_do_not_depend_on_threads():
    data, labels = make_blobs(2000, n_features=150, random_state=0)
    names = ["silhouette", "dunn", "calinski_harabasz", "projected_separation"]
    with threadpool_limits(1):
        serial = sce.evaluate_clustering(data, labels, names)
    assert sce.evaluate_clustering(data, labels, names) == pytest.approx(
        serial, rel=1e-14
    )


def two_clusters(stds, apart):
    corners = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) * stds
    return np.vstack([corners, corners + np.array([apart, 0])]), np.repeat([0, 1], 4)


def test_separation_counts_only_width_along_the_axis():
    assert sce.projected_separation_score(
        *two_clusters([1, 4], 25), cross_fit=False
    ) == close(25)
    assert sce.projected_separation_score(
        *two_clusters([4, 1], 25), cross_fit=False
    ) == close(6.25)
    data, labels = (a.repeat(2, axis=0) for a in two_clusters([1, 1], 6))
    assert sce.qiu_joe_score(data, labels) == pytest.approx(0.21, abs=0.005)


def test_separation_averages():
    data, labels = load_wine(return_X_y=True)
    matrix = sce.projected_separation_matrix(data, labels)
    np.testing.assert_array_equal(matrix, matrix.T)
    worst = np.sort(matrix)[:, 1]
    assert sce.projected_separation_score(data, labels, average="min") == close(
        worst.min()
    )
    assert sce.projected_separation_score(data, labels, average="macro") == close(
        worst.mean()
    )
    spreads = [
        sce.projected_spread_loss(data, labels, average=a) for a in ("min", "macro")
    ]
    assert spreads[0] > spreads[1]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_major_axis_of_wide_data(form):
    data, labels = load_iris(return_X_y=True)
    wide = form(np.pad(data, [(0, 0), (0, 300)]))
    value = sce.projected_separation_score(wide, labels, projection="major_axis")
    assert value == close(4.4745272328)


def test_given_centers():
    centers = np.array([[0, 0], [10, 0], [0, 10], [99, 99]])
    expected = np.linalg.norm(X - centers[y], axis=1).sum()
    assert sce.magnitude_loss(X, y, centers=centers) == close(expected)
    assert sce.magnitude_loss(
        X, np.array(list("abc"))[y], centers=centers[:3]
    ) == close(expected)
    assert sce.inertia_loss(X, y, centers=centers) == close(
        ((X - centers[y]) ** 2).sum()
    )
    with pytest.raises(ValueError, match="centers must have shape"):
        sce.magnitude_loss(X, y, centers=centers[:2])


def test_silhouette_per_cluster_average():
    data, labels = load_wine(return_X_y=True)
    means = pd.Series(reference.silhouette_samples(data, labels)).groupby(labels).mean()
    assert sce.silhouette_score(data, labels, average="macro") == close(means.mean())
    np.testing.assert_allclose(sce.cluster_summary(data, labels)["silhouette"], means)


def test_sample_keeps_a_tiny_cluster():
    data, labels = make_blobs([100_000, 12], centers=[[0, 0], [6, 0]], random_state=0)
    for average in ("weighted", "macro"):
        options = {"metric": "manhattan", "average": average}
        sampled = sce.silhouette_score(
            data, labels, sample_size=1000, random_state=0, **options
        )
        assert sampled == pytest.approx(
            sce.silhouette_score(data, labels, **options), abs=0.02
        )


@pytest.mark.slow
def test_c_index_takes_many_rows_in_little_memory():
    data, labels = make_blobs(10_001, cluster_std=2, random_state=0)
    tracemalloc.start()
    exact = sce.c_index_loss(data, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6  # the distances alone are 400 MB
    assert sce.c_index_loss(data[:1500], labels[:1500]) == close(
        plain.c_index(data[:1500], labels[:1500])
    )
    sampled = sce.c_index_loss(data, labels, sample_size=1500, random_state=0)
    assert sampled == pytest.approx(exact, abs=0.02)


def test_cluster_summary():
    data, labels = make_blobs(
        [40, 80, 60, 50],
        centers=[[0, 0], [9, 0], [0, 50], [50, 50]],
        cluster_std=[1, 1, 1, 4],
        random_state=0,
    )
    table = pd.DataFrame(sce.cluster_summary(data, np.array(list("abcd"))[labels]))
    assert list(table["label"]) == list("abcd")
    assert list(table["cardinality"]) == [40, 80, 60, 50]
    assert list(table["nearest_cluster"]) == list("badc")
    assert list(table["anomalous"]) == [False, False, False, True]
    assert table["magnitude"].sum() == close(plain.magnitude(data, labels))
    separation = np.average(table["separation"], weights=table["cardinality"])
    assert separation == close(plain.projected_separation(data, labels))


@pytest.mark.parametrize(("label", "rows"), [(0, 1), (-1, 0)])
def test_summary_without_clusters_to_compare(label, rows):
    table = pd.DataFrame(sce.cluster_summary(X, np.full(90, label)))
    assert len(table) == rows and table["separation"].isna().all()


def test_evaluate_equals_the_functions():
    labels = np.where(np.arange(90) < 5, -1, y)
    values = sce.evaluate_clustering(X, labels, metric="manhattan", average="macro")
    assert list(values) == sce.get_metric_names()
    assert values["dunn"] == close(sce.dunn_score(X, labels, metric="manhattan"))
    assert values["qiu_joe"] == close(sce.qiu_joe_score(X, labels, average="macro"))
    assert values["inertia"] == close(sce.inertia_loss(X, labels))
    with pytest.raises(ValueError, match="These indices take it"):
        sce.evaluate_clustering(X, y, ["dunn"], average="macro")


def test_dbcv_is_the_mean_of_its_clusters():
    data, labels = load_wine(return_X_y=True)
    mean = np.average(sce.dbcv_clusters(data, labels), weights=np.bincount(labels))
    assert mean == close(plain.dbcv(data, labels))


def test_hopkins():
    uniform = np.random.default_rng(0).uniform(size=(5000, 2))
    assert sce.hopkins_score(uniform, random_state=0) == pytest.approx(0.5, abs=0.05)
    value = sce.hopkins_score(X, random_state=0)
    assert value > 0.7
    assert sce.hopkins_score(sparse.csr_array(X * 1e200), random_state=0) == close(
        value
    )
    wide = make_blobs(200, n_features=1000, random_state=0)[0]
    assert sce.hopkins_score(wide, random_state=0) > 0.75
    assert sce.hopkins_score(wide, exponent=1000, random_state=0) == close(1)


def test_sample_keeps_heavy_rows():
    data, labels = make_blobs(2000, centers=[[0, 0], [6, 0]], random_state=0)
    weights = np.ones(2000)
    weights[np.argsort(np.abs(data[:, 0] - 3))[:4]] = 1000
    sampled = sce.silhouette_score(
        data, labels, sample_weight=weights, sample_size=200, random_state=0
    )
    assert sampled == pytest.approx(
        sce.silhouette_score(data, labels, sample_weight=weights), abs=0.05
    )


@pytest.mark.parametrize(
    ("factor", "options"),
    [
        ([1e8, 1], {"metric": "mahalanobis"}),
        (1e200, {"metric": "minkowski", "metric_params": {"p": 3}}),
    ],
)
def test_units_do_not_matter_to_other_metrics(factor, options):
    assert sce.silhouette_score(X * factor, y, **options) == close(
        sce.silhouette_score(X, y, **options)
    )


def test_modularity_of_a_given_graph():
    # Two triangles and a bridge: 2 (3/7 - 1/4).
    ends = [0, 0, 1, 3, 3, 4, 2], [1, 2, 2, 4, 5, 5, 3]
    graph, labels = sparse.coo_array((np.ones(7), ends), (6, 6)), np.repeat([0, 1], 3)
    for given in (graph, graph + graph.T):
        assert sce.modularity_score(given, labels, metric="precomputed") == close(
            5 / 14
        )
    graph = sparse.random_array((6, 6), density=0.7, random_state=0)
    expected = plain.graph_modularity((graph + graph.T).toarray(), labels)
    assert sce.modularity_score(graph, labels, metric="precomputed") == close(expected)
    with pytest.raises(ValueError, match="negative"):
        sce.modularity_score(-graph, labels, metric="precomputed")


def test_a_loop_counts_twice_in_a_degree():
    path = sparse.csr_array(np.eye(4, k=1) + np.eye(4, k=-1) + np.diag([1, 0, 0, 1]))
    found = sce.modularity_score(path, [0, 0, 1, 1], metric="precomputed")
    assert found == pytest.approx(0.3)  # as igraph and networkx give
