"""Following clusters over time."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import clone
from sklearn.cluster import (
    DBSCAN,
    HDBSCAN,
    AgglomerativeClustering,
    Birch,
    KMeans,
    MeanShift,
)
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skclustereval import (
    ClusterSearch,
    DriftDisplay,
    KSelector,
    SampleCut,
    cluster_drift,
)


def population(seed, sizes=(200, 200, 200), n_columns=5, apart=12, draw="normal"):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, sum(sizes), p=np.divide(sizes, sum(sizes)))
    noise = getattr(rng, draw)(size=(len(y), n_columns))
    return noise + apart * np.eye(3, n_columns)[y], y


def fitted(X):
    return KMeans(3, init=12 * np.eye(3, X.shape[1])).fit(X)


@pytest.mark.parametrize(
    "settings", [{}, {"apart": 2}, {"n_columns": 60}, {"draw": "lognormal"}]
)
@pytest.mark.slow
def test_false_alarms_are_rare(settings):
    alarms = 0
    for seed in range(40):
        old, new = (population([seed, i], **settings)[0] for i in range(2))
        alarms += cluster_drift(fitted(old), old, new)["drifted"].any()
    assert alarms <= 2


@pytest.mark.parametrize("n_columns", [3, 50])
@pytest.mark.parametrize(
    "model",
    [
        KMeans(3, n_init=5, random_state=0),
        AgglomerativeClustering(3),
        make_pipeline(StandardScaler(with_std=False), KSelector(random_state=0)),
    ],
)
def test_a_shift_of_one_deviation(model, n_columns):
    (old, y), (new, z) = (population(i, n_columns=n_columns) for i in range(2))
    new[z == 1, 0] += 1
    moved = model.fit_predict(old)[y == 1][0]
    table = cluster_drift(model, old, new)
    assert list(table["label"][table["drifted"]]) == [moved]
    assert table["shift"][moved] == pytest.approx(1, abs=0.25)
    assert table["share_new"][moved] == np.mean(z == 1)
    assert table["share_reference"][moved] == np.mean(y == 1)


def test_a_changed_share_and_a_vanished_cluster():
    old, new = population(0)[0], population(1, (0, 200, 100))[0]
    table = cluster_drift(fitted(old), old, new)
    assert list(table["drifted"]) == [True, True, False]
    assert table["share_new"][0] == 0 and np.isnan(table["shift"][0])


@pytest.mark.parametrize("model", [KMeans(3, n_init=5, random_state=0), DBSCAN(2.5)])
def test_rows_unlike_any_before(model):
    (old, _), (new, z) = population(0), population(1)
    odd = np.flatnonzero(z == 2)[:40]
    new[odd, 4] += 8 * (-1) ** np.arange(40)
    table = cluster_drift(model.fit(old), old, new)
    assert table["unusual_share"].max() == pytest.approx(40 / sum(z == 2), abs=0.03)
    assert table["drifted"][table["unusual_share"].argmax()]


def test_a_trivial_change_in_many_rows():
    old, new = (
        population(0, [100_000] * 3)[0],
        population(1, [105_000, 10**5, 10**5])[0],
    )
    assert not cluster_drift(fitted(old), old, new + 0.04)["drifted"].any()


def test_sparse_rows():
    old, new = population(0)[0], population(1)[0] + 0.3
    expected = cluster_drift(fitted(old), old, new)
    found = cluster_drift(fitted(old), *map(sparse.csr_array, (old, new)))
    np.testing.assert_allclose(found["shift"], expected["shift"])


def test_unfitted():
    with pytest.raises(NotFittedError):
        cluster_drift(KMeans(), *[population(0)[0]] * 2)


def test_display():
    old, new = population(0)[0], population(1)[0] + 0.5
    display = DriftDisplay.from_estimator(fitted(old), old, new)
    widths = [bar.get_width() for bar in display.bars_[1]]
    np.testing.assert_allclose(widths, cluster_drift(fitted(old), old, new)["shift"])


@pytest.mark.slow
def test_one_column_among_hundreds():
    for seed in range(5):
        (old, _), (new, z) = (population([seed, i], n_columns=768) for i in range(2))
        new[z == 1, 9] += 1
        assert list(cluster_drift(fitted(old), old, new)["drifted"]) == [0, 1, 0]


def test_both_sides_of_a_density_clustering_are_labelled_alike():
    old, new = (
        population(i, [1000] * 3, draw="standard_exponential")[0] for i in (0, 1)
    )
    assert not cluster_drift(DBSCAN(0.7).fit(old), old, new)["drifted"].any()


def test_other_columns():
    old = pd.DataFrame(population(0)[0], columns=list("abcde"))
    for new in (old[list("edcba")], old.to_numpy()[:, 1:]):
        with pytest.raises(ValueError, match="columns of the fitted"):
            cluster_drift(DBSCAN(2).fit(old), old, new)


def with_noise(seed, n_rows, share):
    X = population(seed, [n_rows // 3] * 3, n_columns=3)[0]
    n_noise = int(share * len(X))
    X[:n_noise] = np.random.default_rng(seed).uniform(-8, 20, (n_noise, 3))
    return X


CLUSTERERS = [
    KMeans(3, n_init=3),
    KMeans(12),
    GaussianMixture(5),
    Birch(n_clusters=3),
    MeanShift(bandwidth=4, bin_seeding=True, cluster_all=False),
    AgglomerativeClustering(5),
    DBSCAN(1),
    HDBSCAN(10, copy=True),
    SampleCut(4, method="spectral"),
]


@pytest.mark.slow
@pytest.mark.parametrize("clusterer", CLUSTERERS, ids=repr)
@pytest.mark.parametrize("in_selector", [False, True])
def test_false_alarms_of_every_kind_of_clusterer(clusterer, in_selector):
    alarms = 0
    settings = product([0, 0.05], [(150, 150), (150, 3000), (1500, 1500)], range(3))
    for i, (share, sizes, _) in enumerate(settings):
        old, new = (with_noise([i, j], n, share) for j, n in enumerate(sizes))
        model = clone(clusterer)
        if in_selector:
            model = ClusterSearch([(model, {})], criterion="calinski_harabasz")
        alarms += cluster_drift(model.fit(old), old, new)["drifted"].any()
    assert alarms <= 2


@pytest.mark.slow
def test_a_selector_of_a_density_clusterer():
    alarms = 0
    for seed in range(8):
        old, new = (with_noise([seed, i], 600, 0.1) for i in range(2))
        model = KSelector(HDBSCAN(copy=True), random_state=0).fit(old)
        alarms += cluster_drift(model, old, new)["drifted"].any()
    assert alarms <= 1


@pytest.mark.slow
def test_noise_among_very_many_new_rows():
    old, new = with_noise(0, 6000, 0.03), with_noise(1, 400_000, 0.03)
    assert not cluster_drift(DBSCAN(0.8).fit(old), old, new)["drifted"].any()


@pytest.mark.parametrize(
    "model",
    [GaussianMixture(8), KMeans(8), make_pipeline(PCA(3), KMeans(4))],
    ids=repr,
)
@pytest.mark.slow
def test_a_model_that_has_overfitted(model):
    alarms = 0
    for seed in range(10):
        old, new = np.random.default_rng(seed).normal(size=(2, 300, 20))
        alarms += cluster_drift(model.fit(old), old, new)["drifted"].any()
    assert alarms <= 1
    assert cluster_drift(model, old, new + 1)["drifted"].any()


def test_a_city_that_is_absent_moves_no_other():
    rng = np.random.default_rng(0)
    cities = np.radians([[40, -100], [50, 10], [35, 140]])
    old = cities[np.arange(600) % 3] + rng.normal(0, 0.002, (600, 2))
    new = cities[[0, 2] * 200] + rng.normal(0, 0.002, (400, 2))
    table = cluster_drift(DBSCAN(0.01, metric="haversine").fit(old), old, new)
    assert np.nanmax(table["shift"]) < 0.35


def test_rows_that_have_collapsed_on_their_centers():
    old = population(0)[0]
    model = fitted(old)
    table = cluster_drift(model, old, model.cluster_centers_[model.labels_])
    assert table["drifted"].all()
    np.testing.assert_array_equal(table["spread_ratio"], 0)
