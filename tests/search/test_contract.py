"""What both selectors promise, whatever the source of their candidates."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from common import X, y
from sklearn import config_context, datasets
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import skclustereval as sce
from skclustereval import Auto, ClusterSearch, Criterion, KSelector

both = pytest.mark.parametrize("selector", [KSelector, ClusterSearch])
MOONS = datasets.make_moons(300, noise=0.05, random_state=0)[0]


class Forwarding(Criterion):
    def accepts_sample(self):
        return Auto().accepts_sample()

    def check(self, data):
        return Auto().check(data)

    def evaluate(self, data, candidates):
        return Auto().evaluate(data, candidates)

    def compare(self, data, results):
        return Auto().compare(data, results)

    def select(self, results):
        return Auto().select(results)

    def search_limit(self, data, results, best):
        return Auto().search_limit(data, results, best)


@pytest.mark.slow
@pytest.mark.parametrize(
    "selector, rows",
    [
        (KSelector, datasets.load_digits().data),
        (ClusterSearch, datasets.load_iris().data),
        (KSelector, datasets.make_blobs(4000, 64, centers=80, random_state=0)[0]),
        (KSelector, da.from_array(X, 40)),
    ],
    ids=["digits", "portfolio", "many", "dask"],
)
def test_a_criterion_that_forwards_to_the_default(selector, rows):
    own, default = (
        selector(criterion=c, random_state=0).fit(rows) for c in (Forwarding(), "auto")
    )
    np.testing.assert_array_equal(
        np.array(own.candidate_labels_), np.array(default.candidate_labels_)
    )
    for name in ("levels_", "reason_", "structure_", "best_score_"):
        assert getattr(own, name) == getattr(default, name)


@both
@pytest.mark.slow
def test_the_global_seed(selector):
    rows = np.random.default_rng(0).uniform(size=(200, 5))
    fits = []
    for _ in range(2):
        np.random.seed(0)  # noqa: NPY002
        fits.append(selector().fit(rows).candidate_labels_)
    np.testing.assert_array_equal(*fits)


@both
def test_synonyms_of_a_metric(selector):
    assert type(selector(metric="l2").fit(X).best_estimator_) is KMeans


@both
@pytest.mark.slow
def test_scores_are_measured_values(selector):
    fitted = selector(random_state=0).fit(MOONS)
    np.testing.assert_array_equal(fitted.results_["score"], fitted.results_["quality"])
    assert fitted.best_score_ == fitted.results_["quality"][fitted.best_index_]
    ruled = selector(rule=sce.select_max, random_state=0).fit(MOONS)
    assert ruled.best_score_ == ruled.results_["quality"].max()
    assert "rule" in ruled.reason_


def test_the_parameters_say_what_won():
    rows = np.vstack([MOONS, MOONS + 10])
    search = ClusterSearch(random_state=0).fit(rows)
    assert search.best_params_ == {"method": "spanning_tree", "n_clusters": 4}
    asked = [params["n_clusters"] for params in search.results_["params"]]
    assert asked == list(search.results_["n_clusters"])
    assert (
        ari(sce.SampleCut(**search.best_params_).fit_predict(rows), search.labels_) == 1
    )


@pytest.mark.parametrize("rows", [X, MOONS], ids=["k-means", "a graph method"])
def test_set_output_in_a_pipeline(rows):
    model = make_pipeline(ClusterSearch(random_state=0)).set_output(transform="pandas")
    distances = model.fit_transform(rows)
    assert isinstance(distances, pd.DataFrame)
    center = rows[model[0].labels_ == 0].mean(axis=0)
    np.testing.assert_allclose(
        distances.iloc[:, 0], np.linalg.norm(rows - center, axis=1)
    )


def test_routing_requests():
    weights = 1.0 * (y < 2)
    with config_context(enable_metadata_routing=True):
        given = [
            make_pipeline(
                StandardScaler().set_fit_request(sample_weight="size"),
                KMeans(n_init=3).set_fit_request(sample_weight=False),
            )
        ]
        search = ClusterSearch(given, random_state=0)
        best = search.fit(X, size=weights, sample_weight=1 + y).best_estimator_
    np.testing.assert_allclose(best[0].mean_, X[y < 2].mean(axis=0))
    seen = best[0].transform(X)
    assert best[-1].inertia_ == pytest.approx(sce.inertia_loss(seen, search.labels_))


def test_a_step_that_fails_costs_only_its_own_candidates():
    search = ClusterSearch([make_pipeline(PCA(5), DBSCAN()), KMeans(n_init=3)])
    with pytest.warns(FitFailedWarning, match="DBSCAN.*n_components=5"):
        assert ari(y, search.fit_predict(X)) == 1


@pytest.mark.filterwarnings("error")
def test_one_tree_for_counts_and_thresholds():
    grid = [{"n_clusters": [2, 4]}, {"n_clusters": [None], "distance_threshold": [20]}]
    search = ClusterSearch([(AgglomerativeClustering(), grid)]).fit(X)
    assert list(search.results_["n_clusters"]) == [2, 4, 3]


@both
def test_another_level_is_the_choice_in_the_curve(selector):
    other = selector(random_state=0).fit(datasets.load_iris().data).at_level(1)
    shown = sce.SelectionCurveDisplay.from_selector(other)
    assert shown.choices == {"auto": other.best_index_}
    assert "at_level" in other.reason_


def test_small_clusters_do_not_take_the_answer_out_of_the_range():
    rows = scale(np.random.default_rng(0).lognormal(size=(600, 5)))
    selector = KSelector(param_range=range(4, 7), min_cluster_size=0.05, random_state=0)
    sizes = np.bincount(selector.fit_predict(rows))
    assert len(sizes) == selector.best_params_["n_clusters"] >= 4
    assert sizes.min() >= 30


def test_the_scoring_monitor_records_the_winner():
    callback = pytest.importorskip("sklearn.callback")
    monitor = callback.ScoringMonitor(scoring="adjusted_rand_score")
    KSelector(random_state=0).set_callbacks(monitor).fit(X, y)
    assert [row["adjusted_rand_score"] for row in monitor.get_logs().data] == [1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "search",
    [
        KSelector(),
        KSelector(criterion="silhouette"),
        KSelector(GaussianMixture()),
        KSelector(DBSCAN()),
        KSelector(AgglomerativeClustering(None, distance_threshold=1)),
        ClusterSearch(),
        ClusterSearch([KMeans(), DBSCAN()]),
    ],
    ids=repr,
)
@pytest.mark.parametrize("bounds", [(2, 2), (4, 6), (1, 30)])
def test_cluster_range(search, bounds):
    search.set_params(cluster_range=bounds, random_state=0).fit(X)
    counts = search.results_["n_clusters"][search.levels_]
    assert bounds[0] <= counts.min() and counts.max() <= bounds[1]
    assert bounds != (1, 30) or search.n_clusters_ == 3


@both
def test_a_cluster_range_that_nothing_fits(selector):
    with pytest.raises(ValueError, match=r"cluster_range=\(4, 6\)"):
        selector(cluster_range=(4, 6)).fit(np.eye(3)[y])
    for bounds in (range(2, 5), (3, 2), (0, 2), 4):
        with pytest.raises(ValueError, match="two integers"):
            selector(cluster_range=bounds).fit(X)


@both
@pytest.mark.parametrize("n_rows", [400, pytest.param(15_000, marks=pytest.mark.slow)])
def test_clusters_are_numbered_by_size(selector, n_rows):
    rows = np.random.default_rng(0).lognormal(size=(n_rows, 12))
    fitted = selector(random_state=0).fit(rows).at_level(1)
    for labels in fitted.candidate_labels_:
        assert (np.diff(np.bincount(labels)) <= 0).all()
    np.testing.assert_array_equal(fitted.predict(rows), fitted.labels_)
