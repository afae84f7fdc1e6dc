"""The established criteria, the rules, and the default k-means search."""

from functools import partial

import numpy as np
import pytest
from common import X, close, y
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import load_iris, make_blobs
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skclustereval as sce
from skclustereval import KSelector

pytestmark = pytest.mark.filterwarnings("ignore:The choice")
IRIS = load_iris().data


@pytest.mark.slow
def test_gap_matches_r():
    # cluster::clusGap with Ward linkage, d.power = 2 and 1,000 references.
    selector = KSelector(
        AgglomerativeClustering(),
        param_range=range(1, 7),
        criterion=sce.Gap(200),
        random_state=0,
    )
    results = selector.fit(IRIS).results_
    np.testing.assert_allclose(
        results["gap"], [0.077, 0.660, 0.945, 1.041, 1.105, 1.130], atol=0.02
    )
    np.testing.assert_allclose(
        results["gap_se"], [0.062, 0.091, 0.061, 0.053, 0.049, 0.048], atol=0.012
    )


@pytest.mark.slow
def test_prediction_strength_matches_r():
    # fpc::prediction.strength with k-means and 200 splits.
    selector = KSelector(
        KMeans(n_init=10),
        param_range=range(1, 7),
        criterion=sce.PredictionStrength(30),
        random_state=0,
    )
    strengths = selector.fit(IRIS).results_["prediction_strength"]
    np.testing.assert_allclose(strengths, [1, 0.97, 0.79, 0.58, 0.59, 0.51], atol=0.07)


@pytest.mark.parametrize(
    "criterion",
    [sce.Gap(5), sce.Gap(5, "box"), sce.Stability(8), sce.PredictionStrength(4), "bic"],
)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.slow
def test_finds_blobs_with_weights(criterion, form):
    selector = KSelector(criterion=criterion, random_state=0)
    assert selector.fit(form(X), sample_weight=1 + np.arange(90) % 2).n_clusters_ == 3


@pytest.mark.parametrize("criterion", ["stability", "prediction_strength"])
def test_resampling_precomputed_distances(criterion):
    model = AgglomerativeClustering(metric="precomputed", linkage="complete")
    assert (
        KSelector(model, criterion=criterion, random_state=0)
        .fit(cdist(X, X))
        .n_clusters_
        == 3
    )


@pytest.mark.slow
def test_gap_says_one_for_uniform_data():
    data = np.random.default_rng(0).uniform(size=(300, 3))
    assert KSelector(criterion=sce.Gap(10), random_state=0).fit(data).n_clusters_ == 1
    with pytest.raises(ValueError, match="equal numbers of clusters"):
        KSelector(DBSCAN(), param_name="eps", param_range=[1], criterion="gap").fit(
            data
        )


@pytest.mark.parametrize("name", ["bic", "aic"])
def test_information_criteria(name):
    mixture = KSelector(
        GaussianMixture(), param_range=[3], criterion=name, random_state=0
    )
    own = getattr(mixture.fit(X).best_estimator_, name)(X)
    assert mixture.results_[name][0] == own
    with pytest.warns(UserWarning, match="only the criterion"):
        assert mixture.fit(X, sample_weight=np.ones(90)).results_[name][0] == close(own)

    hard = KSelector(param_range=[3], criterion=name, random_state=0).fit(X)
    residuals = X - hard.best_estimator_.cluster_centers_[hard.labels_]
    likelihood = stats.norm(0, residuals.std()).logpdf(residuals).sum() + 90 * np.log(
        1 / 3
    )
    price = np.log(90) if name == "bic" else 2
    assert hard.results_[name][0] == close(price * (6 + 2 + 1) - 2 * likelihood)


def test_vote():
    names = ["scorer", "silhouette", "calinski_harabasz"]
    criteria = [lambda model, X: -model.n_clusters, *names[1:]]
    selector = KSelector(
        param_range=range(2, 7), criterion=criteria, random_state=0
    ).fit(X)
    assert selector.choices_ == dict(zip(names, [2, 3, 3], strict=True))
    assert list(selector.results_["score"]) == [1, 2, 0, 0, 0]
    assert (selector.n_clusters_, selector.runner_up_, selector.criterion_) == (
        3,
        2,
        names,
    )
    assert selector.set_params(criterion=criteria[:2]).fit(X).n_clusters_ == 2


def test_cluster_stability_tells_real_clusters_from_cuts():
    data, truth = make_blobs([150, 60], centers=[[0, 0], [30, 0]], random_state=0)
    model = make_pipeline(
        StandardScaler(with_std=False), KMeans(4, n_init=3, random_state=0)
    )
    unfitted = sce.cluster_stability(model, data, n_resamples=20, random_state=0)
    assert not hasattr(model[-1], "labels_")
    jaccard = sce.cluster_stability(
        model.fit(data), data, n_resamples=20, random_state=0
    )
    np.testing.assert_array_equal(jaccard, unfitted)
    real = model.predict(data)[truth == 1][0]
    assert jaccard[real] > 0.95 and np.delete(jaccard, real).max() < 0.9


def test_cluster_stability_leaves_out_noise():
    data = np.vstack([X, [[40, 40], [-40, 40]]])
    np.testing.assert_allclose(
        sce.cluster_stability(DBSCAN(3), data, random_state=0), [1] * 3
    )
    np.testing.assert_allclose(
        sce.cluster_stability(KSelector(), X, n_resamples=3, random_state=0), [1] * 3
    )


def test_one_se_rules():
    results = {
        "score": np.array([0.3, 0.34, 0.6, 0.65, 0.5, 0.9, 0.95]),
        "score_se": np.full(7, 0.1),
    }
    chosen = [
        sce.select_one_se(results, method=m) for m in ("next", "first_max", "max")
    ]
    assert chosen == [0, 2, 5]


@pytest.mark.parametrize("top", [10, 16, 40])
def test_elbow_does_not_move_with_the_range(top):
    centers = 10 * np.array([[i, j] for i in range(4) for j in range(2)])
    data, _ = make_blobs(800, centers=centers, random_state=0)
    assert (
        KSelector(param_range=range(1, top), criterion="inertia", random_state=0)
        .fit(data)
        .n_clusters_
        == 8
    )


def test_rules_on_awkward_tables():
    assert sce.select_max({"param_value": [5, 4, 3], "score": [1, 1, np.nan]}) == 1
    assert sce.select_elbow({"param_value": [1, 2, 3, 4], "score": [-9, -4, 0, 0]}) == 2
    assert (
        sce.select_elbow({"param_value": [1, 2, 3, 4], "score": [0.1, 0.7, 0.8, 0.85]})
        == 1
    )
    assert sce.select_elbow({"score": [-100, -40, -10, -9, -8]}) == 2
    assert sce.select_threshold({"score": [0.2, 0.5, 0.3]}) == 1
    assert partial(sce.select_max, key="mean_test_a")({"mean_test_a": [0, 1]}) == 1
    with pytest.raises(ValueError, match="mean_test_a"):
        sce.select_max({"mean_test_a": [0, 1]})
    with pytest.raises(ValueError, match="all are NaN"):
        sce.select_max({"score": [np.nan]})
    with pytest.raises(ValueError, match="exactly one"):
        sce.select_elbow(
            {"mean_test_score": [-2, -1], "param_a": [1, 2], "param_b": [1, 2]}
        )


@pytest.mark.slow
def test_default_search_is_as_good_as_ten_starts():
    ks, ratios = range(1, 41), []
    for seed in range(3):
        data, _ = make_blobs(1500, centers=30, center_box=(-40, 40), random_state=seed)
        selector = KSelector(param_range=ks, criterion="inertia", random_state=0).fit(
            data
        )
        restarts = [KMeans(k, n_init=10, random_state=0).fit(data).inertia_ for k in ks]
        ratios.append(selector.results_["inertia"] / restarts)
    assert np.mean(ratios) <= 1
    best = selector.best_estimator_
    assert type(best) is KMeans and best.inertia_ == close(-selector.best_score_)
    np.testing.assert_array_equal(best.predict(data), selector.labels_)


def test_default_search_gives_the_same_fit_in_any_range():
    a, b = (
        KSelector(param_range=r, random_state=0).fit(IRIS)
        for r in (range(1, 12), [9, 5])
    )
    np.testing.assert_array_equal(
        [a.candidate_labels_[k - 1] for k in (9, 5)], b.candidate_labels_
    )


def test_default_search_on_more_rows_than_its_sample():
    data, truth = make_blobs(25_000, n_features=4, centers=4, random_state=3)
    selector = KSelector(param_range=range(2, 7), random_state=0).fit(data.astype("f4"))
    assert selector.n_clusters_ == 4
    assert selector.best_estimator_.inertia_ <= sce.inertia_loss(data, truth) * 1.0001


@pytest.mark.parametrize("values", [range(1, 11), range(2, 11), range(2, 15)])
def test_elbow_when_the_range_nears_the_distinct_rows(values):
    data = np.vstack([X[y == c][:4] for c in range(3)]).repeat(20, axis=0)
    assert (
        KSelector(param_range=values, criterion="inertia", random_state=0)
        .fit(data)
        .n_clusters_
        == 3
    )
