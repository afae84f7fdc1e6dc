"""Renaming, merging, splitting and matching clusters."""

import copy
import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skclustereval as sce
from skclustereval._plot.style import cluster_colors

CENTERS = [[x, y] for x in (0, 40, 90) for y in (0, 9)]
X, FINE = make_blobs(300, centers=CENTERS, random_state=0)
NAMES = {0: "Young families, suburban homes", 2: "<b>Alumni</b> $5$"}


@pytest.fixture(scope="module")
def fitted():
    return sce.KSelector(param_range=[1, 2, 3], criterion="auto", random_state=0).fit(X)


@pytest.fixture
def selector(fitted):
    return copy.deepcopy(fitted)


def assert_consistent(search, rows):
    assert_array_equal(search.predict(rows), search.labels_)
    probabilities = search.predict_proba(rows)
    assert probabilities.shape[1] == search.n_clusters_ == len(search.cluster_labels_)
    assert_allclose(probabilities.sum(axis=1), 1)
    is_clustered = search.labels_ != -1
    likeliest = search.cluster_labels_[probabilities.argmax(axis=1)]
    assert_array_equal(likeliest[is_clustered], search.labels_[is_clustered])


def test_names(selector, fitted):
    assert selector.relabel(NAMES) is selector
    assert selector.cluster_labels_.tolist() == ["1", NAMES[2], NAMES[0]]
    assert selector.labels_.tolist() == [NAMES.get(k, "1") for k in fitted.labels_]
    assert selector.structure_ == fitted.structure_
    assert_array_equal(selector.best_estimator_.labels_, fitted.labels_)
    loaded = pickle.loads(pickle.dumps(selector))
    assert_consistent(loaded, X)
    colors = cluster_colors(fitted.cluster_labels_)
    assert cluster_colors(loaded.cluster_labels_) == colors[1:] + colors[:1]


def test_merging_adds_probabilities(selector, fitted):
    selector.relabel({0: 1})
    assert selector.cluster_labels_.tolist() == [1, 2]
    assert selector.structure_ == "untested"
    between = X.mean(axis=0, keepdims=True)
    before = fitted.predict_proba(between)[0]
    assert_allclose(selector.predict_proba(between)[0], [before[:2].sum(), before[2]])


def test_noise_stays_an_integer():
    rows = np.vstack([X, [[500, 500]]])
    selector = sce.KSelector(DBSCAN(), random_state=0).fit(rows).relabel({0: "a"})
    assert selector.labels_[-1] == -1
    assert_consistent(selector, rows)
    assert "a" in sce.cluster_summary(rows, selector.labels_)["label"]


@pytest.mark.parametrize("names", [{}, NAMES], ids=["numbers", "names"])
def test_splitting(selector, names):
    selector.relabel(names)
    before = selector.cluster_labels_
    for label in before:
        selector.split_cluster(label, X)
    assert ari(FINE, selector.labels_.astype(str)) == 1
    assert not set(before) & set(selector.cluster_labels_)
    assert_consistent(selector, X)
    labels = selector.labels_
    assert selector.split_cluster(labels[0], X).labels_ is labels


def test_splitting_precomputed_distances():
    distances = cdist(X, X)
    search = sce.KSelector(metric="precomputed", cluster_range=(3, 3), random_state=0)
    assert search.fit(distances).split_cluster(0, distances).n_clusters_ == 4
    assert_consistent(search, distances)


def test_bad_edits(selector):
    with pytest.raises(ValueError, match="no cluster 7"):
        selector.relabel({7: "a"})
    with pytest.raises(ValueError, match="string or an integer"):
        selector.relabel({0: None})
    with pytest.raises(ValueError, match="in the same order"):
        selector.split_cluster(0, X[::-1])


def test_choosing_again_discards_edits(selector, fitted):
    selector.relabel(NAMES)
    with pytest.warns(UserWarning, match="discards"):
        assert_array_equal(selector.at_level(0).labels_, fitted.labels_)
    with pytest.warns(UserWarning, match="discards"):
        selector.tell(labels=FINE // 2)
    assert_array_equal(selector.predict(X), fitted.labels_)


@pytest.fixture(scope="module")
def edited():
    search = sce.KSelector(cluster_range=(2, 2), random_state=0)
    model = make_pipeline(StandardScaler(), search).fit(X)
    return model, search.relabel({0: NAMES[0]}).split_cluster(
        "1", model[0].transform(X)
    )


def test_names_reach_the_tables_and_the_page(edited):
    model, search = edited
    assert search.n_clusters_ > 2
    drift = sce.cluster_drift(model, X, X[::2])
    assert_array_equal(drift["label"], search.cluster_labels_)
    stability = sce.cluster_stability(model, X, n_resamples=2, random_state=0)
    assert len(stability) == search.n_clusters_
    assert NAMES[0] in sce.ClusterReport.from_estimator(model, X).html()
    expected = sce.silhouette_score(model[0].transform(X), search.labels_)
    assert sce.silhouette_scorer(model, X) == pytest.approx(expected)


@pytest.mark.parametrize(
    "name",
    [
        "Cardinality",
        "ClusterProfile",
        "ClusterReport",
        "ClusterScatter",
        "Magnitude",
        "MagnitudeCardinality",
        "Separation",
        "Silhouette",
    ],
)
def test_names_reach_the_displays(edited, name):
    from matplotlib.pyplot import close
    from matplotlib.text import Text

    figure = getattr(sce, f"{name}Display").from_estimator(edited[0], X).figure_
    figure.canvas.draw()
    assert any("Young" in text.get_text() for text in figure.findobj(Text))
    close(figure)


def test_names_on_dask_data():
    lazy = da.from_array(X, chunks=(100, 2))
    selector = sce.KSelector(random_state=0).fit(lazy).relabel(NAMES)
    assert_array_equal(selector.labels_.compute(), selector.predict(X))
    assert_array_equal(selector.predict(lazy).compute(), selector.predict(X))


def test_a_refit_keeps_its_names():
    old = sce.KSelector(random_state=0).fit(X[:150]).relabel(NAMES)
    new = sce.KSelector(random_state=0).fit(X[150:])
    new.relabel(sce.match_clusters(new.labels_, old.predict(X[150:])))
    assert_array_equal(new.predict(X), old.predict(X))
    assert cluster_colors(new.cluster_labels_) == cluster_colors(old.cluster_labels_)


def test_matching_gives_new_clusters_unused_labels():
    labels = [0, 0, 0, 1, 1, 2, 2, -1]
    assert sce.match_clusters(labels, [7, 7, 7, 7, 7, 3, 3, 3]) == {0: 7, 1: 8, 2: 3}
    assert sce.match_clusters(labels, [-1] * 8) == {0: 0, 1: 1, 2: 2}
    with pytest.raises(ValueError, match="same rows"):
        sce.match_clusters(labels, [0, 1])


def test_linkage_is_that_of_the_means():
    weights = np.random.default_rng(0).random(300)
    means = [np.average(X[c == FINE], 0, weights[c == FINE]) for c in range(6)]
    expected = linkage(means, "average")
    assert_allclose(sce.cluster_linkage(X, FINE, sample_weight=weights), expected)
    implied = sce.cluster_linkage(
        cdist(X, X), FINE, metric="precomputed", sample_weight=weights
    )
    assert_allclose(implied, expected)
    with pytest.raises(ValueError, match="two clusters"):
        sce.cluster_linkage(X, np.zeros(300, int))
