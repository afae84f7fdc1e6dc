"""Every estimate from a sample against its exact value, on awkward data."""

import numpy as np
import pytest
from common import indices
from sklearn import metrics
from sklearn.datasets import make_blobs

import skclustereval as sce

CENTERS = np.array([[0, 0], [10, 0], [0, 10]])


def awkward(kind, n_rows=4000):
    rng = np.random.default_rng(0)
    shares = [0.9, 0.09, 0.01] if kind == "unequal sizes" else None
    y = rng.choice(3, n_rows, p=shares)
    offsets = rng.normal(size=(n_rows, 2))
    if kind == "heavy tails":
        offsets = rng.standard_t(1.5, size=(n_rows, 2))
    if kind == "unequal spreads":
        offsets *= np.array([0.1, 1, 6])[y, None]
    X = CENTERS[y] + offsets
    if kind == "outliers":
        X[:3] = [[999, 0], [0, -1e4], [50, 50]]
    if kind == "noise":
        X[:400] = rng.uniform(-20, 30, (400, 2))
        y[:400] = -1
    return X, y


KINDS = ["outliers", "heavy tails", "noise", "unequal sizes", "unequal spreads"]


@indices(lambda index: "sample_size" in index.parameters)
@pytest.mark.parametrize("kind", KINDS)
def test_samples_are_unbiased(index, kind):
    X, y = awkward(kind, 2000)
    exact = index.func(X, y)
    values = [index.func(X, y, sample_size=400, random_state=s) for s in range(10)]
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    assert abs(np.mean(values) - exact) <= 4 * error + 0.002 * max(abs(exact), 1)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_estimates_are_within_their_stated_error(kind, monkeypatch):
    monkeypatch.setattr("skclustereval._describe.evaluation.LARGE", 5000)
    X, y = awkward(kind, 7000)
    with pytest.warns(UserWarning, match="Estimated"):
        found = sce.evaluate_clustering(X, y)
    names = [key.removesuffix("_se") for key in found if key.endswith("_se")]
    assert len(names) == 6
    for name, exact in sce.evaluate_clustering(X, y, names).items():
        assert abs(found[name] - exact) <= 5 * found[f"{name}_se"] + 1e-9, name


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
@pytest.mark.parametrize("distance", [999, 1e5])
@pytest.mark.slow
def test_one_outlier_and_the_silhouette(metric, distance):
    X, y = make_blobs(10_000, centers=CENTERS, random_state=0)
    X[0] = [distance, 0]
    widths = sce.silhouette_samples(X, y, metric=metric)
    exact = np.bincount(y, widths) / np.bincount(y)
    found = sce.silhouette_score(X, y, metric=metric, sample_size=2000, random_state=0)
    assert found == pytest.approx(widths.mean(), abs=0.01)
    report = sce.ClusterReport.from_predictions(X, y, metric=metric)
    np.testing.assert_allclose(report.clusters["silhouette"], exact, atol=0.015)


def test_an_outlier_among_precomputed_distances():
    X, y = awkward("outliers", 2000)
    distances = metrics.pairwise_distances(X)
    found = sce.silhouette_score(
        distances, y, metric="precomputed", sample_size=100, random_state=0
    )
    assert found == pytest.approx(metrics.silhouette_score(X, y), abs=0.04)


def test_modularity_where_one_cluster_attracts_the_edges():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(1500, 30)), 2 * rng.normal(size=(1500, 30)) + 0.7])
    y = np.arange(3000) // 1500
    found = sce.modularity_score(X, y, sample_size=2999, random_state=0)
    assert found == pytest.approx(sce.modularity_score(X, y), abs=0.001)
    assert found == pytest.approx(0.048, abs=0.001)
