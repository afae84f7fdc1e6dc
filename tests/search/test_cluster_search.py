"""Choosing the clusterer, its parameters and its preprocessing."""

import pickle

import numpy as np
import pandas as pd
import pytest
from common import X, expected_failed_checks, y
from scipy import sparse
from sklearn import clone, datasets
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import skclustereval as sce
from skclustereval import ClusterSearch

MOONS = datasets.make_moons(400, noise=0.05, random_state=0)
DIGITS = datasets.load_digits().data[:900]


def winner(search):
    return search.results_["estimator"][search.best_index_]


@parametrize_with_checks(
    [
        ClusterSearch(),
        ClusterSearch([(KMeans(), {"n_clusters": [1, 2, 3]}), DBSCAN()]),
        sce.SampleCut(3),
    ],
    expected_failed_checks=expected_failed_checks,
)
@pytest.mark.slow
def test_estimator_checks(estimator, check):
    check(estimator)


def test_round_clusters_get_the_simplest_model():
    search = ClusterSearch(random_state=0).fit(X)
    assert (winner(search), search.structure_) == ("kmeans", "separated")
    assert type(search.best_estimator_) is KMeans
    assert ari(y, search.labels_) == 1
    assert search.best_params_ == {"method": "kmeans", "n_clusters": 3}
    assert search.choices_ == {"auto": search.best_index_}
    table = pd.DataFrame(search.results_)
    assert table["rank"][search.best_index_] == 1
    assert "param_value" not in table


@pytest.mark.parametrize(
    "X, y",
    [MOONS, datasets.make_circles(600, noise=0.04, factor=0.5, random_state=0)],
)
@pytest.mark.slow
def test_shapes(X, y):
    search = ClusterSearch(random_state=0).fit(X)
    assert winner(search) == "spanning_tree"
    assert ari(y, search.labels_) == 1
    np.testing.assert_array_equal(search.predict(X), search.labels_)
    restored = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(restored.predict(X + 0.001), search.labels_)
    assert ari(y, clone(search.best_estimator_).fit_predict(X)) == 1


@pytest.mark.slow
def test_graph_cuts_beat_kmeans_on_digits():
    X, y = datasets.load_digits(return_X_y=True)
    search = ClusterSearch(random_state=0).fit(X)
    assert winner(search) in ("ward", "spectral")
    assert ari(y, search.labels_) > ari(y, sce.KSelector(random_state=0).fit_predict(X))


@pytest.mark.parametrize("n_columns", [1, 2, 3, 20])
@pytest.mark.parametrize("kind", ["normal", "uniform", "lognormal"])
@pytest.mark.slow
def test_single_clouds(kind, n_columns):
    cloud = getattr(np.random.default_rng(0), kind)(size=(500, n_columns))
    search = ClusterSearch(random_state=0).fit(cloud)
    assert (search.n_clusters_, search.structure_) == (1, "none")


@pytest.mark.parametrize("convert", [sparse.csr_array, pd.DataFrame, np.float32])
@pytest.mark.slow
def test_containers(convert):
    search = ClusterSearch(random_state=0).fit(convert(MOONS[0]))
    assert ari(MOONS[1], search.labels_) == 1


@pytest.mark.slow
def test_large_data_is_finished_on_all_rows():
    X, y = datasets.make_moons(25_000, noise=0.05, random_state=0)
    search = ClusterSearch(random_state=0).fit(X)
    assert ari(y, search.labels_) > 0.998
    assert {len(labels) for labels in search.candidate_labels_} == {len(X)}
    assert ari(search.predict(X), search.labels_) == 1


def test_bare_estimators_get_ranges_and_grids_are_kept():
    given = [
        KMeans(n_init=2),
        DBSCAN(),
        (GaussianMixture(), {"n_components": [2, 3]}),
        (AgglomerativeClustering(2), {}),
    ]
    search = ClusterSearch(given, random_state=0).fit(MOONS[0])
    counts = pd.Series(search.results_["estimator"]).value_counts()
    assert (counts["GaussianMixture"], counts["AgglomerativeClustering"]) == (2, 1)
    assert winner(search) == "DBSCAN"
    assert list(search.best_params_) == ["eps"]
    assert ari(MOONS[1], search.predict(MOONS[0])) > 0.98
    assert not hasattr(given[1], "labels_")


def test_a_split_of_a_few_rows_does_not_win():
    X, y = datasets.load_wine(return_X_y=True)
    X = np.vstack([X, X[:3] * 1.6])
    linkages = {"linkage": ["single", "average", "ward"], "n_clusters": [2, 3, 4]}
    given = [
        (
            make_pipeline(StandardScaler(), AgglomerativeClustering()),
            {f"agglomerativeclustering__{k}": v for k, v in linkages.items()},
        )
    ]
    search = ClusterSearch(given).fit(X)
    assert search.best_params_["agglomerativeclustering__linkage"] == "ward"
    assert ari(y, search.labels_[:-3]) > 0.6
    np.testing.assert_array_equal(search.predict(X), search.labels_)


def test_weights_equal_repeats():
    weights = np.where(y == 2, 0, 2)
    for given in (None, [KMeans(n_init=3)]):
        search = ClusterSearch(given, random_state=0).fit(X, sample_weight=weights)
        assert search.n_clusters_ == 2


@pytest.mark.slow
def test_other_criteria_and_processes():
    given = [(KMeans(n_init=3), {"n_clusters": [2, 3, 4]}), (DBSCAN(), {"eps": [2]})]
    criteria = ["silhouette", sce.Stability(3)]
    serial, spread = (
        ClusterSearch(given, criterion=criteria, n_jobs=n, random_state=0).fit(X)
        for n in (None, 2)
    )
    assert serial.n_clusters_ == 3
    np.testing.assert_array_equal(*(s.results_["stability"] for s in (serial, spread)))


def test_a_common_space():
    given = [(KMeans(3, n_init=3), {}), (make_pipeline(PCA(1), KMeans(3)), {})]
    search = ClusterSearch(given, criterion="silhouette", random_state=0)
    for space, seen in [("auto", X), ("input", X), (PCA(1), PCA(1).fit_transform(X))]:
        search.set_params(space=space).fit(X)
        expected = [sce.silhouette_score(seen, y) for y in search.candidate_labels_]
        np.testing.assert_allclose(search.results_["silhouette"], expected)


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({"estimators": []}, "must be a list"),
        ({"estimators": KMeans()}, "must be a list"),
        ({"estimators": [KMeans]}, "instance"),
        ({"estimators": [(KMeans(), {"k": [2]})]}, "no parameter 'k'"),
        ({"estimators": [KMeans(), DBSCAN(metric="cosine")]}, "different distances"),
        ({"space": "output"}, "space"),
        (
            {
                "estimators": [KMeans(), make_pipeline(PCA(1), KMeans())],
                "space": "transformed",
            },
            "a space of its own",
        ),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(ValueError, match=cause):
        ClusterSearch(**settings).fit(X)


def by_search(model, grid, X):
    return ClusterSearch([(model, grid)], random_state=0).fit(X).best_params_


def by_scorer(model, grid, X):
    search = GridSearchCV(model, grid, scoring=sce.auto_scorer, cv=sce.NoSplit())
    return search.fit(X).best_params_


@pytest.mark.parametrize("choose", [by_search, by_scorer])
class TestPreprocessing:
    def test_dropping_columns_does_not_pay(self, choose):
        model = make_pipeline(PCA(random_state=0), KMeans(10, n_init=3, random_state=0))
        best = choose(model, {"pca__n_components": [1, 2, 10, 30]}, DIGITS)
        assert best["pca__n_components"] >= 10

    @pytest.mark.slow
    def test_a_fixed_step_may_remove_noise(self, choose):
        X, _ = datasets.make_blobs(500, n_features=5, centers=5, random_state=3)
        X = np.c_[X, np.random.default_rng(0).normal(scale=2, size=(500, 295))]
        model = make_pipeline(PCA(5, random_state=0), KMeans(n_init=3, random_state=0))
        best = choose(model, {"kmeans__n_clusters": range(1, 9)}, X)
        assert best == {"kmeans__n_clusters": 5}


@pytest.mark.slow
def test_scorer_finds_shapes_and_single_clouds():
    grid = {"eps": [0.03, 0.06, 0.2, 1]}
    assert by_scorer(DBSCAN(), grid, MOONS[0]) == {"eps": 0.2}
    cloud = np.random.default_rng(0).normal(size=(300, 4))
    best = by_scorer(KMeans(random_state=0), {"n_clusters": [3, 2, 1]}, cloud)
    assert best == {"n_clusters": 1}


@pytest.mark.slow
def test_curve_of_several_algorithms():
    search = ClusterSearch([KMeans(n_init=2), DBSCAN()], random_state=0).fit(MOONS[0])
    figure = sce.SelectionCurveDisplay.from_estimator(search, MOONS[0]).figure_
    texts = " ".join(
        t.get_text() for t in figure.findobj(lambda a: hasattr(a, "get_text"))
    )
    assert "KMeans" in texts and "DBSCAN" in texts


def test_fit_parameters():
    model, weights = make_pipeline(StandardScaler(), KMeans(n_init=3)), 1.0 * (y < 2)
    search = ClusterSearch([model], random_state=0)
    assert search.fit(X, kmeans__sample_weight=weights).n_clusters_ == 2
    with pytest.raises(ValueError, match="sampleweight"):
        ClusterSearch().fit(X, sampleweight=weights)


def test_steps_that_differ_need_a_space_without_gaps():
    gappy = np.where(np.arange(90)[:, None] == [0, 1], np.nan, X)
    grid = {"simpleimputer__strategy": ["mean", "median"]}
    search = ClusterSearch([(make_pipeline(SimpleImputer(), KMeans(3)), grid)])
    with pytest.raises(ValueError, match="Pass as space"):
        search.fit(gappy)
    assert search.set_params(space=SimpleImputer()).fit(gappy).n_clusters_ == 3


def test_the_first_of_near_equals_wins():
    for given in ([KMeans(n_init=3), DBSCAN()], [DBSCAN(), KMeans(n_init=3)]):
        search = ClusterSearch(given, random_state=0).fit(X)
        assert type(search.best_estimator_) is type(given[0])
