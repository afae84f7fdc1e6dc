"""The default criterion."""

import numpy as np
import pytest
from common import X, y
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score

from skclustereval import KSelector
from skclustereval._criteria.auto import boundaries


def choose(data, estimator=None, sample_weight=None, **settings):
    return KSelector(estimator, random_state=0, **settings).fit(
        data, sample_weight=sample_weight
    )


def grid_of_blobs(columns, rows, size):
    centers = 7 * np.array([[i, j] for i in range(columns) for j in range(rows)])
    return make_blobs(size * len(centers), centers=centers, random_state=0)[0]


@pytest.mark.parametrize("shape", [(500, 1), (1500, 2), (400, 10), (120, 300)])
@pytest.mark.parametrize("law", ["normal", "uniform", "lognormal", "poisson"])
@pytest.mark.slow
def test_no_clusters(law, shape):
    data = getattr(np.random.default_rng(0), law)(size=shape)
    assert choose(data).n_clusters_ == 1


@pytest.mark.slow
def test_recording_makes_no_clusters():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(400, 3))
    assert choose(data.round()).n_clusters_ == 1
    assert choose(rng.integers(0, 2, (600, 8))).n_clusters_ == 1
    roots = 3 * np.sqrt(np.random.default_rng(0).poisson(3, 1000))
    assert (
        choose(
            np.c_[roots, np.random.default_rng(0).normal(size=(1000, 2))]
        ).n_clusters_
        == 1
    )
    counts = np.log1p(rng.poisson(2, 1000))
    assert (
        choose(np.c_[counts / counts.std(), rng.normal(size=(1000, 2))]).n_clusters_
        == 1
    )
    assert choose(data.repeat(10, axis=0)).n_clusters_ == 1
    assert choose(data, sample_weight=1000 * rng.lognormal(size=400)).n_clusters_ == 1
    assert choose(np.ones((20, 2))).n_clusters_ == 1


@pytest.mark.parametrize(
    "data",
    [
        X.round(),
        X + 1e9,
        X * 1e-9,
        X.astype("f4"),
        X.repeat(3, axis=0),
        np.eye(3)[y],
        np.c_[X[:, 0], 100 * (y == 2)],
        np.where((y == 0)[:, None], 0, X),
        sparse.csr_array(np.pad(X, [(0, 0), (0, 2000)])),
    ],
)
def test_three_blobs_as_users_hold_them(data):
    assert choose(data).n_clusters_ == 3


@pytest.mark.parametrize("metric", ["precomputed", "manhattan", "chebyshev"])
def test_other_distances(metric):
    model = AgglomerativeClustering(metric=metric, linkage="average")
    assert choose(cdist(X, X) if metric == "precomputed" else X, model).n_clusters_ == 3


def test_topics_in_text():
    rng = np.random.default_rng(0)
    topics = 0.6 * rng.dirichlet(np.ones(3000)) + 0.4 * rng.dirichlet(
        np.full(3000, 0.02), 5
    )
    counts = sparse.csr_array([rng.multinomial(80, topics[i % 5]) for i in range(500)])
    assert choose(TfidfTransformer().fit_transform(counts)).n_clusters_ == 5


def test_weights_decide_what_is_there():
    assert choose(X, sample_weight=y > 0).n_clusters_ == 2
    assert choose(X, sample_weight=np.full(90, 1e-6)).n_clusters_ == 3


@pytest.mark.parametrize("distance", [60, 1e3, 1e7])
@pytest.mark.parametrize(
    "estimator", [None, KMeans(n_init=10), AgglomerativeClustering()]
)
def test_a_far_outlier_does_not_hide_the_blobs(distance, estimator):
    selector = choose(np.vstack([X, [distance, distance]]), estimator)
    assert adjusted_rand_score(y, selector.labels_[:-1]) == 1


def test_many_far_outliers_do_not_hide_two_blobs():
    rng = np.random.default_rng(0)
    data, truth = make_blobs(600, n_features=5, centers=2, random_state=0)
    selector = choose(np.vstack([data, rng.normal(scale=500, size=(12, 5))]))
    assert adjusted_rand_score(truth, selector.labels_[:600]) == 1


@pytest.mark.slow
def test_widens_to_fifty_and_stops_soon_for_three():
    assert choose(grid_of_blobs(10, 5, 60)).n_clusters_ == 50
    assert choose(X).results_["param_value"].max() <= 10


@pytest.mark.filterwarnings("ignore:The choice")
@pytest.mark.parametrize(
    "values", [None, range(1, 9), range(6, 12), range(8, 30), [20, 8, 2]]
)
@pytest.mark.slow
def test_same_answer_in_any_range(values):
    assert choose(grid_of_blobs(4, 2, 50), param_range=values).n_clusters_ == 8


@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
@pytest.mark.parametrize(
    "estimator",
    [
        AgglomerativeClustering(linkage="single"),
        SpectralClustering(affinity="nearest_neighbors"),
    ],
)
@pytest.mark.parametrize(
    "shape",
    [
        make_moons(500, noise=0.05, random_state=0),
        make_circles(500, noise=0.04, factor=0.4, random_state=0),
    ],
)
@pytest.mark.slow
def test_shapes(estimator, shape):
    assert adjusted_rand_score(shape[1], choose(shape[0], estimator).labels_) == 1


def test_dbscan_on_noisy_moons():
    data, truth = make_moons(800, noise=0.05, random_state=0)
    data = np.vstack([data, np.random.default_rng(0).uniform(-1.5, 2.5, (150, 2))])
    selector = choose(
        data, DBSCAN(), param_name="eps", param_range=np.geomspace(0.02, 1, 20)
    )
    assert adjusted_rand_score(truth, selector.labels_[:800]) > 0.98


@pytest.mark.parametrize("seed", range(4))
def test_dbscan_with_background_between_distant_shapes(seed):
    rng = np.random.default_rng(seed)
    moons, blob = (
        make_moons(600, noise=0.05, random_state=0)[0],
        rng.normal([3, 2], 0.15, (200, 2)),
    )
    data = np.vstack([moons, blob, rng.uniform([-2, -1.5], [4, 3], (80, 2))])
    selector = choose(
        data, DBSCAN(), param_name="eps", param_range=np.geomspace(0.05, 1, 14)
    )
    assert selector.n_clusters_ == 3


@pytest.mark.filterwarnings("ignore:The choice")
def test_a_speck_among_noise_does_not_win():
    data = np.random.default_rng(0).normal(size=(1000, 2))
    selector = choose(
        data, DBSCAN(), param_name="eps", param_range=np.geomspace(0.03, 0.3, 12)
    )
    assert np.mean(selector.labels_ < 0) < 0.2


@pytest.mark.slow
def test_evidence_and_runner_up():
    clear = choose(X, criterion="valleys")
    assert (clear.criterion_, clear.runner_up_) == ("valleys", None)
    assert list(clear.results_["n_distinct"][:5]) == [1, 2, 3, 3, 3]
    assert list(clear.results_["weakest_valley"][2:4]) == [1, -0.5]
    doubts = set()
    for apart in np.linspace(2.5, 4.5, 11):
        data, _ = make_blobs(240, centers=[[0, 0], [apart, 0], [0, 20]], random_state=0)
        selector = choose(data, criterion="valleys")
        doubts.add((selector.n_clusters_, selector.runner_up_))
    assert {(2, None), (3, None)} < doubts <= {(2, None), (2, 3), (3, 2), (3, None)}


def test_a_heavy_row_beyond_the_sample():
    data = np.vstack([np.random.default_rng(0).normal(size=(40_000, 2)), [50, 50]])
    assert (
        choose(
            data, sample_weight=np.r_[np.ones(40_000), 40_000], param_range=[1, 2, 3]
        ).n_clusters_
        == 2
    )


def test_the_first_split_needs_more_evidence():
    for seed in (9, 15, 16, 18):
        data = np.random.default_rng(seed).uniform(size=(40, 2))
        assert choose(data, criterion="valleys").n_clusters_ == 1


@pytest.mark.slow
def test_narrowing_cells_are_no_valley():
    assert choose(np.random.default_rng(0).uniform(size=(1200, 30))).n_clusters_ == 1


def test_uneven_weights_count_as_fewer_rows():
    data = np.random.default_rng(1).normal(size=(300, 2))
    weights = np.random.default_rng(100).lognormal(sigma=1.5, size=300)
    assert choose(data, sample_weight=weights).n_clusters_ == 1


def test_a_wide_step_among_narrow_ones_is_a_gap():
    codes = np.random.default_rng(0).choice([0, 1, 4, 5], 400)
    data = np.c_[codes, 2 * np.random.default_rng(0).normal(size=(400, 2))]
    assert choose(data, criterion="valleys").n_clusters_ == 2


def test_a_narrow_gap_between_thin_rings():
    data, _ = make_circles(300, noise=0.01, factor=0.85, random_state=0)
    assert choose(data, AgglomerativeClustering(linkage="single")).n_clusters_ == 2


@pytest.mark.parametrize(
    ("shape", "low", "high", "n_background", "seed"),
    [
        (make_circles(700, noise=0.03, factor=0.5, random_state=0), -1.4, 1.4, 200, 0),
        (make_moons(900, noise=0.06, random_state=3), [-1.7, -1], [2.7, 1.5], 400, 3),
    ],
    ids=["rings", "moons"],
)
def test_background_does_not_bridge_two_shapes(shape, low, high, n_background, seed):
    background = np.random.default_rng(seed).uniform(low, high, (n_background, 2))
    labels = choose(
        np.vstack([shape[0], background]),
        DBSCAN(),
        param_name="eps",
        param_range=np.geomspace(0.02, 0.5, 16),
    ).labels_
    assert np.sum(np.bincount(labels[labels >= 0]) > 50) == 2


def test_eleven_small_clusters_side_by_side():
    data, _ = make_blobs(77, 8, centers=11, center_box=(-50, 50), random_state=0)
    assert choose(data).n_clusters_ == 11
    assert choose(data, criterion="valleys").n_clusters_ == 11


def test_a_spare_cluster_shows_how_many_there_are():
    data, truth = make_blobs(900, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)

    class NeedsASpare(KMeans):
        """Asked for three clusters, it joins two blobs and halves the other."""

        def fit_predict(self, X, y=None, sample_weight=None):
            poor = np.where(truth == 2, X[:, 0] > 0, 2)
            return poor if self.n_clusters == 3 else super().fit_predict(X)

    assert choose(data, NeedsASpare(n_init=3)).n_clusters_ == 3


def test_the_pairs_tested_grow_only_as_the_clusters_do(monkeypatch):
    pairs = []
    monkeypatch.setattr(
        boundaries.BoundaryTests,
        "evidence",
        lambda self: pairs.extend(self.pairs) or [0.0] * len(self.pairs),
    )
    data = np.random.default_rng(0).normal(size=(600, 20))
    choose(data, param_range=[30], criterion="valleys")
    assert 30 <= len(pairs) <= 4 * 30
