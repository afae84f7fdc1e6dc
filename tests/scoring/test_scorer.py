"""Scorers inside scikit-learn's searches."""

import pickle
from functools import partial

import numpy as np
import pytest
from common import X, close, indices, y
from scipy.spatial.distance import cdist
from sklearn import config_context, metrics
from sklearn.cluster import (
    DBSCAN,
    HDBSCAN,
    AgglomerativeClustering,
    KMeans,
    MeanShift,
    SpectralClustering,
)
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError, UndefinedMetricWarning
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    cross_validate,
    validation_curve,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import skclustereval as sce
from skclustereval import NoSplit, make_cluster_scorer, silhouette_scorer

KMEANS = KMeans(3, n_init=3, random_state=0)
GRID = {"n_clusters": [2, 3, 4, 5]}


@indices()
def test_ready_made_scorers_equal_their_metric(index):
    sign, prefix = (1, "") if index.greater_is_better else (-1, "neg_")
    scorer = pickle.loads(pickle.dumps(getattr(sce, f"{prefix}{index.name}_scorer")))
    assert index.name in repr(scorer)
    assert scorer(KMEANS.fit(X), X) == close(sign * index.func(X, y))


@pytest.mark.parametrize(
    "search", [GridSearchCV, partial(RandomizedSearchCV, n_iter=4)]
)
@pytest.mark.parametrize("cv", [2, NoSplit()])
@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (KMEANS, "n_clusters"),
        (AgglomerativeClustering(), "n_clusters"),
        (GaussianMixture(random_state=0), "n_components"),
        (Pipeline([("m", KMEANS)]), "m__n_clusters"),
        (
            Pipeline(
                [
                    ("s", StandardScaler()),
                    ("p", "passthrough"),
                    ("m", AgglomerativeClustering()),
                ]
            ),
            "m__n_clusters",
        ),
    ],
)
def test_searches(search, cv, estimator, name):
    fitted = search(
        estimator, {name: [2, 3, 4, 5]}, scoring=silhouette_scorer, cv=cv
    ).fit(X)
    assert fitted.best_params_ == {name: 3} and fitted.best_score_ > 0.79


@pytest.mark.slow
def test_other_tools_of_model_selection():
    data, _ = make_blobs(600, n_features=4, centers=3, random_state=0)
    halving = HalvingGridSearchCV(
        KMEANS, GRID, scoring=silhouette_scorer, random_state=0
    )
    assert halving.fit(data).best_params_ == {"n_clusters": 3}
    _, test = validation_curve(
        KMEANS,
        X,
        None,
        param_name="n_clusters",
        param_range=[2, 3, 4],
        scoring=silhouette_scorer,
        n_jobs=2,
    )
    assert test.mean(axis=1).argmax() == 1
    scorer = make_cluster_scorer(
        ["silhouette", sce.davies_bouldin_score, "neg_inertia"]
    )
    result = cross_validate(KMEANS, X, scoring=scorer, cv=NoSplit())
    assert result["test_silhouette"][0] == close(metrics.silhouette_score(X, y))
    assert result["test_davies_bouldin"][0] == close(
        -metrics.davies_bouldin_score(X, y)
    )
    assert result["test_neg_inertia"][0] == close(-KMEANS.fit(X).inertia_)


def test_magnitude_with_an_elbow():
    grid = {"n_clusters": [8, 1, 2, 3, 4, 5, 6, 7], "n_init": [3]}
    search = GridSearchCV(
        KMEANS, grid, scoring=sce.neg_magnitude_scorer, refit=sce.select_elbow
    )
    assert search.fit(X).best_estimator_.n_clusters == 3


def test_held_out_rows_are_measured_from_the_estimators_centres():
    model, fold = KMEANS.fit(X), X[y > 0] + 1
    assert sce.neg_magnitude_scorer(model, fold) == close(
        -model.transform(fold).min(axis=1).sum()
    )


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("as_dict", [False, True])
def test_weights_reach_the_score(routing, as_dict):
    weights = np.arange(90) % 4
    with config_context(enable_metadata_routing=routing):
        model = KMeans(n_init=3, random_state=0)
        model = model.set_fit_request(sample_weight=True) if routing else model
        scoring = {"score": silhouette_scorer} if as_dict else silhouette_scorer
        search = GridSearchCV(model, GRID, scoring=scoring, refit="score", cv=NoSplit())
        search.fit(X, sample_weight=weights)
    assert search.best_score_ == close(
        metrics.silhouette_score(X.repeat(weights, 0), y.repeat(weights))
    )


def test_score_request():
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        make_cluster_scorer("silhouette").set_score_request(sample_weight=True)
    with config_context(enable_metadata_routing=True):
        scorer = make_cluster_scorer("inertia").set_score_request(sample_weight="w")
        result = cross_validate(
            KMEANS, X, scoring=scorer, cv=NoSplit(), params={"w": np.full(90, 2)}
        )
    assert result["test_score"][0] == close(-2 * sce.inertia_loss(X, y))


@pytest.mark.parametrize("target", [None, y])
def test_metric_as_scoring_stops_the_search(target):
    with pytest.raises(ValueError, match="use neg_magnitude_scorer"):
        GridSearchCV(KMEANS, GRID, scoring=sce.magnitude_loss).fit(X, target)
    with pytest.raises(ValueError, match="use silhouette_scorer"):
        sce.silhouette_score(KMEANS, X)


@pytest.mark.parametrize(
    "model",
    [
        HDBSCAN(metric="precomputed", copy=False),
        DBSCAN(3, metric="precomputed"),
        AgglomerativeClustering(3, metric="precomputed", linkage="average"),
    ],
)
def test_precomputed(model):
    D = cdist(X, X)
    model.fit(D.copy())
    assert silhouette_scorer(model, D) == close(metrics.silhouette_score(X, y))
    np.testing.assert_array_equal(D, cdist(X, X))
    with pytest.raises(ValueError, match="needs coordinates"):
        sce.calinski_harabasz_scorer(model, D)
    for block in (D[:45, 45:], D[:30, 30:]):
        with pytest.raises(ValueError, match="NoSplit"):
            silhouette_scorer(model, block)


def test_similarities_are_refused():
    similarities = np.exp(-cdist(X, X))
    model = SpectralClustering(3, affinity="precomputed").fit(similarities)
    with pytest.raises(ValueError, match="similarities"):
        silhouette_scorer(model, similarities)


def test_follows_the_clusterers_metric():
    model = AgglomerativeClustering(3, metric="cosine", linkage="average").fit(X)
    labels = model.labels_
    assert silhouette_scorer(model, X) == close(
        metrics.silhouette_score(X, labels, metric="cosine")
    )
    told = make_cluster_scorer("silhouette", metric="euclidean")
    assert told(model, X) == close(metrics.silhouette_score(X, labels))
    model = DBSCAN(3, metric="minkowski", p=3).fit(X)
    assert silhouette_scorer(model, X) == close(
        metrics.silhouette_score(X, y, metric="minkowski", p=3)
    )


def test_spaces():
    data = X * [1, 3]
    model = make_pipeline(StandardScaler(), PCA(1), KMEANS).fit(data)
    labels = model.predict(data)
    for space, seen in [
        ("transformed", model[:-1].transform(data)),
        ("input", data),
        (StandardScaler(), model[0].transform(data)),
        (FrozenEstimator(model[0]), model[0].transform(data)),
    ]:
        scorer = make_cluster_scorer("silhouette", space=space)
        assert scorer(model, data) == close(metrics.silhouette_score(seen, labels))
    assert make_cluster_scorer("inertia", space="input")(model, data) == close(
        -sce.inertia_loss(data, labels)
    )


def test_scoring_changes_nothing():
    data = X.copy()
    model = make_pipeline(StandardScaler(copy=False), AgglomerativeClustering(3)).fit(
        X.copy()
    )
    labels = model[-1].labels_.copy()
    assert silhouette_scorer(FrozenEstimator(model), data[::-1][:50]) > 0.79
    np.testing.assert_array_equal(model[-1].labels_, labels)
    np.testing.assert_array_equal(data, X)


def test_labels_attribute_is_a_promise():
    model, scorer = (
        DBSCAN(3).fit(X),
        make_cluster_scorer("silhouette", response_method="labels_"),
    )
    assert scorer(model, X) == close(metrics.silhouette_score(X, y))
    with pytest.raises(ValueError, match="fitted on"):
        scorer(model, X[:40])
    with pytest.raises(NotFittedError):
        scorer(DBSCAN(), X)


def test_own_functions():
    def size_loss(X, labels, extra=0):
        return np.bincount(labels).max() + extra

    model = KMEANS.fit(X)
    assert make_cluster_scorer(size_loss, extra=1)(model, X) == -31
    assert make_cluster_scorer(size_loss, greater_is_better=True)(model, X) == 30
    assert make_cluster_scorer(metrics.davies_bouldin_score)(model, X) < 0
    both = make_cluster_scorer([size_loss, "silhouette"], metric="manhattan")(model, X)
    assert both == {
        "size": -30,
        "silhouette": close(metrics.silhouette_score(X, y, metric="manhattan")),
    }
    with pytest.raises(ValueError, match="takes no sample_weight"):
        make_cluster_scorer(size_loss)(model, X, sample_weight=np.ones(90))


def test_undefined_is_nan():
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(silhouette_scorer(DBSCAN(100).fit(X), X))


@pytest.mark.parametrize(
    ("func", "options", "message"),
    [
        ("best", {}, "Unknown metric"),
        (lambda X, labels: 0, {}, "greater_is_better"),
        ([], {}, "at least one"),
        ("silhouette", {"space": "output"}, "space must be"),
        ("silhouette", {"response_method": "transform"}, "response_method"),
        ("silhouette", {"sample_weight": y}, "search's fit"),
        ("calinski_harabasz", {"metric": "cosine"}, "These indices take it"),
    ],
)
def test_bad_settings(func, options, message):
    with pytest.raises(ValueError, match=message):
        make_cluster_scorer(func, **options)


def test_a_refit_is_scored_with_its_own_centres():
    scorer = make_cluster_scorer("inertia", response_method="fit_predict")
    assert scorer(KMEANS.fit(X + 100), X) == close(-sce.inertia_loss(X, y))


def test_noise_that_predict_hides():
    model = MeanShift(bandwidth=1.5, cluster_all=False).fit(X)
    assert model.labels_.min() == -1
    assert silhouette_scorer(model, X) == close(sce.silhouette_score(X, model.labels_))


def test_a_refit_respects_the_clusterers_request():
    weights = 1 + np.arange(90) % 5
    with config_context(enable_metadata_routing=True):
        model = DBSCAN(1, min_samples=8).set_fit_request(sample_weight=False).fit(X)
        value = silhouette_scorer(model, X, sample_weight=weights)
    assert value == close(sce.silhouette_score(X, model.labels_, sample_weight=weights))


def test_the_clusterers_metric_settings_reach_any_function():
    settings = {"metric_params": {"V": np.diag([1, 100.0])}, "algorithm": "ball_tree"}
    model = DBSCAN(1.5, metric="mahalanobis", **settings).fit(X)
    assert silhouette_scorer(model, X) == close(
        sce.silhouette_score(X / [1, 10], model.labels_)
    )
    value = make_cluster_scorer(metrics.silhouette_score)(
        DBSCAN(3, metric="minkowski", p=3).fit(X), X
    )
    assert value == close(metrics.silhouette_score(X, y, metric="minkowski", p=3))
