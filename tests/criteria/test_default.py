"""The default criterion on data as it really is, and its verdict and levels."""

import pickle

import numpy as np
import pytest
from common import X, close, y
from scipy.spatial.distance import cdist
from sklearn import datasets, metrics
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import skclustereval as sce
from skclustereval import KSelector

pytestmark = pytest.mark.filterwarnings("ignore:The choice")
rng = np.random.default_rng
WINE, IRIS = scale(datasets.load_wine().data), datasets.load_iris().data
CANCER = scale(datasets.load_breast_cancer().data)


def choose(data, estimator=None, sample_weight=None, random_state=0, **settings):
    selector = KSelector(estimator, random_state=random_state, **settings)
    return selector.fit(data, sample_weight=sample_weight)


def counts(selector):
    return selector.results_["n_clusters"][selector.levels_].tolist()


@pytest.mark.slow
def test_real_groups_that_overlap():
    for data, k, verdict, by_valleys in [
        (IRIS, 3, "overlapping", 2),
        (CANCER, 2, "continuous", 1),
    ]:
        selector = choose(data)
        assert (selector.n_clusters_, selector.structure_) == (k, verdict)
        assert choose(data, criterion="valleys").n_clusters_ == by_valleys


@pytest.mark.slow
def test_the_test_keeps_what_it_was_compared_with():
    test = choose(CANCER).structure_test_
    assert test.found and test.references["columns"].shape == (20, 5)
    clouds = test.references["columns"]
    z = (test.tightness - clouds.mean(axis=0)) / clouds.std(axis=0, ddof=1)
    np.testing.assert_allclose(test.z["columns"], z)
    assert z.max() > 4
    assert choose(X).structure_test_.support == 2.5


def test_bumps_are_a_finer_level():
    bumps = 6 * np.eye(30)[:6] + 30 * np.eye(30)[[10, 11] * 3]
    data = make_blobs(600, centers=bumps, random_state=0)[0] * np.r_[np.ones(29), 2]
    assert counts(choose(data))[:2] == [2, 6]


def test_quality_is_made_of_public_indices():
    selector = choose(WINE + rng(0).normal(0, 1e-3, WINE.shape), param_range=[3])
    data, labels = WINE + rng(0).normal(0, 1e-3, WINE.shape), selector.labels_
    kappa = sce.assortativity_score(data, labels, n_neighbors=5)
    q = sce.modularity_score(data, labels, n_neighbors=5)
    expected = metrics.silhouette_score(data, labels) * q * kappa**3
    assert selector.results_["quality"][0] == close(expected)


CLOUDS = {
    "real covariance": lambda r: r.normal(size=(400, 569)) @ CANCER,
    "correlated log-normal": lambda r: np.exp(r.normal(size=(400, 178)) @ WINE / 13),
    "skewed along a slant": lambda r: (
        r.normal(size=(600, 6)) + 2 * abs(r.normal(size=(600, 1)))
    ),
    "heavy tails": lambda r: r.normal(size=(500, 8)) / r.chisquare(4, (500, 1)) ** 0.5,
    "random categories": lambda r: np.hstack(np.eye(4)[r.integers(4, size=(6, 500))]),
}


@pytest.mark.parametrize("cloud", CLOUDS.values(), ids=CLOUDS)
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_single_clouds(cloud, seed):
    selector = choose(cloud(rng(seed)))
    assert (selector.n_clusters_, selector.structure_) == (1, "none")


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_segments_without_structure():
    data = rng(0).uniform(size=(400, 2))
    selector, cut = choose(data), choose(data, param_range=range(2, 12))
    assert counts(selector)[0] == 1 and len(selector.levels_) == 3
    assert (cut.n_clusters_, cut.structure_) == (counts(selector)[1], "none")
    assert selector.at_level(1).structure_ == "none"


def test_structure_beyond_the_range_is_not_none():
    centers = 10 * np.indices((5, 5)).reshape(2, -1).T
    data, _ = make_blobs(1500, centers=centers, random_state=0)
    assert choose(data, param_range=[1]).structure_test_.support > 10


def test_at_level():
    selector = choose(IRIS, make_pipeline(StandardScaler(), KMeans(n_init=5)))
    before = pickle.dumps(selector)
    assert selector.levels_[0] == selector.best_index_ and len(selector.levels_) == 3
    for i, position in enumerate(selector.levels_):
        other = selector.at_level(i)
        assert (
            other.best_index_
            == other.levels_[0]
            == other.results_["rank"].argmin()
            == position
        )
        assert other.best_params_ == {"kmeans__n_clusters": other.n_clusters_}
        np.testing.assert_array_equal(other.predict(IRIS), other.labels_)
        assert i == 0 or adjusted_rand_score(other.labels_, selector.labels_) < 0.85
        assert other.structure_ == (
            "separated" if other.n_clusters_ == 2 else "overlapping"
        )
    assert pickle.dumps(selector) == before
    with pytest.raises(ValueError, match="level"):
        selector.at_level(3)
    with pytest.raises(NotFittedError):
        KSelector().at_level(0)


def test_other_criteria_make_no_test():
    selector = choose(X, criterion="silhouette")
    assert (selector.structure_, selector.structure_test_) == ("untested", None)
    assert choose(X, criterion=["silhouette", "auto"]).structure_ == "separated"


@pytest.mark.slow
def test_the_curve_shows_the_verdict_and_the_levels():
    selector = choose(CANCER)
    shown = sce.SelectionCurveDisplay.from_selector(selector)
    assert shown.ax_.get_title("right").startswith("No dip between the clusters (z = ")
    assert {line.get_xdata()[0] for line in shown.choices_} >= set(counts(selector))


@pytest.mark.parametrize("size", [10, 0.05])
@pytest.mark.parametrize("distance", [60, 1e7])
@pytest.mark.slow
def test_the_own_search_dissolves_small_clusters(size, distance):
    data = np.vstack([X, [distance, 0]])
    selector = choose(data, min_cluster_size=size)
    assert selector.n_clusters_ == 3 == len(selector.best_estimator_.cluster_centers_)
    assert adjusted_rand_score(y, selector.labels_[:-1]) == 1
    assert selector.results_["smallest_cluster"][selector.best_index_] == 30
    np.testing.assert_array_equal(selector.predict(data), selector.labels_)


@pytest.mark.parametrize("criterion", ["auto", "silhouette", ["auto", "bic"]])
def test_a_small_cluster_cannot_win(criterion):
    data, _ = make_blobs(
        [60, 60, 8], centers=[[0, 0], [30, 0], [0, 20]], random_state=0
    )
    settings = {"estimator": AgglomerativeClustering(), "criterion": criterion}
    assert choose(data, min_cluster_size=8, **settings).n_clusters_ == 3
    selector = choose(data, min_cluster_size=9, **settings)
    assert selector.n_clusters_ == 2 and np.isnan(selector.results_["score"][2:]).all()


@pytest.mark.parametrize("estimator", [None, AgglomerativeClustering()])
def test_when_little_is_left_eligible(estimator):
    with pytest.warns(UserWarning, match=r"Only one cluster.*: 30"):
        assert choose(X, estimator, min_cluster_size=61).n_clusters_ == 1
    with pytest.raises(ValueError, match="min_cluster_size=91 rules out"):
        choose(X, estimator, min_cluster_size=91)
    with pytest.raises(ValueError, match="min_cluster_size"):
        choose(X, estimator, min_cluster_size=1.5)


@pytest.mark.slow
def test_the_seed_does_not_matter_to_clear_clusters():
    data, _ = make_blobs(300, 5, centers=4, random_state=0)
    assert {choose(data, random_state=seed).n_clusters_ for seed in range(20)} == {4}


@pytest.mark.parametrize("k", [3, 5])
@pytest.mark.slow
def test_chance_gaps_in_small_clusters(k):
    centers = [[0, 0], [10, 0], [0, 10], [10, 10], [20, 0]][:k]
    found = {
        choose(make_blobs(30, centers=centers, random_state=s)[0]).n_clusters_
        for s in range(12)
    }
    assert found == {k}


@pytest.mark.parametrize("data", [WINE, IRIS], ids=["wine", "iris"])
@pytest.mark.slow
def test_copies_are_no_evidence(data):
    for rows in (np.arange(len(data)).repeat(5), rng(0).integers(len(data), size=500)):
        assert choose(data[rows]).n_clusters_ == 3


@pytest.mark.slow
def test_a_repeated_table_of_ratings():
    for seed in range(2, 6):
        data = rng(seed).normal(3, 1.5, (60, 2)).round().repeat(30, axis=0)
        assert choose(data).n_clusters_ == 1


@pytest.mark.slow
def test_very_uneven_weights():
    data, _ = make_blobs(1000, 5, centers=4, random_state=1)
    for seed in range(4):
        assert (
            choose(data, sample_weight=rng(seed).lognormal(0, 2, 1000)).n_clusters_ == 4
        )


@pytest.mark.parametrize("sizes", [[3, 3, 3], [3, 4, 3], [4] * 5])
@pytest.mark.parametrize("n_features", [5, 30])
def test_tiny_groups_far_apart(sizes, n_features):
    data, _ = make_blobs(
        sizes, centers=50 * np.eye(n_features)[: len(sizes)], random_state=0
    )
    selector = choose(data)
    assert (selector.n_clusters_, selector.structure_) == (len(sizes), "separated")


@pytest.mark.parametrize(
    "columns", [slice(None), slice(1, None)], ids=["all", "drop first"]
)
def test_a_category_alone_draws_no_boundary(columns):
    data, _ = make_blobs(300, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    one_hot = np.eye(3)[rng(0).integers(3, size=300)][:, columns]
    assert choose(np.c_[scale(data), one_hot]).n_clusters_ == 3


@pytest.mark.slow
def test_ratings_under_any_distance_of_columns():
    data = np.clip(rng(0).normal(3, 1, (1000, 3)).round(), 1, 5)
    model = AgglomerativeClustering(metric="manhattan", linkage="average")
    assert choose(data, model).n_clusters_ == 1


def test_structure_from_distances_alone():
    model = AgglomerativeClustering(metric="precomputed", linkage="complete")
    data = rng(0).normal(size=(300, 4))
    test = choose(cdist(data, data), model).structure_test_
    assert not test.found and list(test.references) == ["components"]


@pytest.mark.parametrize("value", [-999999999, 999999999])
@pytest.mark.slow
def test_a_code_for_a_missing_value(value):
    data, truth = make_blobs(400, centers=[[0], [10], [20], [30]], random_state=0)
    assert (
        adjusted_rand_score(truth, choose(np.vstack([data, [value]])).labels_[:-1]) == 1
    )


@pytest.mark.slow
def test_a_small_central_group_that_touches_the_others():
    centers = [[0, 0], [-1.3, -1.1], [-1.3, 1.1], [1.1, -1.3], [1.1, 1.2]]
    for seed in range(4):
        data, _ = make_blobs(
            [80, 22, 22, 36, 40], centers=centers, cluster_std=0.36, random_state=seed
        )
        assert choose(data).n_clusters_ == 5


def test_valleys_decide_between_near_equals():
    steps = 6 * rng(3).normal(size=(12, 20)) / 20**0.5
    data, _ = make_blobs(1200, centers=1.3 * np.cumsum(steps, axis=0), random_state=0)
    data = np.vstack([data, rng(0).normal(0, 12, (4, 20))])
    selector = choose(data)
    assert selector.results_["n_tested"][selector.best_index_] == 12
    assert selector.results_["quality"].argmax() != selector.best_index_


def test_the_smoothed_start_finds_topics_that_lloyd_misses():
    topics = 0.84 * rng(0).dirichlet(np.ones(1000)) + 0.16 * rng(1).dirichlet(
        np.full(1000, 0.05), 6
    )
    truth = np.arange(300) % 6
    data = scale(rng(2).multinomial(100, topics[truth]) ** 0.5, with_std=False)
    auto, plain = (
        choose(data, param_range=[6], criterion=c) for c in ("auto", "inertia")
    )
    assert adjusted_rand_score(truth, auto.labels_) > 0.1 + adjusted_rand_score(
        truth, plain.labels_
    )


def test_the_elbow_is_local():
    losses = np.array([400, 271, 158, 109, 66, 55, 45, 37, 32, 29])
    assert sce.select_elbow({"score": -losses}) == 4
    data, _ = make_blobs(500, centers=5, cluster_std=1.2, random_state=1)
    ranges = [range(1, top) for top in (8, 10, 11, 25)]
    assert {
        choose(data, criterion="inertia", param_range=r).n_clusters_ for r in ranges
    } == {5}


@pytest.mark.parametrize(
    "criterion",
    ["inertia", "calinski_harabasz", sce.Stability(3), sce.PredictionStrength(2)],
)
@pytest.mark.parametrize("k", [10, 22])
@pytest.mark.slow
def test_an_open_search_does_not_stop_early(criterion, k):
    data, _ = make_blobs(400, 10, centers=k, random_state=0)
    assert choose(data, criterion=criterion).n_clusters_ == k


@pytest.mark.slow
def test_round_clusters_in_much_noise_are_not_merged():
    centers = np.cumsum(5 * np.eye(60)[:8], axis=0)
    selector = choose(make_blobs(2400, centers=centers, random_state=0)[0])
    assert selector.n_clusters_ == 8 > 1 + selector.results_["quality"].argmax()


@pytest.mark.parametrize("n_features", [2, 6])
@pytest.mark.parametrize("weight", [10, 30])
@pytest.mark.slow
def test_one_heavy_row_inside_a_cluster(n_features, weight):
    centers = 12 * np.pad(
        [[0, 0], [1, 0], [0, 1], [1, 1]], [(0, 0), (0, n_features - 2)]
    )
    for seed in range(5):
        data, _ = make_blobs(200, centers=centers, random_state=seed)
        assert choose(data, sample_weight=np.r_[weight, np.ones(199)]).n_clusters_ == 4


@pytest.mark.parametrize(
    "criterion", ["silhouette", "calinski_harabasz", "inertia", "bic", sce.Gap(5)]
)
def test_a_dissolved_stray_misleads_no_criterion(criterion):
    selector = choose(
        np.vstack([X, [1000, 1000]]), criterion=criterion, min_cluster_size=5
    )
    assert selector.n_clusters_ == 3 == len(set(selector.labels_))


def test_the_center_of_a_small_cluster_is_moved():
    data, _ = make_blobs(
        [60, 60, 8], centers=[[0, 0], [30, 0], [0, 20]], random_state=0
    )
    results = choose(data, min_cluster_size=9, param_range=[3]).results_
    assert (results["n_clusters"][0], results["smallest_cluster"][0]) == (3, 30)
    assert choose(data, min_cluster_size=9).n_clusters_ == 2


def test_a_heavy_row_is_no_peak_where_valleys_decide():
    for seed in (2, 3):
        data, _ = make_blobs(600, centers=[[0, 0], [10, 0], [0, 10]], random_state=seed)
        assert choose(data, sample_weight=np.r_[60, np.ones(599)]).n_clusters_ == 3


@pytest.mark.slow
def test_the_smoothed_start_finds_better_digits():
    data, truth = datasets.load_digits(return_X_y=True)
    found = [choose(data[i::4], param_range=[10]).labels_ for i in range(4)]
    assert (
        np.mean([adjusted_rand_score(truth[i::4], found[i]) for i in range(4)]) > 0.648
    )


def test_a_significant_trifle_is_no_structure():
    r = rng(0)
    assert (
        choose(r.normal(size=(600, 12)) + 2 * abs(r.normal(size=(600, 1)))).n_clusters_
        == 1
    )
