"""Mixed tables, distances alone, and the clusterers of kmodes and tslearn."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from common import X, close, indices, precomputed, takes_distances, y
from kmodes.kmodes import KModes
from kmodes.kprototypes import KPrototypes
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score as ari
from tslearn.clustering import TimeSeriesKMeans
from tslearn.metrics import dtw

import skclustereval as sce

rng = np.random.default_rng(0)
WORDS = pd.DataFrame(
    {
        f"q{j}": np.array(list("abcd"))[
            np.where(rng.random(90) < 0.9, (y + j) % 3, rng.integers(4, size=90))
        ]
        for j in range(8)
    }
)
MIXED = WORDS.iloc[:, :3].assign(a=X[:, 0], b=1000 * X[:, 1])
GAPPY = MIXED.mask(rng.random(MIXED.shape) < 0.05)
WAVES = np.sin(np.linspace(0, 6, 20) * (1 + y[:45, None]))
WAVES = (WAVES + rng.normal(scale=0.1, size=WAVES.shape))[:, :, None]


def plain_gower(table):
    terms = []
    for name in table:
        known, values = table[name].notna().to_numpy(), table[name].to_numpy(object)
        if pd.api.types.is_numeric_dtype(table[name]):
            term = abs(values[:, None] - values) / np.ptp(values[known])
        else:
            term = values[:, None] != values
        terms.append(np.where(known[:, None] & known, term.astype(float), np.nan))
    return np.ma.masked_invalid(terms).mean(axis=0).filled(1)


@pytest.mark.parametrize("table", [WORDS, MIXED, GAPPY])
@pytest.mark.parametrize("convert", [lambda table: table, pl.from_pandas])
def test_gower_distances(table, convert):
    found = sce.gower_distances(convert(table))
    np.testing.assert_allclose(found, plain_gower(table), atol=1e-12)


def test_codes_are_not_amounts():
    codes = WORDS.apply(lambda column: pd.factorize(column)[0] ** 3)
    for found in (
        sce.gower_distances(codes.astype("category")),
        sce.gower_distances(codes, categorical="all"),
        sce.gower_distances(codes, categorical=list(codes)),
    ):
        np.testing.assert_allclose(found, plain_gower(WORDS), atol=1e-12)


@indices(takes_distances)
def test_every_index_takes_gower(index):
    expected = index.func(plain_gower(GAPPY), y, **precomputed(index, 5))
    assert index.func(GAPPY, y, metric="gower") == close(expected, 1e-6)


@pytest.mark.parametrize("search", [sce.KSelector, sce.ClusterSearch])
@pytest.mark.slow
def test_searches_by_gower(search):
    found = search(metric="gower", random_state=0).fit(GAPPY)
    assert ari(y, found.labels_) > 0.9
    np.testing.assert_array_equal(found.predict(GAPPY), found.labels_)
    np.testing.assert_array_equal(found.predict(GAPPY[:7]), found.labels_[:7])
    assert "3 clusters" in str(sce.ClusterReport.from_estimator(found, GAPPY))


@pytest.mark.parametrize(
    "call",
    [
        sce.KSelector().fit,
        sce.KSelector(KMeans()).fit,
        sce.ClusterSearch().fit,
        lambda table: sce.silhouette_score(table, y),
    ],
)
def test_strings_where_numbers_are_needed(call):
    with pytest.raises(ValueError, match=r"\['q0', 'q1', 'q2'\].*TableEncoder.*gower"):
        call(MIXED)


def test_kmodes_is_judged_by_matching():
    codes = WORDS.apply(lambda column: pd.factorize(column)[0] ** 3)
    for table in (WORDS, codes):
        model = KModes(init="Cao", n_init=1)
        found = sce.KSelector(model, criterion=["auto", "silhouette"]).fit(table)
        assert ari(y, found.labels_) > 0.9
        expected = sce.silhouette_score(codes, found.labels_, metric="hamming")
        assert found.results_["silhouette"][found.best_index_] == close(expected)
        assert sce.silhouette_scorer(found.best_estimator_, table) == close(expected)
        np.testing.assert_array_equal(found.predict(table), found.labels_)


def test_kprototypes_finds_its_columns():
    table = MIXED.assign(b=X[:, 1])
    model = KPrototypes(n_init=1, random_state=0)
    found = sce.KSelector(model, param_range=range(1, 6)).fit(table)
    assert ari(y, found.labels_) == 1
    np.testing.assert_array_equal(found.predict(table), found.labels_)


def test_series():
    found = sce.KSelector(TimeSeriesKMeans(n_init=2), random_state=0).fit(WAVES)
    assert ari(y[:45], found.labels_) == 1
    np.testing.assert_array_equal(found.predict(WAVES), found.labels_)
    expected = sce.silhouette_score(WAVES[:, :, 0], found.labels_)
    assert sce.silhouette_scorer(found, WAVES) == close(expected)


@pytest.mark.slow
def test_warped_series_need_their_distance():
    model = TimeSeriesKMeans(metric="dtw", max_iter=2, max_iter_barycenter=2)
    selector = sce.KSelector(model, param_range=[2, 3, 4], random_state=0)
    with pytest.raises(ValueError, match=r"tslearn\.metrics\.dtw"):
        selector.fit(WAVES)
    selector.set_params(metric=dtw, criterion="silhouette").fit(WAVES)
    distances = [[dtw(a, b) for a in WAVES] for b in WAVES]
    expected = sce.silhouette_score(distances, selector.labels_, metric="precomputed")
    assert selector.best_score_ == close(expected)


def test_elbow_and_scatter_from_distances_alone():
    model = AgglomerativeClustering(metric="precomputed", linkage="average")
    found = sce.KSelector(model, criterion="inertia").fit(distances := cdist(X, X))
    assert found.n_clusters_ == 3
    expected = sce.inertia_loss(X, found.labels_)
    assert found.results_["inertia"][found.best_index_] == close(expected)
    shown = sce.ClusterScatterDisplay.from_estimator(found, distances)
    np.testing.assert_allclose(np.sort(pdist(shown.points)), np.sort(pdist(X)), 1e-6)


@pytest.mark.parametrize(
    "column",
    [
        pd.DataFrame({"embedding": list(X)}),
        pd.Series(X.tolist()),
        pl.DataFrame({"embedding": X}),
        pl.DataFrame({"embedding": X.tolist()}),
    ],
)
@pytest.mark.slow
def test_a_column_of_vectors_is_the_matrix(column):
    assert sce.silhouette_score(column, y) == sce.silhouette_score(X, y)
    for search in (sce.KSelector(), sce.KSelector(KMeans()), sce.ClusterSearch()):
        assert ari(y, search.fit(column).predict(column)) == 1
        assert "3 clusters" in str(sce.ClusterReport.from_estimator(search, column))
    assert not sce.cluster_drift(search, column, column)["drifted"].any()


def test_rows_that_are_mostly_gaps_do_not_vote():
    table = MIXED.assign(site="north")
    table.iloc[:2, :-1] = None
    found = sce.KSelector(metric="gower", random_state=0).fit(table)
    np.testing.assert_array_equal(found.predict(table), found.labels_)
    assert (
        ari(found.predict(table[2:].assign(site="north", a=X[2:, 0] + 1e-9)), y[2:])
        > 0.9
    )
