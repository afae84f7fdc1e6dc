"""Reports, displays and scorers all read a fitted estimator in the same way."""

import numpy as np
import pandas as pd
import pytest
from common import X, y
from kmodes.kmodes import KModes
from kmodes.kprototypes import KPrototypes
from sklearn import metrics
from sklearn.cluster import DBSCAN, BisectingKMeans, KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from tslearn.clustering import TimeSeriesDBSCAN, TimeSeriesKMeans
from tslearn.metrics import dtw

import skclustereval as sce

pytestmark = pytest.mark.filterwarnings("ignore:The choice")


def silhouettes(model, X):
    clusters = sce.ClusterReport.from_estimator(model, X).clusters
    return [
        clusters["silhouette"] @ clusters["share"],
        sce.ClusterReportDisplay.from_estimator(model, X).displays["Silhouettes"].mean,
        sce.SilhouetteDisplay.from_estimator(model, X).mean,
        sce.silhouette_scorer(model, X),
    ]


@pytest.mark.parametrize(
    "search, space",
    [
        (sce.KSelector(KMeans(), param_range=[3], metric="cosine"), X),
        (sce.KSelector(param_range=[3], metric="cosine"), X),
        (
            make_pipeline(
                StandardScaler(),
                sce.KSelector(KMeans(), param_range=[3], metric="cosine"),
            ),
            scale(X),
        ),
        (
            sce.ClusterSearch(
                [(make_pipeline(PCA(1), KMeans(3)), {})],
                metric="cosine",
                space=StandardScaler(),
            ),
            scale(X),
        ),
    ],
)
@pytest.mark.slow
def test_the_metric_of_a_search(search, space):
    labels = search.fit_predict(X)
    expected = metrics.silhouette_score(space, labels, metric="cosine")
    np.testing.assert_allclose(silhouettes(search, X), expected)


@pytest.mark.slow
def test_bisecting_kmeans_keeps_its_own_labels():
    places = [40.7, -74] + 0.8 * np.random.default_rng(0).normal(size=(2000, 2))
    places = places.astype("f4")
    model = BisectingKMeans(8, random_state=0).fit(places)
    sizes = sce.ClusterReport.from_estimator(model, places).clusters["cardinality"]
    np.testing.assert_array_equal(sizes, np.bincount(model.labels_))


@pytest.mark.slow
def test_kprototypes_with_integer_codes():
    rng = np.random.default_rng(0)
    codes = np.where(rng.random(90) < 0.9, y, rng.integers(3, size=90))
    table = pd.DataFrame(
        {"a": X[:, 0], "code": 100 * codes, "word": np.array(list("xyz"))[y]}
    )
    model = KPrototypes(3, n_init=5, gamma=20, random_state=0).fit(
        table, categorical=[1, 2]
    )
    assert (
        sce.cluster_stability(model, table, n_resamples=3, random_state=0).min() > 0.9
    )
    sizes = sce.ClusterReport.from_estimator(model, table).clusters["cardinality"]
    np.testing.assert_array_equal(sizes, np.bincount(model.labels_))


def test_kmodes_with_integer_weights():
    table = pd.DataFrame({name: np.array(list("xyz"))[y] for name in "abc"})
    selector = sce.KSelector(KModes(n_init=1), param_range=[2, 3], random_state=0)
    assert ari(y, selector.fit_predict(table, sample_weight=1 + y)) == 1


def waves(padded):
    series = np.sin(np.linspace(0, 6, 16) * (1 + y[:30, None])) + 2 * y[:30, None]
    series += np.random.default_rng(0).normal(scale=0.05, size=series.shape)
    if padded:
        series[::2, -2:] = np.nan
    return series[:, :, None]


@pytest.mark.slow
@pytest.mark.parametrize(
    "model, values, metric, padded",
    [
        (TimeSeriesDBSCAN(metric="euclidean"), None, None, False),
        (TimeSeriesDBSCAN(min_ts=3), None, dtw, True),
        (
            TimeSeriesKMeans(metric="dtw", max_iter=3, max_iter_barycenter=3),
            [2, 3],
            dtw,
            True,
        ),
    ],
)
def test_series(model, values, metric, padded):
    series = waves(padded)
    selector = sce.KSelector(model, param_range=values, metric=metric, random_state=0)
    assert ari(y[:30], selector.fit_predict(series)) == 1
    np.testing.assert_array_equal(selector.predict(series + 1e-3), selector.labels_)
    measure = metric or (lambda a, b: np.linalg.norm(a - b))
    distances = [[measure(a, b) for a in series] for b in series]
    expected = metrics.silhouette_score(distances, y[:30], metric="precomputed")
    np.testing.assert_allclose(silhouettes(selector, series), expected)


def test_an_undefined_candidate_never_beats_a_defined_one():
    scorer = sce.make_cluster_scorer("davies_bouldin", undefined_score=-1)
    rows = np.random.default_rng(0).normal(size=(300, 10))
    with pytest.warns(UserWarning, match="below undefined_score"):
        scores = [scorer(KMeans(k, random_state=0).fit(rows), rows) for k in (2, 20)]
    with pytest.warns(UserWarning, match="all rows are noise"):
        assert scorer(DBSCAN(0.01).fit(rows), rows) == -1 < scores[0] < scores[1]
