"""Many clusters, many rows, and the search from coarse to fine."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score as ari

import skclustereval as sce


def many(n_rows, sizes, spread=0.5, n_groups=0, n_columns=64):
    rng = np.random.default_rng(0)
    y = rng.choice(len(sizes), n_rows, p=sizes / np.sum(sizes))
    centers = rng.normal(size=(len(sizes), n_columns))
    if n_groups:
        groups = rng.normal(size=(n_groups, n_columns))
        centers = 0.7 * centers + groups[np.arange(len(sizes)) % n_groups]
    return np.float32(centers[y] + spread * rng.normal(size=(n_rows, n_columns))), y


@pytest.mark.parametrize(
    "settings",
    [
        {"n_rows": 12_000, "sizes": np.linspace(1, 5, 250)},
        {"n_rows": 30_000, "sizes": np.linspace(1, 5, 300), "spread": 1},
        {"n_rows": 30_000, "sizes": 1 / np.arange(1, 121)},
        {"n_rows": 60_000, "sizes": np.r_[np.full(100, 50), np.ones(20)]},
    ],
    ids=["plain", "wide", "a few huge", "rare"],
)
@pytest.mark.slow
def test_hundreds_of_clusters(settings):
    X, y = many(**settings)
    selector = sce.KSelector(random_state=0).fit(X)
    assert selector.n_clusters_ == pytest.approx(len(set(y)), abs=1)
    assert ari(y, selector.labels_) > 0.995
    assert len(selector.candidate_labels_) < 5
    np.testing.assert_array_equal(selector.predict(X), selector.labels_)
    inertia = sce.inertia_loss(X, selector.labels_)
    assert selector.best_estimator_.inertia_ == pytest.approx(inertia, rel=1e-3)


@pytest.mark.slow
def test_groups_of_clusters_are_a_level():
    X, y = many(20_000, np.linspace(1, 5, 200), 0.4, n_groups=10)
    selector = sce.KSelector(random_state=0).fit(X)
    assert ari(y, selector.labels_) == 1
    assert ari(y % 10, selector.at_level(1).labels_) == 1


@pytest.mark.slow
def test_a_large_cloud_is_not_many_clusters():
    cloud = np.random.default_rng(0).normal(size=(21_000, 8))
    selector = sce.KSelector(random_state=0).fit(cloud)
    assert (selector.n_clusters_, selector.structure_) == (1, "none")


@pytest.mark.slow
def test_an_own_clusterer_is_searched_from_coarse_to_fine():
    X, y = many(2500, np.ones(210), 0.3)
    selector = sce.KSelector(AgglomerativeClustering()).fit(X)
    assert ari(y, selector.labels_) > 0.99
    assert len(selector.candidate_labels_) < 60


@pytest.mark.slow
def test_a_sampled_search_ends_on_all_rows():
    X, y = make_blobs(30_000, n_features=6, centers=5, random_state=0)
    weights = np.where(y == 4, 0, 1 + np.arange(len(y)) % 2)
    selector = sce.KSelector(random_state=0).fit(X, sample_weight=weights)
    assert selector.n_clusters_ == 4
    centers = selector.best_estimator_.cluster_centers_
    for c, center in enumerate(centers):
        mean = np.average(X, axis=0, weights=weights * (selector.labels_ == c))
        np.testing.assert_allclose(center, mean, atol=1e-9)
    counts = [len(set(labels[y < 4])) for labels in selector.candidate_labels_]
    np.testing.assert_array_equal(counts, selector.results_["n_clusters"])


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
@pytest.mark.slow
def test_the_sampled_silhouette_is_unbiased(metric):
    X, y = many(4000, np.ones(100), 1.5, n_columns=16)
    values = [
        sce.silhouette_score(X, y, metric=metric, sample_size=400, random_state=seed)
        for seed in range(10)
    ]
    exact = metrics.silhouette_score(X, y, metric=metric)
    assert np.mean(values) == pytest.approx(exact, abs=0.004)


@pytest.mark.slow
def test_large_data_gets_estimates_with_errors(monkeypatch):
    monkeypatch.setattr("skclustereval._describe.evaluation.LARGE", 5000)
    X, y = make_blobs(6000, n_features=3, centers=4, cluster_std=3, random_state=0)
    with pytest.warns(UserWarning, match="Estimated.*silhouette.*Left out.*dunn"):
        found = sce.evaluate_clustering(X, y)
    names = [key.removesuffix("_se") for key in found if key.endswith("_se")]
    assert {"silhouette", "c_index", "connectivity", "modularity"} <= set(names)
    for name, exact in sce.evaluate_clustering(X, y, names).items():
        assert 0 < found[f"{name}_se"] < 0.1 * exact
        assert abs(found[name] - exact) < 5 * found[f"{name}_se"]


def test_verbose_shows_each_candidate_and_long_passes(capsys, monkeypatch):
    X, y = make_blobs(3000, n_features=5, centers=3, random_state=0)
    sce.KSelector(verbose=1, random_state=0).fit(X)
    lines = capsys.readouterr().out.splitlines()
    (line,) = (line for line in lines if "n_clusters=5: 5 clusters, score" in line)
    assert line.endswith("best so far n_clusters=3")
    monkeypatch.setattr("skclustereval._utils.threads.REPORT_SECONDS", 0)
    sce.evaluate_clustering(X, y, "silhouette", verbose=1)
    assert "pass over the rows: 100%" in capsys.readouterr().out


@pytest.mark.slow
def test_a_far_row_outside_the_sample_moves_no_center():
    X, y = make_blobs(60_000, n_features=4, centers=5, random_state=3)
    X[-1, 0] = 1e7
    assert ari(y, sce.KSelector(random_state=0).fit_predict(X)) > 0.99


@pytest.mark.slow
def test_sizes_are_those_of_all_rows():
    X, _ = make_blobs(30_000, n_features=4, centers=5, random_state=3)
    assert sce.KSelector(min_cluster_size=5980, random_state=0).fit(X).n_clusters_ == 5


def test_many_clusters_that_are_all_too_small():
    X, _ = many(1500, np.ones(70), n_columns=32)
    with pytest.raises(ValueError, match="min_cluster_size"):
        sce.KSelector(min_cluster_size=2000, random_state=0).fit(X)


def test_sampled_modularity_of_many_clusters():
    X, y = many(4000, np.ones(100), 0.2, n_columns=16)
    found = sce.modularity_score(X, y, sample_size=50, random_state=0)
    assert found == pytest.approx(sce.modularity_score(X, y), abs=0.002)


@pytest.mark.slow
@pytest.mark.parametrize("size", [30, 60, 200])
def test_many_clusters_of_unequal_widths(size):
    widths = np.linspace(0.5, 2, 300)
    X, y = make_blobs(300 * size, 128, centers=300, cluster_std=widths, random_state=0)
    assert ari(y, sce.KSelector(random_state=0).fit_predict(X)) > 0.999


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_largest_of_many_clusters_stays_whole(seed):
    shares = 1 / np.arange(1, 101)
    sizes = (6000 * shares / shares.sum()).astype(int)
    X, y = make_blobs(sizes, 32, random_state=seed)
    assert ari(y, sce.KSelector(random_state=0).fit_predict(X)) > 0.99


@pytest.mark.slow
def test_many_clusters_that_overlap_get_the_ordinary_search():
    X, _ = many(3000, np.ones(80), 1.6)
    assert len(sce.KSelector(random_state=0).fit(X).candidate_labels_) > 10


@pytest.mark.slow
def test_unrelated_rows_are_no_separated_cluster():
    X, _ = many(2400, np.ones(80), 0.2, n_columns=128)
    X = np.vstack([X, np.random.default_rng(1).normal(size=(300, 128))])
    selector = sce.KSelector(random_state=0).fit(X)
    counts = np.bincount(selector.labels_[2400:])
    assert counts.max() > 100 and selector.structure_ != "separated"
    report = sce.ClusterReport.from_estimator(selector, X)
    assert f"Cluster {counts.argmax()} is no real group" in str(report)


@pytest.mark.slow
def test_a_rare_group_far_from_the_others():
    X, y = make_blobs(200_000, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    X[:100] = np.random.default_rng(0).normal(size=(100, 2)) + np.array([18, 15])
    y[:100] = 3
    selector = sce.KSelector(random_state=0).fit(X)
    assert selector.n_clusters_ == 4
    np.testing.assert_array_equal(selector.labels_ == 3, y == 3)


@pytest.mark.slow
@pytest.mark.parametrize("selector", [sce.KSelector, sce.ClusterSearch])
def test_the_alternatives_are_clearly_coarser_and_finer(selector):
    X, _ = many(2000, np.ones(40), 1.3, n_groups=8)
    fitted = selector(random_state=0).fit(X)
    coarser, middle, finer = np.sort(fitted.results_["n_clusters"][fitted.levels_])
    assert 1.5 * coarser <= middle <= finer / 1.5
