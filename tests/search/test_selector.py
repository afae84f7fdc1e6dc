"""KSelector as a scikit-learn estimator, around any clusterer."""

import pickle

import numpy as np
import pandas as pd
import pytest
from common import X, close, expected_failed_checks, indices, y
from scipy.spatial.distance import cdist
from sklearn import cluster, config_context, metrics
from sklearn.base import clone
from sklearn.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import skclustereval as sce
from skclustereval import KSelector

RANGE = range(2, 7)


def assert_finds_the_blobs(selector):
    assert selector.n_clusters_ == 3
    assert metrics.adjusted_rand_score(y, selector.labels_) == 1


@parametrize_with_checks(
    [
        KSelector(),
        KSelector(AgglomerativeClustering(), criterion="silhouette"),
        KSelector(GaussianMixture(), param_range=[1, 2, 3, 4], criterion="bic"),
    ],
    expected_failed_checks=expected_failed_checks,
)
@pytest.mark.filterwarnings("ignore:The choice")
@pytest.mark.slow
def test_estimator_checks(estimator, check):
    check(estimator)


class Plain:
    def __repr__(self):
        return "Plain()"

    """No base class, no get_params and no predict."""

    def __init__(self, n_clusters=2):
        self.n_clusters = n_clusters

    def fit(self, X):
        if self.n_clusters == 13:
            raise RuntimeError("unlucky")
        self.labels_ = AgglomerativeClustering(self.n_clusters).fit(X).labels_


@pytest.mark.parametrize("criterion", ["auto", "silhouette"])
@pytest.mark.parametrize(
    "estimator",
    [
        None,
        KMeans(),
        cluster.MiniBatchKMeans(),
        cluster.BisectingKMeans(),
        AgglomerativeClustering(),
        cluster.SpectralClustering(gamma=0.1),
        cluster.Birch(),
        GaussianMixture(),
        Plain(),
        make_pipeline(KMeans()),
        make_pipeline(StandardScaler(), make_pipeline(PCA(2), GaussianMixture())),
    ],
    ids=repr,
)
def test_any_clusterer(estimator, criterion):
    before = pickle.dumps(estimator)
    selector = KSelector(estimator, criterion=criterion, random_state=0).fit(X)
    assert_finds_the_blobs(selector)
    assert pickle.dumps(estimator) == before
    np.testing.assert_array_equal(selector.predict(X), selector.labels_)
    assert pd.DataFrame(selector.results_)["rank"][selector.best_index_] == 1


@pytest.mark.parametrize("criterion", ["auto", "silhouette", "dbcv"])
@pytest.mark.filterwarnings("ignore:The choice")
def test_density_clusterers(criterion):
    eps = KSelector(
        DBSCAN(),
        param_name="eps",
        param_range=[0.01, 0.5, 2.5, 30],
        criterion=criterion,
    )
    assert_finds_the_blobs(eps.fit(X))
    assert eps.best_params_ == {"eps": 2.5}
    assert list(eps.results_["noise_fraction"][[0, 2]]) == [1, 0]
    sizes = KSelector(
        HDBSCAN(copy=True),
        param_name="min_cluster_size",
        param_range=[2, 10, 50],
        criterion=criterion,
    )
    assert_finds_the_blobs(sizes.fit(X))


@indices()
@pytest.mark.filterwarnings("ignore:The choice")
def test_every_index_is_a_criterion(index):
    selector = KSelector(
        AgglomerativeClustering(), param_range=RANGE, criterion=index.name
    ).fit(X)
    expected = [index.func(X, AgglomerativeClustering(k).fit_predict(X)) for k in RANGE]
    np.testing.assert_allclose(selector.results_[index.name], expected, atol=1e-12)
    sign = 1 if index.greater_is_better else -1
    np.testing.assert_array_equal(
        selector.results_["score"], sign * selector.results_[index.name]
    )


@pytest.mark.parametrize(
    "criterion",
    [
        sce.silhouette_score,
        metrics.calinski_harabasz_score,
        sce.neg_davies_bouldin_scorer,
        sce.neg_magnitude_scorer,
        sce.make_cluster_scorer("silhouette", space="input"),
        sce.make_cluster_scorer(["silhouette", "dunn"]),
        lambda estimator, X, y: metrics.silhouette_score(X, estimator.predict(X)),
        "adjusted_rand_score",
    ],
)
def test_forms_of_criterion(criterion):
    model = make_pipeline(StandardScaler(), KMeans())
    assert_finds_the_blobs(
        KSelector(model, criterion=criterion, random_state=0).fit(X, y)
    )


def test_around_a_pipeline_the_head_is_fitted_once():
    calls = []
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(note="text")
    head = make_column_transformer((StandardScaler(), ["a", "b"]))
    spy = FunctionTransformer(lambda data: calls.append(1) or data)
    model = Pipeline([("head", head), ("spy", spy), ("model", KMeans())])
    selector = KSelector(model, param_name="model__n_clusters", random_state=0).fit(
        frame
    )
    assert len(calls) == 1
    assert selector.best_params_ == {"model__n_clusters": 3}
    assert list(selector.feature_names_in_) == ["a", "b", "note"]
    np.testing.assert_array_equal(selector.predict(frame), selector.labels_)


@pytest.mark.slow
def test_as_a_pipeline_step():
    labels = make_pipeline(
        StandardScaler(), KSelector(GaussianMixture(), criterion="bic", random_state=0)
    ).fit_predict(X)
    assert metrics.adjusted_rand_score(y, labels) == 1
    model = clone(
        make_pipeline(KSelector(random_state=0), StandardScaler()).set_output(
            transform="pandas"
        )
    )
    assert list(model.fit_transform(X).columns) == ["kmeans0", "kmeans1", "kmeans2"]
    search = GridSearchCV(
        KSelector(random_state=0),
        {"criterion": ["auto", "bic"]},
        scoring=sce.silhouette_scorer,
    )
    assert search.fit(X).best_score_ > 0.7


def test_one_tree_gives_the_direct_fit():
    best = (
        KSelector(AgglomerativeClustering(), param_range=RANGE).fit(X).best_estimator_
    )
    np.testing.assert_equal(vars(best), vars(AgglomerativeClustering(3).fit(X)))


@pytest.mark.parametrize(
    "criterion", ["auto", sce.Gap(3), sce.Stability(3), sce.PredictionStrength(2)]
)
@pytest.mark.filterwarnings("ignore:The choice")
def test_reproducible_whatever_n_jobs(criterion):
    a, b = (
        KSelector(
            KMeans(), param_range=RANGE, criterion=criterion, n_jobs=n, random_state=5
        ).fit(X)
        for n in (1, 2)
    )
    np.testing.assert_allclose(a.results_["score"], b.results_["score"], rtol=1e-12)
    np.testing.assert_array_equal(a.candidate_labels_, b.candidate_labels_)


def test_a_configured_seed_is_kept():
    assert (
        KSelector(KMeans(random_state=7), random_state=1)
        .fit(X)
        .best_estimator_.random_state
        == 7
    )


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("place", ["alone", "around", "inside"])
def test_weights_reach_the_fit_and_the_score(routing, place):
    data, weights = (
        np.vstack([X, X[y == 0] + 50]),
        np.r_[np.arange(90) % 3 + 1, np.zeros(30)],
    )
    with config_context(enable_metadata_routing=routing):
        model, params = KMeans(n_init=5), {"sample_weight": weights}
        model = model.set_fit_request(sample_weight=True) if routing else model
        if place == "around":
            model = make_pipeline(FunctionTransformer(), model)
        outer = selector = KSelector(model, criterion="silhouette", random_state=0)
        if place == "inside":
            outer = make_pipeline(FunctionTransformer(), selector)
            params = params if routing else {"kselector__sample_weight": weights}
        outer.fit(data, **params)
    assert selector.n_clusters_ == 3
    assert selector.best_score_ == close(
        sce.silhouette_score(X, y, sample_weight=weights[:90])
    )


def test_weights_that_the_clusterer_cannot_take():
    with pytest.warns(UserWarning, match="only the criterion is weighted"):
        assert_finds_the_blobs(
            KSelector(AgglomerativeClustering()).fit(X, sample_weight=y + 1)
        )


@pytest.mark.filterwarnings("ignore:The choice")
def test_precomputed_input_is_unchanged():
    D = cdist(X, X)
    model = HDBSCAN(metric="precomputed", copy=False)
    assert_finds_the_blobs(
        KSelector(model, param_name="min_cluster_size", param_range=[5, 9]).fit(D)
    )
    np.testing.assert_array_equal(D, cdist(X, X))
    with pytest.raises(ValueError, match="needs coordinates"):
        KSelector(
            model, param_name="min_cluster_size", param_range=[5], criterion="pbm"
        ).fit(D)


def test_a_failing_candidate():
    with pytest.warns(FitFailedWarning, match=r"\[13\].*unlucky"):
        selector = KSelector(Plain(), param_range=[2, 13, 3, 4, 1000]).fit(X)
    assert_finds_the_blobs(selector)
    assert list(selector.results_["param_value"]) == [2, 13, 3, 4]
    assert np.isnan(selector.results_["score"][1])


def test_no_valid_candidate():
    with pytest.raises(ValueError, match=r"No candidate is valid.*unlucky"):
        KSelector(Plain(), param_range=[13]).fit(X)
    with pytest.raises(
        ValueError, match="all rows are noise; there is only one cluster"
    ):
        KSelector(
            DBSCAN(), param_name="eps", param_range=[0.01, 99], criterion="silhouette"
        ).fit(X)


def test_reports_the_clusters_found():
    selector = KSelector(KMeans(), param_range=[6], criterion="silhouette").fit(
        np.eye(3)[y]
    )
    assert selector.n_clusters_ == 3


@pytest.mark.parametrize("values", [[2, 3], [3, 4, 5]])
def test_warns_at_an_edge(values):
    with pytest.warns(UserWarning, match="edge"):
        KSelector(param_range=values, criterion="silhouette", random_state=0).fit(X)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("criterion", ["auto", "silhouette", "inertia", "magnitude"])
@pytest.mark.parametrize("values", [None, RANGE])
def test_two_clusters_at_the_start_of_a_range(criterion, values):
    data, _ = make_blobs(200, centers=[[0, 0], [12, 0]], random_state=0)
    assert (
        KSelector(param_range=values, criterion=criterion, random_state=0)
        .fit(data)
        .n_clusters_
        == 2
    )


def test_own_rule():
    selector = KSelector(param_range=RANGE, rule=lambda results: 2, random_state=0).fit(
        X
    )
    assert selector.n_clusters_ == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimator": StandardScaler()}, "as param_name"),
        ({"estimator": DBSCAN(), "param_name": "leaf_size"}, "param_range"),
        (
            {
                "estimator": make_pipeline(PCA(), KMeans()),
                "param_name": "pca__n_components",
            },
            "ClusterSearch",
        ),
        ({"estimator": KMeans}, "instance"),
        ({"param_name": "tol", "param_range": [0.1]}, "estimator"),
        ({"param_range": 5}, "must list"),
        ({"param_range": (2, 10)}, "list or a range"),
        ({"param_range": []}, "no value"),
        ({"criterion": "best"}, "Unknown criterion"),
        ({"criterion": []}, "at least one"),
        ({"criterion": sce.Gap(1)}, "n_references"),
        ({"rule": "max"}, "must be a function"),
        ({"rule": sce.select_one_se}, "standard errors"),
        ({"rule": lambda results: 99}, "no fitted candidate"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        KSelector(**settings).fit(X)


def test_verbose(capsys):
    KSelector(param_range=RANGE, criterion=sce.Gap(2), random_state=0, verbose=1).fit(X)
    out = capsys.readouterr().out
    assert (
        "candidates: 5/5" in out
        and "references: 2/2" in out
        and "chose n_clusters=3" in out
    )


def test_callbacks():
    callback = pytest.importorskip("sklearn.callback")
    events = []

    class Recorder(callback.FitCallback):
        def setup(self, estimator, context):
            events.append("setup")

        def on_fit_task_begin(self, estimator, context):
            events.append("begin")

        def on_fit_task_end(self, estimator, context):
            events.append(context.task_name)

        def teardown(self, estimator, context):
            events.append("teardown")

    selector = KSelector(param_range=RANGE, random_state=0)
    assert_finds_the_blobs(
        selector.set_callbacks(Recorder(), callback.ProgressBar()).fit(X)
    )
    told = [event for event in events if "best so far" in event]
    assert told[-1].startswith("n_clusters=6: 6 clusters, score 0.")
    assert len(told) == 5 and told[-1].endswith("best so far n_clusters=3")
    ends = [event for event in events if event not in ["begin", *told]]
    assert ends == ["setup", *["step"] * 5, "candidates", "fit", "teardown"]
    assert events.count("begin") == 12


def test_a_class_with_only_fit_predict_and_keywords():
    class Bare:
        n_clusters = 2

        def fit_predict(self, X, **kwargs):
            self.seen = list(kwargs)
            return KMeans(self.n_clusters, n_init=3).fit_predict(X, **kwargs)

    selector = KSelector(Bare()).fit(X, sample_weight=np.ones(90))
    assert_finds_the_blobs(selector)
    assert selector.best_estimator_.seen == ["sample_weight"]


def test_routing_to_the_score_and_the_criterion():
    weights = 1 + np.arange(90) % 3
    with config_context(enable_metadata_routing=True):
        scorer = sce.make_cluster_scorer("silhouette").set_score_request(
            sample_weight=False
        )
        model = make_pipeline(KSelector(criterion=scorer, random_state=0)).fit(
            X, sample_weight=weights
        )
        assert model.score(X, sample_weight=weights) == close(
            -model[-1].best_estimator_.inertia_
        )
    assert model[-1].best_score_ == close(metrics.silhouette_score(X, y))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_a_clusterer_that_collapses_is_no_evidence_of_one_cluster(factor):
    with pytest.raises(ValueError, match="scale of X"):
        KSelector(KMeans(), random_state=0).fit(X * factor)


def test_candidates_share_their_affinity_matrix():
    seen = []

    def scorer(estimator, X):
        seen.append(estimator.affinity_matrix_)
        return -abs(estimator.n_clusters - 3)

    KSelector(
        cluster.SpectralClustering(gamma=0.1), param_range=[2, 3, 4], criterion=scorer
    ).fit(X)
    assert seen[0] is seen[1] is seen[2]
